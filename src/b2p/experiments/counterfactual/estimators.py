"""With rewards r, weights w = π(a|x) / p, and a model q of the reward (Dudík 2011):

IPS = mean(w r)
self-normalised = Σ w r / Σ w
doubly robust = mean(Σ over a′ of π(a′|x) q(x, a′) + w (r − q(x, a)))
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from b2p.errors import InputError
from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.metrics.estimates import Estimate, Mean, mean_of

_FOLDS = 5
_SHRINK = 20  # A cell with this many rows is half its own mean and half its action's.


class PolicyValue(NamedTuple):
    """Each estimate has a `value` and an `interval`."""

    ips: Estimate
    self_normalised: Estimate
    doubly_robust: Estimate
    mean_weight: float  # near 1, unless the policy makes choices that the log never did
    effective_rows: float  # (Σ w)² / Σ w²

    @classmethod
    def of(
        cls,
        rewards: Doubles,
        weights: Doubles,
        predicted: Doubles,
        expected: Doubles,
        users: Indices | None = None,
    ) -> "PolicyValue":
        """`predicted` is q of the logged action, and `expected` its mean under the policy."""
        total = weights.sum()
        ratio = weights @ rewards / total if total else np.nan
        normalised = Mean(float(ratio), weights * (rewards - ratio) / (total or 1), users)
        return cls(
            mean_of(weights * rewards, users),
            normalised.estimate(),
            mean_of(expected + weights * (rewards - predicted), users),
            float(weights.mean()),
            float(total**2 / (weights @ weights)) if total else 0.0,
        )


def policy_value(
    actions: ArrayLike,
    rewards: ArrayLike,
    probabilities: ArrayLike,
    policy: ArrayLike,
    predictions: ArrayLike | None = None,
) -> PolicyValue:
    """The mean reward that `policy` would have had on these logged rows.

    Args:
        actions: Each row's, numbered from 0.
        probabilities: With which each of those was chosen.
        policy: Its probability of each action: one row for all, or rows × actions.
        predictions: Rewards by a model, in the same shape. By default, each action's mean.
    """
    chosen, earned = np.asarray(actions), np.asarray(rewards, np.float64)
    chances, target = np.asarray(probabilities, np.float64), np.asarray(policy, np.float64)
    if not (chosen.ndim == 1 and chosen.size and chosen.shape == earned.shape == chances.shape):
        raise InputError("actions, rewards and probabilities need one value each for every row")
    if target.ndim == 0 or target.shape[:-1] not in ((), chosen.shape):
        raise InputError("the policy needs a probability for each action, or rows × actions")
    rows, shape = np.arange(len(chosen)), (len(chosen), target.shape[-1])
    if chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= shape[1]:
        raise InputError(f"actions must be whole numbers from 0 to {shape[1] - 1}")
    if not ((chances > 0) & (chances <= 1)).all() or not np.isfinite(earned).all():
        raise InputError("probabilities must be above 0 and at most 1, and rewards finite")
    if not ((target >= 0).all() and np.allclose(target.sum(axis=-1), 1, atol=1e-4)):
        raise InputError("the policy's probabilities must add up to 1 in every row")
    if predictions is None:
        folds = folds_of(rows)
        model = cell_means(earned, np.zeros_like(rows), chosen, folds, (1, shape[1]))[folds, 0]
    elif (model := np.asarray(predictions, np.float64)).shape not in (shape, shape[1:]):
        raise InputError("predictions need a reward for each action, or rows × actions")
    target, model = np.broadcast_to(target, shape), np.broadcast_to(model, shape)
    expected = np.einsum("ra,ra->r", target, model)
    return PolicyValue.of(earned, target[rows, chosen] / chances, model[rows, chosen], expected)


def folds_of(units: np.ndarray) -> Longs:
    """At random, and the same for all rows of one unit."""
    return np.random.default_rng(0).integers(_FOLDS, size=int(units.max()) + 1).take(units)


def cell_means(
    rewards: Doubles,
    contexts: np.ndarray,
    actions: np.ndarray,
    folds: Longs,
    shape: tuple[int, int],
) -> Doubles:
    """q as folds × contexts × actions. Each fold's is from the others: no row predicts itself."""
    cells = np.ravel_multi_index((folds, contexts, actions), (_FOLDS, *shape))
    counts, sums = (
        np.bincount(cells, values, _FOLDS * shape[0] * shape[1]).reshape(_FOLDS, *shape)
        for values in (None, rewards)
    )
    counts, sums = counts.sum(axis=0) - counts, sums.sum(axis=0) - sums
    means = np.zeros(1)
    for axes, prior in (((1, 2), 1e-9), (1, _SHRINK), ((), _SHRINK)):
        totals, rows = (values.sum(axis=axes, keepdims=True) for values in (sums, counts))
        means = (totals + prior * means) / (rows + prior)
    return means
