"""Policies that shift users toward the variant that pays best.

Each turns the counts so far into a probability for every variant, and a user's hash draws from
those. So a choice's probability is known exactly, and replicas with the same counts agree.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from scipy.special import betainc, betaincinv

from b2p.errors import InputError
from b2p.kernels.arrays import Doubles

_LEVELS = np.concatenate([[1e-6, 1e-4, 2e-3], (np.arange(48) + 0.5) / 48])
_LEVELS = np.concatenate([_LEVELS, 1 - _LEVELS[:3]])
_UCB_STEPS = 100


class Counts(NamedTuple):
    """Users of each variant. One is pending until their window has closed, even if they have paid.

    Counting rewards as they come would favour the variants whose rewards come soonest.
    """

    settled: Doubles
    rewards: Doubles
    pending: Doubles

    @property
    def means(self) -> Doubles:
        """Infinite where nothing is known, so that every variant is tried."""
        means = np.full(len(self.settled), np.inf)
        np.divide(self.rewards, self.settled, out=means, where=self.settled > 0)
        return means


class Bandit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    policy: Literal["thompson", "ucb1", "epsilon-greedy"] = "thompson"
    epsilon: float | None = None  # the part of the users that is spread evenly
    by_stratum: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.exploration <= 1:
            raise InputError(f"epsilon must be from 0 to 1, not {self.epsilon}")

    @property
    def exploration(self) -> float:
        default = 0.1 if self.policy == "epsilon-greedy" else 0.05
        return default if self.epsilon is None else self.epsilon

    def probabilities(self, counts: Counts) -> Doubles:
        """(1 − ε) · the policy's own + ε / variants"""
        own = {"thompson": thompson, "ucb1": ucb1, "epsilon-greedy": greedy}[self.policy](counts)
        return (1 - self.exploration) * own + self.exploration / len(own)


def greedy(counts: Counts) -> Doubles:
    """The highest mean; equal ones share."""
    return _best(counts.means)


def ucb1(counts: Counts) -> Doubles:
    """The highest mean + √(2 ln n / n_i), where n counts pending users too (Auer 2002).

    As many users as are pending will come before their rewards do. They are placed in turn, and
    the parts that the variants get are the probabilities. With none pending this is plain UCB1.
    """
    if not counts.settled.all():
        return _best(counts.means)
    coming = max(counts.pending.sum(), 1)
    steps = int(min(coming, _UCB_STEPS))
    means, users, placed = counts.means, counts.settled + counts.pending, np.zeros(len(counts[0]))
    for _ in range(steps):
        tried = users + placed * coming
        placed += _best(means + np.sqrt(2 * np.log(tried.sum()) / tried)) / steps
    return placed


def thompson(counts: Counts) -> Doubles:
    """P(i is best) = ∫ Π over j≠i of F_j dF_i, where F is Beta(1 + rewards, 1 + misses)"""
    a, b = (1 + counts.rewards)[:, None], (1 + counts.settled - counts.rewards)[:, None]
    # Every variant's quantiles are in the grid, so that a narrow posterior is not stepped over.
    grid = np.unique(np.concatenate([[0, 1], betaincinv(a, b, _LEVELS).ravel()]))
    below = betainc(a, b, grid)
    middle = np.maximum((below[:, 1:] + below[:, :-1]) / 2, 1e-300)
    chances: Doubles = (np.diff(below) * (middle.prod(axis=0) / middle)).sum(axis=1)
    return chances / float(chances.sum())


def choose(probabilities: Sequence[float], place: float) -> int:
    """The variant whose stretch of [0, 1) holds `place`."""
    ends = list(accumulate(probabilities))
    return bisect_right(ends, place * ends[-1])


def _best(scores: Doubles) -> Doubles:
    best: Doubles = (scores == scores.max()).astype(np.float64)
    return best / float(best.sum())
