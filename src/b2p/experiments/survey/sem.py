"""A structural equation model, fitted by semopy.

    x = Λη + ε,    η = Bη + ζ,    Σ = Λ (I − B)⁻¹ Ψ (I − B)⁻ᵀ Λᵀ + Θ

Every variable of the paths is one of η. One with a single column is that column, with no error.
"""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import approx_fprime

from b2p.experiments.survey.fit import fit_of
from b2p.experiments.survey.moments import Moments, Unfit, information
from b2p.experiments.survey.paths import Arrow, ancestors
from b2p.kernels.arrays import Doubles

_NO_VARIANCE = 1e-4  # semopy stops a variance at zero where it would go on to be negative.
_FLAT = 1e-7  # the least eigenvalue of the information, scaled to a unit diagonal


class Matrices(NamedTuple):
    """For variables of unit variance. Columns follow the moments, and η the order given."""

    loadings: Doubles  # each column's, on its own variable
    paths: Doubles  # [to, from]
    correlations: Doubles  # of η
    unexplained: Doubles  # each η's share of variance


class Model:
    """Variables that no route joins may correlate, unless only one of the two was `assigned`.

    So no pair has both a path and a correlation, and the paths are identified whenever η's
    covariances are. `assigned` variables keep their own units, so that a path from one is a
    difference between groups.
    """

    def __init__(
        self,
        moments: Moments,
        columns: Mapping[str, Sequence[int]],
        arrows: Sequence[Arrow] = (),
        assigned: Collection[str] = (),
    ) -> None:
        with _unlogged():
            import pandas as pd
            import semopy

        self.moments, self.columns, self.names = moments, columns, list(columns)
        self._assigned = [name in assigned for name in columns]
        self._own_units = 1 / moments.deviations[[own[0] for own in columns.values()]]
        self._owners: list[str] = []  # the variable that each free parameter belongs to
        self._starts: list[float] = []
        self._model: Any = semopy.Model(self._described(arrows, assigned), cov_diag=True)
        for at, start in enumerate(self._starts):
            self._model.parameters[f"p{at}"].start = start
        self.freedom = moments.width * (moments.width + 1) // 2 - len(self._starts)
        if self.freedom < 0:
            raise Unfit(
                f"the model cannot be identified: it has {len(self._starts)} parameters for "
                f"{len(self._starts) + self.freedom} variances and covariances; add statements"
            )
        labels = [f"x{at}" for at in range(moments.width)]
        self._x = [self._model.vars["observed"].index(label) for label in labels]
        self._eta = [self._model.vars["inner"].index(f"f{at}") for at in range(len(columns))]
        self._solve(pd.DataFrame(moments.correlation, labels, labels))
        self.sigma: Doubles = self._model.calc_sigma()[0][np.ix_(self._x, self._x)]
        self._covariance = self._sandwich()
        self.matrices = self._standardised(self._theta)
        self.fit = fit_of(moments, self.sigma, self.freedom, [columns[a][0] for a in assigned])

    def estimate(self, figures: Callable[[Matrices], Doubles]) -> tuple[Doubles, Doubles]:
        """Some figures of the solution, and their covariance by the delta method."""

        def at(theta: Doubles, /) -> Any:
            return figures(self._standardised(theta))

        slopes = np.atleast_2d(approx_fprime(self._theta, at))
        return figures(self.matrices), slopes @ self._covariance @ slopes.T

    @property
    def heywood_cases(self) -> list[str]:
        """The columns whose error variance would be negative."""
        measured = [at for own in self.columns.values() if len(own) > 1 for at in own]
        errors = 1 - self.matrices.loadings**2
        return [self.moments.names[at] for at in measured if errors[at] < _NO_VARIANCE]

    @property
    def inseparable(self) -> list[str]:
        """Variables whose correlations no real ones could have, such as one above 1."""
        values, vectors = np.linalg.eigh(self.matrices.correlations)
        weights = np.abs(vectors[:, 0]) * (values[0] < _NO_VARIANCE)
        return [self.names[at] for at in np.flatnonzero(weights > 0.3 * weights.max())]

    def _described(self, arrows: Sequence[Arrow], assigned: Collection[str]) -> str:
        """In semopy's syntax, under names of our own, so that users' names are never parsed."""
        eta = {name: f"f{at}" for at, name in enumerate(self.names)}
        lines = []

        def free(owner: str, start: float) -> str:
            self._owners.append(owner)
            self._starts.append(float(start))
            return f"p{len(self._starts) - 1}"

        for name, own in self.columns.items():
            values, vectors = np.linalg.eigh(self.moments.correlation[np.ix_(own, own)])
            guess = vectors[:, -1] * np.sqrt(values[-1]) * (0.85 if len(own) > 1 else 1)
            guess *= np.sign(guess.sum()) or 1
            # The best statement sets the scale; a poor one would leave the rest ill determined.
            marker = int(guess.argmax())
            terms = [
                f"{1 if at == marker else free(name, guess[at] / guess[marker])}*x{column}"
                for at, column in enumerate(own)
            ]
            lines.append(f"{eta[name]} =~ {' + '.join(terms)}")
            lines.append(f"{eta[name]} ~~ {free(name, guess[marker] ** 2)}*{eta[name]}")
            for column, loading in zip(own, guess, strict=True):
                error = free(name, 1 - loading**2) if len(own) > 1 else 0
                lines.append(f"x{column} ~~ {error}*x{column}")
        lines += [f"{eta[to]} ~ {free(to, 0)}*{eta[source]}" for source, to in arrows]
        causes = ancestors(arrows)
        for one, other in combinations(self.names, 2):
            joined = one in causes.get(other, ()) or other in causes.get(one, ())
            if not joined and (one in assigned) == (other in assigned):
                lines.append(f"{eta[one]} ~~ {free(one, 0)}*{eta[other]}")
        return "\n".join(lines)

    def _solve(self, correlation: Any) -> None:
        model = self._model
        with _unlogged(), np.errstate(all="ignore"):
            model.load(cov=correlation, n_samples=self.moments.count)
            # semopy takes a loss that rounds below zero, as a perfect fit's does, for infinite.
            model.cov_logdet -= 1
            result = model.fit(options={"ftol": 1e-12, "maxiter": 1000})
        self._theta: Doubles = model.param_vals
        if not (result.success and np.isfinite(result.fun)):
            raise Unfit("the estimates did not converge, as happens when a model is far off")

    def _sandwich(self) -> Doubles:
        """The parameters move by (ΔᵀWΔ)⁻¹ ΔᵀW times any error in the moments, where Δ = ∂Σ/∂θ."""
        model, (a, b) = self._model, np.triu_indices(self.moments.width)
        x = np.array(self._x)
        delta = np.array([d[x[a], x[b]] for d in model.calc_sigma_grad(*model.calc_sigma()[1])])
        inverse = np.linalg.inv(self.sigma).astype(np.float64)
        weighted = delta @ information(inverse[None], np.ones(1))
        curvature = weighted @ delta.T
        sizes = np.sqrt(np.maximum(curvature.diagonal(), _FLAT))
        values, vectors = np.linalg.eigh(curvature / np.outer(sizes, sizes))
        if values[0] < _FLAT:
            free = [int(name[1:]) for name, one in model.parameters.items() if one.active]
            owner = self._owners[free[np.abs(vectors[:, 0]).argmax()]]
            raise Unfit(
                f"the model cannot be identified: the answers do not pin down {owner}, whose "
                "statements are too few or share too little with the rest"
            )
        response = np.linalg.solve(curvature, weighted)
        covariance: Doubles = response @ self.moments.uncertainty @ response.T
        return covariance

    def _standardised(self, theta: Doubles) -> Matrices:
        model, both = self._model, np.ix_(self._eta, self._eta)
        model.update_matrices(theta)
        sigma, (_, total) = model.calc_sigma()
        covariance = (total @ model.mx_psi @ total.T)[both]
        if (variances := covariance.diagonal()).min() < _NO_VARIANCE:
            raise Unfit(f"the statements of {self.names[variances.argmin()]} share no variance")
        spread = np.sqrt(variances)
        loadings = (model.mx_lambda[:, self._eta] @ spread / np.sqrt(sigma.diagonal()))[self._x]
        return Matrices(
            loadings,
            model.mx_beta[both]
            * np.where(self._assigned, self._own_units, spread)
            / spread[:, None],
            covariance / np.outer(spread, spread),
            model.mx_psi.diagonal()[self._eta] / variances,
        )


@contextmanager
def _unlogged() -> Iterator[None]:
    """semopy gives a bare root logger a handler, which would print each note a second time."""
    logging.root.addHandler(silence := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(silence)
