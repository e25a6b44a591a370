"""Each item's nearest neighbours, from one row of similarities at a time."""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs, Sparse, offsets_of
from b2p.kernels.cohorts import LONG, Cohorts, cohorts_of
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
    cohorts, k = cohorts_of(similarity.right, similarity.b), min(k, max(items, 1))
    parts = over_ranges(
        lambda start, stop: _nearest_rows(similarity, cohorts, start, stop, k, binary),
        items,
        max(items // _RANGES, 16),
        "Finding neighbours",
    )
    lengths = np.concatenate([part.lengths for part in parts])
    columns = np.concatenate([part.columns for part in parts])
    return Sparse(offsets_of(lengths), columns, np.concatenate([part.values for part in parts]))


@inlined
def _similarity(s: Similarity, product: float, i: int, j: int) -> np.float32:
    value = np.float32(product / (s.a[i] * s.b[j] + s.shrink))
    return value if (product >= s.support) & (value >= np.float32(s.floor)) else np.float32(0)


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


@inlined
def _offer_cohort(
    s: Similarity, cohorts: Cohorts, cohort: int, product: float, i: int, met: Indices, keys: Longs
) -> None:
    """The members that row i has not met. They share a product, so s falls as b rises."""
    at = cohorts.offsets[cohort]
    while at < cohorts.offsets[cohort + 1]:
        j = cohorts.members[at]
        value = _similarity(s, product, i, j)
        if value < max(score_of(keys[0]), _LEAST):
            break
        if key_of(value, j) < keys[0]:  # It loses a tie, as do the later items with its b.
            at = cohorts.next_b[at]
            continue
        if met[j] != i:
            offer(keys, key_of(value, j))
        at += 1


@kernel
def _nearest_rows(
    s: Similarity, cohorts: Cohorts, start: int, stop: int, k: int, binary: bool
) -> Sparse:
    left, right, long, items = s.left, s.right, cohorts.weights, len(s.a)
    sums, keys = np.zeros(items, np.float64), room_for(k)
    shared, any_long = np.zeros(len(cohorts.offsets) - 1, np.float64), len(long.columns) > 0
    met, reached = np.full(items, -1, np.int32), np.empty(len(shared), np.int32)
    row = np.zeros(-(-items // LANES) * LANES, np.float32)
    offsets = np.zeros(stop - start + 1, np.int64)
    columns = np.empty((stop - start) * k, np.int32)
    values = np.empty((stop - start) * k, np.float32)
    at = 0
    for i in range(start, stop):
        added = count = 0
        for p in range(left.offsets[i], left.offsets[i + 1]):
            look_ahead(left, right, p)
            feature, weight = left.columns[p], np.float64(left.values[p])
            first, last = right.offsets[feature], right.offsets[feature + 1]
            if last - first >= LONG and long.offsets[feature] < long.offsets[feature + 1]:
                for entry in range(long.offsets[feature], long.offsets[feature + 1]):
                    cohort, term = long.columns[entry], weight * long.values[entry]
                    if shared[cohort] == 0 and term > 0:
                        reached[count] = cohort
                        count += 1
                    shared[cohort] += term
                continue
            entries = range(np.uint64(first), np.uint64(last))  # Unsigned: no wrap-around test.
            if binary:
                for entry in entries:
                    sums[np.uint32(right.columns[entry])] += weight
            else:
                for entry in entries:
                    sums[np.uint32(right.columns[entry])] += weight * right.values[entry]
            added += last - first
        keys[:] = VACANT
        # Retracing a thin row keeps the cost with the data, and off the catalogue's size.
        if 16 * added > items:
            for j in range(items if count else 0):
                sums[j] += shared[np.uint32(cohorts.of_item[j])]
            for j in range(items):
                row[j] = _similarity(s, sums[j], i, j)
            sums[:], row[i] = 0, 0
            _offer_all(row, keys)
        else:
            sums[i], met[i] = 0, i
            for p in range(left.offsets[i], left.offsets[i + 1]):
                feature = left.columns[p]
                if any_long and long.offsets[feature] < long.offsets[feature + 1]:
                    continue
                for entry in range(right.offsets[feature], right.offsets[feature + 1]):
                    j = right.columns[entry]
                    if met[j] != i:
                        value = _similarity(s, sums[j] + shared[cohorts.of_item[j]], i, j)
                        sums[j], met[j] = 0, i
                        if value > 0:
                            offer(keys, key_of(value, j))
            for cohort in reached[:count]:
                _offer_cohort(s, cohorts, cohort, shared[cohort], i, met, keys)
        for cohort in reached[:count]:
            shared[cohort] = 0
        for kept in range(k):
            if keys[kept] != VACANT:
                columns[at], values[at] = place_of(keys[kept]), score_of(keys[kept])
                at += 1
        offsets[i - start + 1] = at
    return Sparse(offsets, columns[:at].copy(), values[:at].copy())
