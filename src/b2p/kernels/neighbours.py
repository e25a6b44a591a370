"""Each item's nearest neighbours, from one row of similarities at a time."""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Longs, Sparse, offsets_of
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.selection import VACANT, key_of, offer, place_of, room_for, score_of
from b2p.kernels.threads import over_ranges

_RANGES = 256  # Many, because the leading items hold most of the work.


class Similarity(NamedTuple):
    """s(i, j) = (left @ right)[i, j] / (a[i] · b[j] + shrink), with nothing negative"""

    left: Sparse  # items × features
    right: Sparse  # features × items
    a: Doubles
    b: Doubles
    shrink: float


def nearest(similarity: Similarity, k: int) -> Sparse:
    """Row i holds the k largest s(i, j) above zero, j ≠ i. The earlier item wins a tie."""
    items = len(similarity.a)
    parts = over_ranges(
        lambda start, stop: _nearest_rows(similarity, start, stop, min(k, max(items, 1))),
        items,
        max(items // _RANGES, 16),
        "Finding neighbours",
    )
    lengths = np.concatenate([part.lengths for part in parts])
    columns = np.concatenate([part.columns for part in parts])
    return Sparse(offsets_of(lengths), columns, np.concatenate([part.values for part in parts]))


@inlined
def _consider(s: Similarity, sums: Doubles, i: int, j: int, keys: Longs) -> None:
    if sums[j] != 0:
        value = np.float32(sums[j] / (s.a[i] * s.b[j] + s.shrink))
        sums[j] = 0
        key = key_of(value, j)
        if key > keys[0] and value > 0:
            offer(keys, key)


@kernel
def _nearest_rows(s: Similarity, start: int, stop: int, k: int) -> Sparse:
    left, right, items = s.left, s.right, len(s.a)
    sums, keys = np.zeros(items, np.float64), room_for(k)
    offsets = np.zeros(stop - start + 1, np.int64)
    columns = np.empty((stop - start) * k, np.int32)
    values = np.empty((stop - start) * k, np.float32)
    at = 0
    for i in range(start, stop):
        added = 0
        for p in range(left.offsets[i], left.offsets[i + 1]):
            feature, weight = left.columns[p], np.float64(left.values[p])
            first, last = right.offsets[feature], right.offsets[feature + 1]
            for entry in range(np.uint64(first), np.uint64(last)):  # Unsigned: no wrap-around test.
                sums[np.uint32(right.columns[entry])] += weight * right.values[entry]
            added += last - first
        sums[i] = 0
        keys[:] = VACANT
        # Retracing a thin row keeps the cost with the data, and off the catalogue's size.
        if 4 * added > items:
            for j in range(items):
                _consider(s, sums, i, j, keys)
        else:
            for p in range(left.offsets[i], left.offsets[i + 1]):
                feature = left.columns[p]
                for entry in range(right.offsets[feature], right.offsets[feature + 1]):
                    _consider(s, sums, i, right.columns[entry], keys)
        for kept in range(k):
            if keys[kept] != VACANT:
                columns[at], values[at] = place_of(keys[kept]), score_of(keys[kept])
                at += 1
        offsets[i - start + 1] = at
    return Sparse(offsets, columns[:at].copy(), values[:at].copy())
