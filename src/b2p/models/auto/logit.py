"""A conditional logit whose weights vary over nodes, fitted by Newton's method.

    loss = −Σ weight · log(p(chosen) + ε) + ½ (W − prior)ᵀ penalty (W − prior)

ε makes it a loss for the top of a list: an item that stays far below ε, such as one that took off
with no warning, is a miss whatever the weights, and so does not pull on them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from b2p.kernels.arrays import Doubles, Floats
from b2p.kernels.threads import over_ranges

T = TypeVar("T")
V = TypeVar("V")

EPSILON = 0.002
_THIN = 5e-4  # the chance of the median choice, below which ε shrinks
_ROUNDS = 12
_SETTLED = 2e-4  # gain in the mean loss


class Choices(NamedTuple):
    """Each example is one chosen item, first, beside a sample of the others."""

    features: Floats  # examples × candidates × features
    offsets: Floats  # examples × candidates: log of how many items each stands for
    shares: Floats  # examples × nodes
    weights: Floats
    epsilon: float = EPSILON

    def loss(self, w: Doubles) -> tuple[float, Floats]:
        """And each candidate's probability."""
        own = (self.shares @ w).astype(np.float32)
        scores = (self.features @ own[:, :, None])[:, :, 0] + self.offsets
        p = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -60))
        p /= p.sum(axis=1, keepdims=True)
        return float(self.weights @ -np.log(p[:, 0] + self._floor)), p

    def slopes(self, p: Floats) -> tuple[Doubles, Doubles]:
        """The gradient, and the Hessian of the convex loss that touches this one from above."""
        z, nodes = self.features, self.shares.shape[1]
        weights = (self.weights * p[:, 0] / (p[:, 0] + self._floor))[:, None]
        mean = (p[:, None] @ z)[:, 0]
        spread = (z - mean[:, None]) * np.sqrt(p)[:, :, None]
        covariance = spread.transpose(0, 2, 1) @ spread
        pairs = (self.shares[:, :, None] * self.shares[:, None]).reshape(len(z), -1) * weights
        hessian = (pairs.T @ covariance.reshape(len(z), -1)).astype(np.float64)
        hessian = hessian.reshape(nodes, nodes, *covariance.shape[1:]).transpose(0, 2, 1, 3)
        gradient = (self.shares.T @ ((mean - z[:, 0]) * weights)).astype(np.float64)
        return gradient.ravel(), hessian.reshape(gradient.size, -1)

    @property
    def _floor(self) -> Floats:
        """ε on the scale of the sample's probabilities."""
        return np.float32(self.epsilon) * np.exp(self.offsets[:, 0])


def epsilon_for(chances: Doubles) -> float:
    """From each item's chance by popularity alone.

    Where attention is spread thin, even a list's best items are unlikely, and with the usual ε the
    prior would outweigh them all.
    """
    ascending = np.sort(chances)
    median = ascending[ascending.cumsum().searchsorted(ascending.sum() / 2)]
    return float(EPSILON * min(median / _THIN, 1) ** 1.5)


def fit_logit(
    parts: Sequence[Choices], prior: Doubles, penalty: Doubles, start: Doubles
) -> Doubles:
    """Nodes × features. `penalty` is nodes × nodes, the same for every feature."""
    curvature = np.kron(penalty, np.eye(prior.shape[1]))

    def loss(w: Doubles) -> tuple[float, list[Floats]]:
        losses, probabilities = zip(*_each(Choices.loss, parts, [w] * len(parts)), strict=True)
        away = (w - prior).ravel()
        return float(sum(losses) + away @ curvature @ away / 2), list(probabilities)

    w, total = start, sum(float(part.weights.sum()) for part in parts)
    value, p = loss(w)
    for _ in range(_ROUNDS):
        slopes = _each(Choices.slopes, parts, p)
        gradient = sum((g for g, _ in slopes), curvature @ (w - prior).ravel())
        step = np.linalg.solve(sum((h for _, h in slopes), curvature), gradient).reshape(w.shape)
        for size in 0.5 ** np.arange(8):
            lower, p = loss(w - size * step)
            if lower < value:
                break
        else:
            break
        w, gain, value = w - size * step, value - lower, lower
        if gain < _SETTLED * total:
            break
    return w


def _each(
    work: Callable[[Choices, V], T], parts: Sequence[Choices], values: Sequence[V]
) -> list[T]:
    return over_ranges(lambda at, _: work(parts[at], values[at]), len(parts), 1)
