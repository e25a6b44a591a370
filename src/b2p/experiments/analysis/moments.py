"""Sums over users from which every figure follows, and which add up across groups."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from b2p.experiments.analysis.sample import Outcome
from b2p.kernels.arrays import Doubles

_SLAB = 2**16  # users at a time, so that their columns stay in the cache


class Moments(NamedTuple):
    """Σ v vᵀ for each cell of users, where v = (1, value, units, covariates…) − centre.

    Taking out the overall means keeps the variances exact where values are far from zero.
    """

    sums: Doubles  # cells… × v × v
    centre: Doubles

    @classmethod
    def of(
        cls,
        outcome: Outcome,
        covariates: Sequence[np.ndarray],
        cells: np.ndarray,
        shape: tuple[int, ...],
    ) -> "Moments":
        ones = np.broadcast_to(np.float64(1), len(cells))
        units = ones if outcome.units is None else outcome.units
        columns = [ones, outcome.values, units, *covariates]
        centre = np.array([0, *map(_mean, columns[1:])])
        varying = [at for at in range(len(columns)) if at != 2 or outcome.units is not None]
        size = int(np.prod(shape))
        sums = np.zeros((size, len(columns), len(columns)))
        for start in range(0, len(cells), _SLAB):
            slab = slice(start, start + _SLAB)
            v = np.array([column[slab] for column in columns], np.float64) - centre[:, None]
            v[:, np.isnan(v[1] + v[2])] = 0
            v[np.isnan(v)] = 0  # A blank covariate is taken as the mean.
            where = cells[slab].astype(np.intp)
            for i, j in combinations_with_replacement(varying, 2):
                sums[:, i, j] += np.bincount(where, v[i] * v[j], size)
        sums += np.triu(sums, 1).transpose(0, 2, 1)
        return cls(sums.reshape(*shape, len(columns), len(columns)), centre)


class Arm(NamedTuple):
    """One variant's users. By the delta method each pulls its figure by

    e = (value − figure · units) / mean units
    """

    users: int
    figure: float
    variance: float  # of e
    covariates: Doubles  # their means, less the centre
    scatter: Doubles  # their covariance
    links: Doubles  # their covariance with e

    @classmethod
    def of(cls, sums: Doubles, centre: Doubles) -> "Arm":
        users = round(sums[0, 0])
        offsets = sums[0] / max(users, 1)
        spread = (sums - users * np.outer(offsets, offsets)) / max(users - 1, 1)
        value, units = (offsets + centre)[1:3]
        # Taking the centre out and putting it back leaves a residue where the mean is zero.
        value, units = (
            x * (abs(x) > 1e-9 * abs(c)) for x, c in zip((value, units), centre[1:3], strict=True)
        )
        if not users or not units:
            return cls(users, np.nan, np.nan, offsets[3:], spread[3:, 3:], spread[3:, 1])
        slope = np.array([1, -value / units]) / units
        variance = slope @ spread[1:3, 1:3] @ slope
        rounding = 1e-10 * slope**2 @ np.diag(sums)[1:3] / users
        variance = float(variance * (variance > rounding)) if users > 1 else np.nan
        links = spread[3:, 1:3] @ slope
        return cls(users, float(value / units), variance, offsets[3:], spread[3:, 3:], links)


def _mean(column: np.ndarray) -> float:
    mean = column.mean(dtype=np.float64)
    if np.isnan(mean):
        known = column[~np.isnan(column)]
        mean = known.mean(dtype=np.float64) if len(known) else 0
    return float(mean)
