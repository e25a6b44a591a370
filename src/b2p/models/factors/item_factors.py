"""The scorer of factor models: score(u, i) = x_u · q_i, with x_u folded in from u's history."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from b2p.kernels.arrays import Floats, Mask, Sparse, aligned_zeros, offsets_of
from b2p.kernels.ridge import solve_rows
from b2p.kernels.vectors import weighted_sums
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import FactorTable

_BATCH_CELLS = 2**19  # of the queries' vectors


@dataclass(frozen=True, eq=False)
class ItemFactors(Scorer):
    source: str
    factors: Floats  # A padded row for each item. Zeros for one that was not in training.

    def __post_init__(self) -> None:
        self.table  # noqa: B018  It checks the array, which kernels read by address.

    @abstractmethod
    def fold_in(self, queries: Queries) -> Floats:
        """x_u for each query; zeros where the history says nothing."""

    @cached_property
    def table(self) -> FactorTable:
        return FactorTable(self.factors)

    def terms(self, queries: Queries) -> list[Term]:
        return [Term(self.source, self.table, self.table.rows(self.fold_in(queries)))]

    def likeness(self, queries: Queries) -> list[Term]:
        """The cosine between items' vectors."""
        table = self._directions
        sums = self.summed(self.known(queries.interest.binary), table.factors)
        return [Term(self.source, table, table.rows(sums))]

    def batch_size(self, items: int) -> int:
        return min(super().batch_size(items), _BATCH_CELLS // self.factors.shape[1])

    def known(self, rows: Sparse) -> Sparse:
        """Only the entries whose items have a vector."""
        if (kept := self._trained.take(rows.columns, mode="clip")).all():
            return rows
        return Sparse(offsets_of(kept)[rows.offsets], rows.columns[kept], rows.values[kept])

    def blank(self, rows: Sparse) -> Floats:
        return np.zeros((len(rows.offsets) - 1, self.factors.shape[1]), np.float32)

    def summed(self, rows: Sparse, vectors: Floats) -> Floats:
        """rows @ vectors"""
        out = self.blank(rows)
        weighted_sums(rows, vectors, 0, len(out), out)
        return out

    def solved(self, rows: Sparse, implicit: bool, ridge: tuple[float, float]) -> Floats:
        """Each row's ridge regression on the items' vectors, to full precision."""
        out = self.blank(rows)
        solve_rows(rows, self.factors, implicit, ridge, 4 * out.shape[1], 0, len(out), out)
        return out

    @cached_property
    def _trained(self) -> Mask:
        """The last entry stands for all newer items."""
        return np.append(self.factors.any(axis=1), False)

    @cached_property
    def _directions(self) -> FactorTable:
        lengths = np.linalg.norm(self.factors, axis=1, keepdims=True)
        units = aligned_zeros(*self.factors.shape)
        return FactorTable(np.divide(self.factors, lengths, out=units, where=lengths > 0))
