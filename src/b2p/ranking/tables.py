"""Tables: matrices with a column per item, whose rows scorers add up.

A table may be narrower than the catalogue. It then says nothing of the later items.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Longs, Records, Sparse, aligned_zeros
from b2p.kernels.lanes import LANES, blocks_for
from b2p.kernels.picks import block_extremes, pick_dense, pick_factors, pick_sparse

_DENSE_CELLS = 2**23  # Up to here, adding a whole row beats scattering its entries.


def padded(width: int) -> int:
    """The width that a dense table needs for so many items."""
    return blocks_for(width) * LANES


def padded_copy(rows: NDArray[Any]) -> Floats:
    values = aligned_zeros(len(rows), padded(rows.shape[1]))
    values[:, : rows.shape[1]] = rows
    return values


def _with_groups(bounds: Floats, extreme: np.ufunc) -> Floats:
    groups = extreme.reduce(bounds.reshape(len(bounds), bounds.shape[1] // LANES, LANES), axis=2)
    return padded_copy(np.hstack([bounds, groups]))


@stored("dense table")
@dataclass(frozen=True, eq=False)
class DenseTable:
    values: Floats

    def __post_init__(self) -> None:
        # Kernels read these rows by address.
        values = self.values
        if values.dtype != np.float32 or not values.flags.c_contiguous or values.shape[1] % LANES:
            raise ValueError("a dense table is contiguous float32, of padded width")
        self._extremes  # noqa: B018  Now, since racing threads would free each other's.

    @classmethod
    def of(cls, rows: NDArray[Any]) -> "DenseTable":
        """From any matrix, or one row."""
        return cls(padded_copy(np.atleast_2d(rows)))

    @cached_property
    def _extremes(self) -> tuple[Floats, Floats]:
        shape = len(self.values), padded(self.values.shape[1] // LANES)
        high, low = aligned_zeros(*shape), aligned_zeros(*shape)
        block_extremes(self.values, high, low)
        return _with_groups(high, np.maximum), _with_groups(low, np.minimum)

    def pick(self, rows: Sparse, scale: Floats, spans: Longs, picks: Records) -> None:
        pick_dense(self.values, *self._extremes, rows, scale, spans, picks)


@stored("sparse table")
@dataclass(frozen=True, eq=False)
class SparseTable:
    matrix: Sparse

    def __post_init__(self) -> None:
        self.matrix.check()

    @cached_property
    def width(self) -> int:
        return int(self.matrix.columns.max(initial=-1)) + 1

    def pick(self, rows: Sparse, scale: Floats, spans: Longs, picks: Records) -> None:
        pick_sparse(self.matrix, rows, scale, spans, picks)


class FactorTable:
    """Qᵀ, a row for each factor. A query picks them all, as `rows` lays them out."""

    def __init__(self, factors: Floats) -> None:
        """From Q, which has a row for each item."""
        items, width = factors.shape
        whole = factors.dtype == np.float32 and factors.flags.c_contiguous
        if not whole or width % LANES or not 0 < width < 2**15:
            raise ValueError("factors are contiguous float32, of padded width")
        self.factors, blocks = factors, blocks_for(items)
        # A panel holds one block's items, factor by factor, in one stretch of memory.
        self._panels = aligned_zeros(blocks * width, LANES).reshape(blocks, width, LANES)
        for lane in range(LANES):
            self._panels[: len(factors[lane::LANES]), :, lane] = factors[lane::LANES]
        squares = np.einsum("bfl,bfl->bl", self._panels, self._panels)
        longest = padded_copy(np.sqrt(squares.max(axis=1))[None])
        self._longest = _with_groups(longest, np.maximum)

    def rows(self, vectors: Floats) -> Sparse:
        """From a vector for each query."""
        queries, width = vectors.shape
        columns = np.arange(width, dtype=np.int32)[None].repeat(queries, axis=0)
        return Sparse(np.arange(0, vectors.size + 1, width), columns.ravel(), vectors.ravel())

    def pick(self, rows: Sparse, scale: Floats, spans: Longs, picks: Records) -> None:
        if len(rows.values) != len(scale) * self.factors.shape[1]:
            raise ValueError("a query of a factor table picks all its rows")
        pick_factors(self._panels, self._longest, rows, scale, spans, picks)


Table = DenseTable | SparseTable | FactorTable


def table_of(matrix: Sparse) -> Table:
    """Whichever kind ranks quicker. A row must not repeat a column."""
    table, rows = SparseTable(matrix), len(matrix.offsets) - 1
    if rows * table.width > _DENSE_CELLS:
        return table
    values = aligned_zeros(rows, padded(table.width))
    values[np.repeat(np.arange(rows), matrix.lengths), matrix.columns] = matrix.values
    return DenseTable(values)
