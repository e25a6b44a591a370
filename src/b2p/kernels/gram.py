"""Item × item products of the interactions, a row at a time so that each stays in cache."""

import numpy as np

from b2p.kernels.arrays import Floats, Sparse
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.lanes import prefetch

_TILE, _STRIP = 64, 2048
_AHEAD = 8


@inlined
def look_ahead(left: Sparse, right: Sparse, p: int) -> None:
    """Rows of `right` are needed in no order, and waiting for each would take most of the time."""
    if p + 2 * _AHEAD < len(left.columns):
        prefetch(right.offsets.ctypes.data + 8 * left.columns[p + 2 * _AHEAD])
        soon = 4 * right.offsets[left.columns[p + _AHEAD]]
        prefetch(right.columns.ctypes.data + soon)
        prefetch(right.values.ctypes.data + soon)


@kernel
def add_product_rows(left: Sparse, right: Sparse, first: int, lower: bool, out: Floats) -> None:
    """Add the rows of `left @ right` from row `first` on to `out`, as far as it is wide.

    With `lower`, only up to the diagonal. Rows of `right` that are too long must be sorted.
    """
    sums = np.zeros(out.shape[1], np.float64)  # float32 would stop counting at 2^24 users
    for at in range(min(len(out), len(left.offsets) - 1 - first)):
        row = first + at
        width = min(row + 1, out.shape[1]) if lower else out.shape[1]
        for p in range(left.offsets[row], left.offsets[row + 1]):
            look_ahead(left, right, p)
            inner, weight = left.columns[p], left.values[p]
            for entry in range(
                np.uint64(right.offsets[inner]), np.uint64(right.offsets[inner + 1])
            ):
                column = np.uint32(right.columns[entry])
                if column >= width:
                    break
                sums[column] += weight * right.values[entry]
        for target in range(width):
            out[at, target] += sums[target]
            sums[target] = 0


@kernel
def add_weighted_rows(weights: Floats, rows: Floats, out: Floats) -> None:
    """out += weights @ rows. Unlike in BLAS, rounding does not depend on a column's position."""
    for start in range(0, rows.shape[1], _STRIP):
        stop = min(start + _STRIP, rows.shape[1])
        for target in range(len(weights)):
            for source in range(len(rows)):
                weight = weights[target, source]
                if weight != 0:
                    for column in range(np.uint64(start), np.uint64(stop)):
                        out[target, column] += weight * rows[source, column]


@kernel
def mirror_rows(matrix: Floats, start: int, stop: int) -> None:
    """Complete these rows of a symmetric matrix from its lower triangle."""
    size = len(matrix)
    for top in range(start, stop, _TILE):
        for left in range(top, size, _TILE):
            for row in range(top, min(top + _TILE, stop)):
                for column in range(max(left, row + 1), min(left + _TILE, size)):
                    matrix[row, column] = matrix[column, row]
