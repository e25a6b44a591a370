"""Means and covariances of data with blanks, by maximum likelihood, and how uncertain they are.

The models are fitted to these, which is two-stage maximum likelihood. With no blanks it is the
ordinary kind. Throughout, K is the inverse of the part of Σ that a row has, padded with zeros, and
vech is a symmetric matrix's upper triangle.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from b2p.kernels.arrays import Doubles, Mask
from b2p.report.numbers import listing

_MAX_STEPS, _TOLERANCE = 2000, 1e-7
_SINGULAR = 1e-5  # the least eigenvalue of a correlation matrix
_CHUNK = 2048


class Unfit(Exception):
    """Why the answers allow no estimate. The message is a clause."""


class Moments:
    """`z` is the data standardised, and `correlation` its covariance."""

    def __init__(self, x: Doubles, names: Sequence[str]) -> None:
        self.names, (self.count, self.width) = list(names), x.shape
        seen = np.isfinite(x)
        if (together := seen.T.astype(np.float64) @ seen).min() < 3:
            one, other = divmod(int(together.argmin()), self.width)
            raise Unfit(f"under 3 participants have both {names[one]} and {names[other]}")
        if not (spread := np.nanstd(x, axis=0)).all():
            raise Unfit(f"{names[spread.argmin()]} is constant among them")
        self._patterns, which = np.unique(seen, axis=0, return_inverse=True)
        self._pattern, self._sizes = which.ravel(), np.bincount(which.ravel()).astype(np.float64)
        self.seen = seen
        z = np.nan_to_num((x - np.nanmean(x, axis=0)) / spread)
        mean, covariance = self._maximised(z)
        deviations = np.sqrt(covariance.diagonal())
        self.z: Doubles = (z - mean) * seen / deviations
        self.deviations: Doubles = spread * deviations
        self.correlation: Doubles = covariance / np.outer(deviations, deviations)

    def weighted(self, sigma: Doubles) -> Doubles:
        """K z, for each row."""
        return self._each(self._inverses(sigma), self.z)

    def chi2(self, sigma: Doubles) -> float:
        """Twice the log-likelihood that Σ loses against free covariances."""
        return max(self._deviance(sigma) - self._deviance(self.correlation), 0.0)

    @cached_property
    def uncertainty(self) -> Doubles:
        """The covariance of vech(correlation), as A⁻¹ B A⁻ᵀ, which needs no normal distribution.

        A row's score is vech(Kz (Kz)ᵀ − K). B sums their outer products, and A is the expected
        derivative of their sum.
        """
        a, b = np.triu_indices(self.width)
        inverses = self._inverses(self.correlation)
        u, halves = self._each(inverses, self.z), inverses[:, a, b]
        meat = np.zeros((len(a), len(a)))
        for rows in self._chunks():
            scores = u[rows][:, a] * u[rows][:, b] - halves[self._pattern[rows]]
            meat += scores.T @ scores
        slope = information(inverses, self._sizes) / _halved(self.width)[:, None]
        return np.linalg.solve(slope, np.linalg.solve(slope, meat).T).astype(np.float64)

    def _maximised(self, z: Doubles) -> tuple[Doubles, Doubles]:
        """Expectation–maximisation. A row's expected residual is Σ K r, uncertain by Σ − Σ K Σ."""
        mean, sigma = np.zeros(self.width), np.eye(self.width)
        for _ in range(_MAX_STEPS):
            inverses = self._inverses(sigma)
            filled = self._each(inverses, (z - mean) * self.seen) @ sigma
            shift = filled.mean(axis=0)
            doubt = sigma - sigma @ np.average(inverses, axis=0, weights=self._sizes) @ sigma
            before, mean = sigma, mean + shift
            sigma = filled.T @ filled / self.count - np.outer(shift, shift) + doubt
            sigma = (sigma + sigma.T) / 2
            values, vectors = np.linalg.eigh(sigma)
            if values[0] < _SINGULAR:
                raise Unfit(self._dependence(np.abs(vectors[:, 0])))
            if np.abs(sigma - before).max() < _TOLERANCE:
                return mean, sigma
        raise Unfit("so many answers are blank that their covariances do not settle")

    def _dependence(self, weights: Doubles) -> str:
        bound = [self.names[at] for at in np.flatnonzero(weights > 0.2 * weights.max())]
        if (complete := int(self.seen.all(axis=1).sum())) <= self.width:
            return f"only {complete} participants left no blank, too few for {self.width} variables"
        return f"{listing(bound)} are linearly dependent: one follows exactly from the rest"

    def _blocks(self, sigma: Doubles) -> Doubles:
        """For each pattern of blanks, Σ with the identity's rows and columns where they fall."""
        return np.where(self._both, sigma, np.eye(self.width))

    def _inverses(self, sigma: Doubles) -> Doubles:
        return np.where(self._both, np.linalg.inv(self._blocks(sigma)), 0.0)

    @cached_property
    def _both(self) -> Mask:
        both: Mask = self._patterns[:, :, None] & self._patterns[:, None, :]
        return both

    def _each(self, inverses: Doubles, z: Doubles) -> Doubles:
        parts = (np.matmul(inverses[self._pattern[r]], z[r, :, None]) for r in self._chunks())
        return np.concatenate(list(parts))[:, :, 0]

    def _chunks(self) -> Iterator[slice]:
        return (slice(start, start + _CHUNK) for start in range(0, self.count, _CHUNK))

    def _deviance(self, sigma: Doubles) -> float:
        volumes = np.linalg.slogdet(self._blocks(sigma)).logabsdet
        return float(self._sizes @ volumes + (self.z * self.weighted(sigma)).sum())


def information(inverses: Doubles, sizes: Doubles) -> Doubles:
    """Fisher's, about vech(Σ): Σ over patterns of n h_ab h_cd (K_ac K_bd + K_ad K_bc)."""
    width = inverses.shape[1]
    a, b = np.triu_indices(width)
    place = np.empty((width, width), np.int32)
    place[a, b] = place[b, a] = np.arange(len(a))
    products = (inverses[:, a, b].T * sizes) @ inverses[:, a, b]
    total: Doubles = products[place[np.ix_(a, a)], place[np.ix_(b, b)]]
    total += products[place[np.ix_(a, b)], place[np.ix_(b, a)]]
    return total * np.outer(_halved(width), _halved(width))


def _halved(width: int) -> Doubles:
    """h: a half for the variances in vech, and 1 for the covariances."""
    a, b = np.triu_indices(width)
    return np.where(a == b, 0.5, 1.0)
