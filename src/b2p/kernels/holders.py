"""For each item, the rows that hold it: a transposed matrix that can change in place."""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs, Records, Sparse
from b2p.kernels.compiling import kernel

_HASH_BITS = 30
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Ragged(NamedTuple):
    """Rows that may lie anywhere: row r is `columns[starts[r]:stops[r]]`, in ascending order."""

    starts: Longs
    stops: Longs
    columns: Indices
    values: Floats

    @classmethod
    def of(cls, matrix: Sparse) -> "Ragged":
        return cls(matrix.offsets[:-1], matrix.offsets[1:], matrix.columns, matrix.values)


@kernel
def stamps_of(rows: Sparse, facts: Records, item_hashes: Longs) -> Longs:
    """A number for each row that owes nothing to positions: its latest second, then a hash."""
    stamps, bits = np.empty(len(rows.offsets) - 1, np.int64), rows.values.view(np.uint32)
    for row in range(len(stamps)):
        latest, total = 0, np.uint64(0)
        for p in range(rows.offsets[row], rows.offsets[row + 1]):
            latest = max(latest, facts[p]["last"])
            mixed = (np.uint64(item_hashes[rows.columns[p]]) ^ np.uint64(bits[p])) * _MIXER
            total += (mixed ^ (mixed >> np.uint64(32))) * _MIXER
        second = min(latest // 10**6, 2 ** (63 - _HASH_BITS) - 1)
        stamps[row] = (second << _HASH_BITS) | np.int64(total >> np.uint64(64 - _HASH_BITS))
    return stamps


@kernel
def find_rows(
    wanted: Sparse, marks: Longs, rows: Ragged, stamps: Longs, holders: Ragged
) -> Indices:
    """For each wanted row, a held one with the same entries and stamp; -1 if there is none."""
    found = np.full(len(marks), -1, np.int32)
    for at in range(len(marks)):
        first, size = wanted.offsets[at], wanted.offsets[at + 1] - wanted.offsets[at]
        start, stop = 0, 0
        for p in range(first, first + size):
            item = wanted.columns[p]
            if p == first or holders.stops[item] - holders.starts[item] < stop - start:
                start, stop = holders.starts[item], holders.stops[item]
        for row in holders.columns[start:stop]:
            if stamps[row] == marks[at] and rows.stops[row] - rows.starts[row] == size:
                same, own = True, rows.starts[row]
                for p in range(size):
                    same &= rows.columns[own + p] == wanted.columns[first + p]
                    same &= rows.values[own + p] == wanted.values[first + p]
                if same:
                    found[at] = row
                    break
    return found


@kernel
def enter_rows(rows: Ragged, first: int, holders: Ragged) -> None:
    """Append the rows from `first` on to their items' holders, which must have room."""
    for row in range(first, len(rows.starts)):
        for p in range(rows.starts[row], rows.stops[row]):
            at = holders.stops[rows.columns[p]]
            holders.columns[at], holders.values[at] = row, rows.values[p]
            holders.stops[rows.columns[p]] = at + 1


@kernel
def strike_row(rows: Ragged, row: int, holders: Ragged) -> None:
    """Take a row out of its items' holders."""
    for item in rows.columns[rows.starts[row] : rows.stops[row]]:
        start, stop = holders.starts[item], holders.stops[item]
        for at in range(start + np.searchsorted(holders.columns[start:stop], row), stop - 1):
            holders.columns[at], holders.values[at] = (
                holders.columns[at + 1],
                holders.values[at + 1],
            )
        holders.stops[item] = stop - 1


@kernel
def moments(rows: Ragged, which: Longs) -> tuple[Doubles, Doubles]:
    """The mean of each of these rows, and its norm once the mean is taken off."""
    means, norms = np.zeros(len(which)), np.zeros(len(which))
    for at, row in enumerate(which):
        values, total, squares = rows.values[rows.starts[row] : rows.stops[row]], 0.0, 0.0
        for value in values:
            total += value
        means[at] = total / max(len(values), 1)
        for value in values:
            squares += (value - means[at]) ** 2
        norms[at] = np.sqrt(squares)
    return means, norms
