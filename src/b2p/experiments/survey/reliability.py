"""Whether the k statements of a construct agree with one another.

    α = k/(k − 1) · (1 − Σ variances / variance of the sum)                 Cronbach

Its interval is Feldt's: (1 − α) / (1 − α̂) follows F(n − 1, (n − 1)(k − 1)).
"""

from dataclasses import dataclass
from math import nan

import numpy as np
from scipy.special import fdtri

from b2p.experiments.survey.moments import Moments, Unfit
from b2p.kernels.arrays import Doubles


@dataclass(frozen=True)
class Reliability:
    alpha: float
    low: float
    high: float
    with_rest: dict[str, float]  # each statement's correlation with the sum of the others
    without: dict[str, float]  # α if that statement were dropped


def reliability_of(x: Doubles, ids: list[str]) -> Reliability:
    x = x[np.isfinite(x).any(axis=1)]
    (n, k), covariance = x.shape, _covariance(x, ids)
    with np.errstate(all="ignore"):
        alpha = _alpha(covariance)
        high, low = 1 - (1 - alpha) * fdtri(n - 1, (n - 1) * (k - 1), [0.025, 0.975])
        rests = [np.delete(np.delete(covariance, at, 0), at, 1) for at in range(k)]
        shared = covariance.sum(axis=1) - covariance.diagonal()
        with_rest = shared / np.sqrt(covariance.diagonal() * [rest.sum() for rest in rests])
        return Reliability(
            alpha,
            float(low),
            float(high),
            dict(zip(ids, with_rest.tolist(), strict=True)),
            dict(zip(ids, map(_alpha, rests), strict=True)),
        )


def _alpha(covariance: Doubles) -> float:
    k, total = len(covariance), covariance.sum()
    return float(k / (k - 1) * (1 - covariance.trace() / total)) if k > 1 and total > 1e-12 else nan


def _covariance(x: Doubles, ids: list[str]) -> Doubles:
    try:
        moments = Moments(x, ids)
    except Unfit:  # A small pilot, most likely. Pairs of answers still give a figure.
        seen, centred = np.isfinite(x).astype(np.float64), np.nan_to_num(x - np.nanmean(x, axis=0))
        return np.asarray(centred.T @ centred / np.where(seen.T @ seen, seen.T @ seen, nan))
    return moments.correlation * np.outer(moments.deviations, moments.deviations)
