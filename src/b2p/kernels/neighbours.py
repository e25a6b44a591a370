"""Each item's nearest neighbours, from one row of similarities at a time."""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Longs, Sparse, offsets_of
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.gram import look_ahead
from b2p.kernels.lanes import LANES, at_least, first_bit, load
from b2p.kernels.selection import VACANT, key_of, offer, place_of, room_for, score_of
from b2p.kernels.threads import over_ranges

_RANGES = 256  # Many, because the leading items hold most of the work.
_LEAST = np.finfo(np.float32).smallest_subnormal


class Similarity(NamedTuple):
    """s(i, j) = (left @ right)[i, j] / (a[i] · b[j] + shrink), with nothing negative

    It is zero where the product is below `support`, or s below `floor`.
    """

    left: Sparse  # items × features
    right: Sparse  # features × items
    a: Doubles
    b: Doubles
    shrink: float
    support: float = 0.0
    floor: float = 0.0


def nearest(similarity: Similarity, k: int) -> Sparse:
    """Row i holds the k largest s(i, j) above zero, j ≠ i. The earlier item wins a tie."""
    items, binary = len(similarity.a), bool((similarity.right.values == 1).all())
    parts = over_ranges(
        lambda start, stop: _nearest_rows(similarity, start, stop, min(k, max(items, 1)), binary),
        items,
        max(items // _RANGES, 16),
        "Finding neighbours",
    )
    lengths = np.concatenate([part.lengths for part in parts])
    columns = np.concatenate([part.columns for part in parts])
    return Sparse(offsets_of(lengths), columns, np.concatenate([part.values for part in parts]))


@inlined
def _similarity(s: Similarity, sums: Doubles, i: int, j: int) -> np.float32:
    value = np.float32(sums[j] / (s.a[i] * s.b[j] + s.shrink))
    return value if (sums[j] >= s.support) & (value >= np.float32(s.floor)) else np.float32(0)


@inlined
def _offer_all(values: Floats, keys: Longs) -> None:
    floor = _LEAST
    for block in range(len(values) // LANES):
        entrants = at_least(load(values.ctypes.data, block), floor)
        while entrants:
            j = block * LANES + first_bit(entrants)
            offer(keys, key_of(values[j], j))
            floor = max(score_of(keys[0]), _LEAST)
            entrants &= entrants - 1


@kernel
def _nearest_rows(s: Similarity, start: int, stop: int, k: int, binary: bool) -> Sparse:
    left, right, items = s.left, s.right, len(s.a)
    sums, keys = np.zeros(items, np.float64), room_for(k)
    row = np.zeros(-(-items // LANES) * LANES, np.float32)
    offsets = np.zeros(stop - start + 1, np.int64)
    columns = np.empty((stop - start) * k, np.int32)
    values = np.empty((stop - start) * k, np.float32)
    at = 0
    for i in range(start, stop):
        added = 0
        for p in range(left.offsets[i], left.offsets[i + 1]):
            look_ahead(left, right, p)
            feature, weight = left.columns[p], np.float64(left.values[p])
            first, last = right.offsets[feature], right.offsets[feature + 1]
            entries = range(np.uint64(first), np.uint64(last))  # Unsigned: no wrap-around test.
            if binary:
                for entry in entries:
                    sums[np.uint32(right.columns[entry])] += weight
            else:
                for entry in entries:
                    sums[np.uint32(right.columns[entry])] += weight * right.values[entry]
            added += last - first
        sums[i] = 0
        keys[:] = VACANT
        # Retracing a thin row keeps the cost with the data, and off the catalogue's size.
        if 16 * added > items:
            for j in range(items):
                row[j] = _similarity(s, sums, i, j)
            sums[:] = 0
            _offer_all(row, keys)
        else:
            for p in range(left.offsets[i], left.offsets[i + 1]):
                feature = left.columns[p]
                for entry in range(right.offsets[feature], right.offsets[feature + 1]):
                    j = right.columns[entry]
                    value, sums[j] = _similarity(s, sums, i, j), 0
                    if value > 0:
                        offer(keys, key_of(value, j))
        for kept in range(k):
            if keys[kept] != VACANT:
                columns[at], values[at] = place_of(keys[kept]), score_of(keys[kept])
                at += 1
        offsets[i - start + 1] = at
    return Sparse(offsets, columns[:at].copy(), values[:at].copy())
