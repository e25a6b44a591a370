"""Confirmatory factor analysis: each statement measures its own construct and no other.

ω = (Σλ)² / ((Σλ)² + Σθ), in the scale's units          McDonald
AVE = mean of the standardised λ²                       Fornell and Larcker
factor scores = Φ Λᵀ Σ⁻¹ z, over the answers given      Thurstone's regression scores
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan

import numpy as np

from b2p.experiments.survey.fit import Fit
from b2p.experiments.survey.moments import Moments
from b2p.experiments.survey.sem import Model
from b2p.kernels.arrays import Doubles


@dataclass(frozen=True)
class Confirmation:
    fit: Fit
    loadings: dict[str, float]
    errors: dict[str, float]  # of the loadings
    omega: dict[str, float]
    ave: dict[str, float]
    correlations: dict[str, dict[str, float]]
    heywood_cases: list[str]
    inseparable: list[str]


def confirm(
    moments: Moments, constructs: Mapping[str, list[str]]
) -> tuple[Confirmation, dict[str, Doubles]]:
    """The solution, and the factor scores if it allows them."""
    ids = moments.names
    columns = {name: [*map(ids.index, own)] for name, own in constructs.items()}
    model = Model(moments, columns)
    loadings, covariance = model.estimate(lambda matrices: matrices.loadings)
    spread = np.sqrt(model.sigma.diagonal())
    units = spread * moments.deviations
    omega, ave = dict.fromkeys(columns, nan), dict.fromkeys(columns, nan)
    pattern = np.zeros((len(ids), len(columns)))
    for at, (name, own) in enumerate(columns.items()):
        pattern[own, at] = (loadings * spread)[own]
        if len(own) > 1:
            shared = (loadings * units)[own].sum() ** 2
            omega[name] = float(shared / (shared + ((1 - loadings**2) * units**2)[own].sum()))
            ave[name] = float(np.square(loadings[own]).mean())
    phi = model.matrices.correlations
    scores = moments.weighted(model.sigma) @ pattern @ phi
    confirmation = Confirmation(
        model.fit,
        dict(zip(ids, loadings.tolist(), strict=True)),
        dict(zip(ids, np.sqrt(covariance.diagonal().clip(0)).tolist(), strict=True)),
        omega,
        ave,
        {
            n: dict(zip(columns, row, strict=True))
            for n, row in zip(columns, phi.tolist(), strict=True)
        },
        model.heywood_cases,
        model.inseparable,
    )
    return confirmation, {} if model.inseparable else dict(zip(columns, scores.T, strict=True))
