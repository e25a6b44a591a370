"""The array types that kernels take. Numba compiles once per type, so there are few."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray

Indices = NDArray[np.int32]  # users, items and classes
Longs = NDArray[np.int64]  # row offsets, and times in microseconds since 1970
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Codes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Records = NDArray[np.void]
Address = int | np.int64

CACHE_LINE = 64


class Sparse(NamedTuple):
    """A matrix in compressed rows: row r is `columns[offsets[r]:offsets[r + 1]]`."""

    offsets: Longs
    columns: Indices
    values: Floats

    @classmethod
    def of(cls, matrix: "sparray[Any, Any]") -> "Sparse":
        """From any SciPy sparse array."""
        rows = cast("csr_array[Any]", matrix).tocsr()
        return cls(
            rows.indptr.astype(np.int64, copy=False),
            rows.indices.astype(np.int32, copy=False),
            rows.data.astype(np.float32, copy=False),
        )

    @classmethod
    def ones(cls, offsets: Longs, columns: Indices) -> "Sparse":
        return cls(offsets, columns, np.ones(len(columns), np.float32))

    @classmethod
    def one_per_row(cls, columns: Indices) -> "Sparse":
        return cls.ones(np.arange(len(columns) + 1), columns)

    @classmethod
    def stack(cls, parts: Sequence["Sparse"]) -> "Sparse":
        """One matrix with the rows of them all."""
        offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
        columns = np.concatenate([part.columns for part in parts])
        return cls(offsets, columns, np.concatenate([part.values for part in parts]))

    @property
    def lengths(self) -> Longs:
        return self.offsets[1:] - self.offsets[:-1]

    def check(self) -> None:
        """Raise unless kernels, which trust their indices, can read this safely."""
        kinds = (self.offsets, np.int64), (self.columns, np.int32), (self.values, np.float32)
        if not (
            all(a.dtype == kind and a.ndim == 1 and a.flags.c_contiguous for a, kind in kinds)
            and self.offsets[0] == 0
            and self.offsets[-1] == len(self.columns) == len(self.values)
            and min(self.lengths.min(initial=0), self.columns.min(initial=0)) >= 0
        ):
            raise ValueError("not a matrix in compressed rows")

    def scipy(self, width: int) -> "csr_array[np.float32]":
        from scipy.sparse import csr_array

        # SciPy widens both index arrays if either is wide.
        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(len(offsets) - 1, width))

    def transposed(self, width: int) -> "Sparse":
        return Sparse.of(self.scipy(width).T)


def offsets_of(lengths: NDArray[np.integer[Any]] | Mask) -> Longs:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def grown(array: NDArray[Any], size: int, spare: float = 0) -> NDArray[Any]:
    """The array if it has so many rows; else a copy filled out with zeros, and a `spare` share."""
    if size <= len(array):
        return array
    larger = np.zeros((size + int(size * spare), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def written(array: NDArray[Any], at: int, values: NDArray[Any]) -> NDArray[Any]:
    """The array, or a longer copy with room to spare, with these values from `at` on."""
    array = grown(array, at + len(values), spare=0.25)
    array[at : at + len(values)] = values
    return array


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A matrix that starts on a cache line, so that no vector load straddles two."""
    memory = np.zeros(rows * columns + CACHE_LINE // 4, np.float32)
    start = -memory.ctypes.data % CACHE_LINE // 4
    return memory[start : start + rows * columns].reshape(rows, columns)
