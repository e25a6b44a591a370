"""Exploratory factor analysis: which statements go together, when nobody says which should.

statsmodels extracts principal axes and rotates them by oblimin, which lets factors correlate.
Horn's parallel analysis counts the eigenvalues above those of shuffled answers.

    KMO = Σ r² / (Σ r² + Σ partial r²), over pairs of statements
    Bartlett's χ² = −(n − 1 − (2p + 5)/6) ln |R|, on p(p − 1)/2 degrees of freedom
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import chdtrc

from b2p.experiments.survey.moments import Moments
from b2p.kernels.arrays import Doubles

SALIENT = 0.3  # the least loading that counts
_SHUFFLES, _SHUFFLED_ROWS = 200, 2000


@dataclass(frozen=True)
class Exploration:
    kmo: float
    bartlett_chi2: float
    bartlett_p_value: float
    eigenvalues: list[float]
    by_chance: list[float]  # what 95% of shuffles stay below
    suggested_factors: int
    factors: list[str]  # each named for the construct that it is most like
    loadings: dict[str, list[float]]
    communalities: dict[str, float]
    factor_correlations: list[list[float]]
    strays: dict[str, str]  # statements that load most on another construct's factor, and that one


def explore(moments: Moments, constructs: Mapping[str, list[str]], count: int) -> Exploration:
    r, n, p, ids = moments.correlation, moments.count, moments.width, moments.names
    precision = np.linalg.inv(r)
    partial = precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    plain, partialled = (np.square(np.triu(matrix, 1)).sum() for matrix in (r, partial))
    bartlett = -(n - 1 - (2 * p + 5) / 6) * np.linalg.slogdet(r).logabsdet
    eigenvalues, by_chance = np.linalg.eigvalsh(r)[::-1], _by_chance(moments)
    loadings, correlations = _rotated(r, count)
    order, names = _matched(loadings, [[*map(ids.index, own)] for own in constructs.values()])
    loadings, correlations = loadings[:, order], correlations[np.ix_(order, order)]
    factors = [list(constructs)[at] for at in names]
    factors += [f"factor {at + 1}" for at in range(len(factors), len(order))]
    strays = {}
    for construct in (name for name in factors if name in constructs):
        for id in constructs[construct]:
            sizes = np.abs(loadings[ids.index(id)])
            if sizes.max() >= SALIENT and factors[sizes.argmax()] != construct:
                strays[id] = factors[sizes.argmax()]
    return Exploration(
        float(plain / (plain + partialled)),
        float(bartlett),
        float(chdtrc(p * (p - 1) / 2, bartlett)),
        eigenvalues.tolist(),
        by_chance.tolist(),
        int(np.cumprod(eigenvalues > by_chance).sum()),
        factors,
        dict(zip(ids, loadings.tolist(), strict=True)),
        dict(zip(ids, (loadings @ correlations * loadings).sum(axis=1).tolist(), strict=True)),
        correlations.tolist(),
        strays,
    )


def _rotated(r: Doubles, count: int) -> tuple[Doubles, Doubles]:
    """Loadings, mostly positive, and the factors' correlations."""
    from statsmodels.multivariate.factor import Factor
    from statsmodels.multivariate.factor_rotation import rotate_factors

    loadings = Factor(corr=r, n_factor=count, method="pa").fit(maxiter=200).loadings
    turn = np.eye(1)
    if loadings.shape[1] > 1:
        loadings, turn = rotate_factors(loadings, "quartimin")
    signs = np.where((loadings**3).sum(axis=0) < 0, -1, 1)
    return loadings * signs, turn.T @ turn * np.outer(signs, signs)


def _matched(loadings: Doubles, members: list[list[int]]) -> tuple[list[int], list[int]]:
    """The factors in the order of their constructs, with any others last; and those constructs."""
    likeness = [np.square(loadings[own]).mean(axis=0) for own in members]
    constructs, factors = (side.tolist() for side in linear_sum_assignment(likeness, maximize=True))
    return factors + [at for at in range(loadings.shape[1]) if at not in factors], constructs


def _by_chance(moments: Moments) -> Doubles:
    """Each column's answers are shuffled among those who gave one, so blanks count as they do."""
    random, seen = np.random.default_rng(0), moments.seen[:_SHUFFLED_ROWS]
    pairs = np.maximum(seen.T.astype(np.float64) @ seen, 1)
    found = []
    for _ in range(_SHUFFLES):
        z = np.zeros(seen.shape)
        for column in range(moments.width):
            given = moments.z[moments.seen[:, column], column]
            z[seen[:, column], column] = random.choice(given, seen[:, column].sum(), replace=False)
        r = z.T @ z / pairs
        # Chance correlations shrink with the root of the number of rows.
        r *= np.sqrt(len(seen) / moments.count)
        np.fill_diagonal(r, 1)
        found.append(np.linalg.eigvalsh(r)[::-1])
    return np.asarray(np.quantile(found, 0.95, axis=0))
