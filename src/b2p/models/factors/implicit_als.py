"""Alternating least squares on interactions, weighted by confidence (Hu 2008)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.data.histories import Histories
from b2p.data.stored import stored
from b2p.errors import InputError
from b2p.kernels.arrays import Doubles, Floats, Sparse, aligned_zeros
from b2p.kernels.tall import gram, serial_blas, transform
from b2p.models.factors.alternating import improve
from b2p.models.factors.item_factors import ItemFactors
from b2p.models.factors.training import (
    check_sound,
    check_vectors,
    factors_setting,
    random_vectors,
    seed_setting,
)
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer

Confidence = Literal["once", "log", "count"]

_WHITE = (1.0, 0.0)  # the ridge, once FᵀF + λI has been made I
_FADED = 1e-3  # Σ‖q‖² after whitening, where each factor that is in use adds nearly 1


@dataclass(frozen=True, kw_only=True)
class ImplicitALS(Model):
    """score(u, i) = p_u · q_i,  minimising Σ c_ui (X_ui − p_u · q_i)² + λ‖P‖² + λ‖Q‖²

    The sum is over all pairs, with c_ui = 1 + α on the user's items and 1 elsewhere. Users and
    items take turns at a ridge regression on the other side, and a query's p_u is that regression
    on its own history. An empty history gets what is popular now.
    """

    name = "implicit-als"

    factors: int = factors_setting(64)
    alpha: float = setting(
        10.0,
        "α: how much more an interaction counts than its absence.",
        at_most=1e6,
        tune=Range(0.5, 100.0, log=True),
    )
    l2: float = setting(
        100.0, "λ, the penalty on long vectors.", at_least=1e-6, tune=Range(1.0, 1e3, log=True)
    )
    confidence: Confidence = setting(
        "once",
        "What α is multiplied by when a user has an item n times. once: 1; log: log2(1 + n); "
        "count: n.",
    )
    epochs: int = setting(10, "How many turns each side takes.", at_least=1)
    seed: int = seed_setting()

    def fit(self, data: Dataset) -> Scorer:
        check_vectors(data, self.name, self.factors)
        by_user = _weights(data.interest, self.alpha, self.confidence)
        by_item = by_user.transposed(len(data.catalogue))
        q = random_vectors(np.random.default_rng(self.seed), len(data.catalogue), self.factors, 0.1)
        q[by_item.lengths == 0] = 0
        p = aligned_zeros(len(data.users), q.shape[1])
        metric = np.eye(q.shape[1])
        with serial_blas():
            for _ in progress.track(range(self.epochs), "Training", self.epochs):
                metric = self._whiten(q, p, metric)
                improve(p, by_user, q, True, _WHITE)
                metric = self._whiten(p, q, metric)
                improve(q, by_item, p, True, _WHITE)
                check_sound(q, self.name, self._advice)
            self._whiten(q, p[:0], metric)
        notes: tuple[str, ...] = ()
        if len(by_user.columns) and np.vdot(q, q) < _FADED:
            notes = (f"l2={self.l2:g} outweighs so small a log, so lists hardly differ; lower it.",)
        return Confident(self.name, q, self.alpha, self.confidence, notes)

    def _whiten(self, fixed: Floats, solved: Floats, metric: Doubles) -> Doubles:
        """Change coordinates so that FᵀF + λM, which every regression on `fixed` shares, is I.

        Scores stay as they are, a step then costs nothing beyond the row's own entries, and fewer
        steps are needed. A solved vector's true squared length is xᵀMx, where M is `metric`.
        Returns the fixed side's metric, for its own turn.
        """
        try:
            root = np.linalg.cholesky(gram(fixed) + self.l2 * metric).astype(np.float64)
            inverse = np.linalg.inv(root).astype(np.float64)
            metric = root.T @ np.linalg.solve(metric, root)
        except np.linalg.LinAlgError:
            raise InputError(f"training {self.name} diverged; {self._advice}") from None
        transform(fixed, inverse.T)
        transform(solved, root)
        return metric

    @property
    def _advice(self) -> str:
        return f"raise l2 from {self.l2:g} or lower alpha from {self.alpha:g}"


@stored("confident factors")
@dataclass(frozen=True, eq=False)
class Confident(ItemFactors):
    """Its factors are whitened: QᵀQ + λI is I."""

    alpha: float
    confidence: Confidence
    remarks: tuple[str, ...]

    def fold_in(self, queries: Queries) -> Floats:
        rows = self.known(_weights(queries.interest, self.alpha, self.confidence))
        return self.solved(rows, True, _WHITE)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks


def _weights(x: Histories, alpha: float, confidence: Confidence) -> Sparse:
    """c − 1"""
    if confidence == "once":
        return Sparse(x.offsets, x.items, np.full(len(x.items), alpha, np.float32))
    times = x.counts if confidence == "count" else np.log2(1 + x.counts)
    return Sparse(x.offsets, x.items, np.float32(alpha) * times)
