"""FunkSVD: factors for ratings by stochastic gradient descent, one feature at a time."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.kernels.arrays import Floats, Longs, Records, Sparse, aligned_zeros, offsets_of
from b2p.kernels.features import RATING, descend, explain
from b2p.kernels.tall import even_edges
from b2p.models.bias import LiveBiases, damping_setting
from b2p.models.factors.rating_factors import RatingFactors, residuals
from b2p.models.factors.training import (
    check_sound,
    check_vectors,
    factors_setting,
    in_rounds,
    seed_setting,
    share_count,
)
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.scorer import Scorer
from b2p.ranking.tables import padded

START = 0.1
_CACHED = 2048  # users whose ratings are shuffled together: their feature stays in the first cache
_BLOCK = 2**17  # ratings: fewer would not repay waking a thread


@dataclass(frozen=True, kw_only=True)
class FunkSVD(Model):
    """r(u, i) = μ + b_i + b_u + p_u · q_i,  p += η(εq − λp),  q += η(εp − λq)

    ε is a rating's error so far. Each feature starts at 0.1 and has all its epochs before the next
    begins. A query's p_u is the ridge regression of its ratings on the items' vectors, with a
    penalty of λ for each rating, and 1 / (η · epochs) more since training stops early. A history
    with no ratings gets the bias model's list.
    """

    name = "funk-svd"

    factors: int = factors_setting(32, most=64)
    learning_rate: float = setting(
        0.005, "η, the size of a step.", at_least=1e-9, tune=Range(0.001, 0.02, log=True)
    )
    l2: float = setting(0.1, "λ, the penalty on long vectors.", tune=Range(0.005, 0.3, log=True))
    epochs: int = setting(40, "Passes over the ratings for each feature.", at_least=1)
    damping: float = damping_setting()
    seed: int = seed_setting()

    def fit(self, data: Dataset) -> Scorer:
        check_vectors(data, self.name, self.factors, per_user=False)
        biases, size = LiveBiases(self.damping), len(data.catalogue)
        rows = residuals(data, self.name, biases)
        audiences = np.bincount(rows.columns, minlength=size)
        blocks = _blocks(rows, audiences, np.random.default_rng(self.seed))
        factors = aligned_zeros(size, padded(self.factors))
        for feature in progress.track(range(self.factors), "Training", self.factors):
            p, q = (aligned_zeros(1, n)[0] for n in (len(data.users), size))
            p[:] = q[:] = START
            self._learn(blocks, p, q)
            check_sound(q, self.name, f"lower learning_rate from {self.learning_rate:g}")
            factors[:, feature] = q * (audiences > 0)
        ridge = 1 / (self.learning_rate * self.epochs), self.l2
        return RatingFactors(self.name, factors, biases, ridge)

    def _learn(self, blocks: list[list[Records]], p: Floats, q: Floats) -> None:
        def step(epochs: int, users: int, items: int) -> None:
            descend(blocks[users][items], p, q, self.learning_rate, self.l2, epochs)

        if len(blocks) == 1:
            step(self.epochs, 0, 0)
        else:
            for _ in range(self.epochs):
                in_rounds(partial(step, 1), len(blocks))
        in_rounds(lambda users, items: explain(blocks[users][items], p, q), len(blocks))


def _blocks(rows: Sparse, audiences: Longs, random: np.random.Generator) -> list[list[Records]]:
    """The ratings of each share of the users for each share of the items, shuffled."""
    shares = share_count(len(rows.columns), _BLOCK)
    users, items = even_edges(rows.offsets, shares), even_edges(offsets_of(audiences), shares)
    items = [padded(edge) for edge in items]  # Threads would fight over a line that they shared.
    blocks = []
    for start, stop in pairwise(users):
        entries = slice(rows.offsets[start], rows.offsets[stop])
        ratings = np.empty(entries.stop - entries.start, RATING)
        ratings["user"] = np.arange(start, stop).repeat(np.diff(rows.offsets[start : stop + 1]))
        ratings["item"], ratings["residual"] = rows.columns[entries], rows.values[entries]
        order = np.arange(len(ratings))
        for run in np.split(order, rows.offsets[start:stop:_CACHED] - entries.start):
            random.shuffle(run)
        ratings = ratings.take(order)
        own = ratings["item"]
        blocks.append(
            [ratings.compress((low <= own) & (own < high)) for low, high in pairwise(items)]
        )
    return blocks
