"""Figures with intervals, and tests between them. The user is the unit of sampling."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from b2p.kernels.arrays import Doubles, Indices
from b2p.metrics.values import Values

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """NaN stands for what too few users leave unknown."""

    value: float
    error: float  # standard
    freedom: int  # degrees of

    @property
    def interval(self) -> tuple[float, float]:
        """value ± t · error"""
        margin = float(stdtrit(self.freedom, (1 + CONFIDENCE) / 2)) * self.error
        return self.value - margin, self.value + margin

    @property
    def p_value(self) -> float:
        """Of a two-sided t-test against zero."""
        if not self.error > 0:  # One user, or all alike: there is no spread to judge by.
            return 1.0
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))


UNKNOWN = Estimate(np.nan, np.nan, 0)


class Mean(NamedTuple):
    """A figure, and how far each row pulls it. Rows of one user are not independent."""

    value: float
    pulls: Doubles
    users: Indices | None  # of each row; None if all differ

    @classmethod
    def of(cls, values: Values, users: Indices | None, windows: Indices | None = None) -> "Mean":
        """The mean of the rows, none of them NaN; with `windows`, the mean of each one's mean."""
        x, weights, root = values
        if not len(x):
            return cls(np.nan, x, users)
        if windows is None:
            mean = np.average(x, weights=weights)
            shares = 1 / len(x) if weights is None else weights / weights.sum()
            value, slope = _rooted(np.array(mean), root)
            return cls(float(value), (x - mean) * (shares * slope), users)
        sizes = np.bincount(windows, weights)
        present = np.count_nonzero(sizes)
        shares = (1 if weights is None else weights) / sizes[windows]
        means = np.bincount(windows, shares * x).astype(np.float64)
        figures, slopes = _rooted(means, root)
        pulls = (x - means[windows]) * shares * slopes[windows] / present
        return cls(float(figures.sum() / present), pulls, users)

    def minus(self, other: "Mean") -> "Mean":
        """The paired difference from a mean of the same rows."""
        return Mean(self.value - other.value, self.pulls - other.pulls, self.users)

    def over(self, other: "Mean") -> "Mean":
        """The ratio to a mean of the same rows, less 1, by the delta method."""
        if not other.value > 0:
            return Mean(np.nan, self.pulls[:0], None)
        ratio = self.value / other.value
        return Mean(ratio - 1, (self.pulls - ratio * other.pulls) / other.value, self.users)

    def estimate(self) -> Estimate:
        """error² = G/(G − 1) · Σ over the G users of (Σ pulls of their rows)²"""
        pulls, count = self.pulls, len(self.pulls)
        if self.users is not None:
            pulls = np.bincount(self.users, pulls).astype(np.float64)
            count = int(np.count_nonzero(np.bincount(self.users)))
        if count < 2:
            return Estimate(self.value, np.nan, 0)
        error = float(np.sqrt(np.square(pulls).sum() * count / (count - 1)))
        # Equal values leave a residue of rounding, which is no evidence.
        return Estimate(self.value, error * (error > 1e-12 * abs(self.value)), count - 1)


def mean_of(x: Doubles, users: Indices | None = None) -> Estimate:
    """Of the values that are not NaN."""
    known = ~np.isnan(x)
    return Mean.of(Values(x[known]), None if users is None else users[known]).estimate()


def jackknife(value: float, without: Doubles) -> Estimate:
    """error² = (B − 1) · variance of the figure with each of B random sets of users left out"""
    freedom = len(without) - 1
    return Estimate(value, float(np.sqrt(freedom * without.var())), freedom)


def holm(p_values: Doubles) -> Doubles:
    """The i-th smallest of m becomes the largest (m + 1 − j) p_j for j ≤ i, and at most 1."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _rooted(means: Doubles, root: bool) -> tuple[Doubles, Doubles]:
    """The figures that these means give, and their derivatives."""
    if not root:
        return means, np.ones_like(means)
    return np.sqrt(means), 0.5 / np.sqrt(np.where(means > 0, means, np.inf))
