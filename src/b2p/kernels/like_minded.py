"""What the users who are most like a history, or who hold all of it, have."""

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs, Records, Sparse
from b2p.kernels.closest import NEIGHBOUR, Limits, keep
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.holders import Ragged
from b2p.kernels.lanes import LANES, add_scaled, at_least, first_bit, load, nonzero, repeated, store

_TILE = 8192  # users whose overlaps are counted at once, in the first-level cache
_SLACK = 1 - 1e-5  # The quick test in float32 must let through all that the exact one would.


@kernel
def _count(holders: Ragged, items: Indices, cursors: Longs, base: int, counts: Floats) -> None:
    """Add to `counts` how many of the items each user of the tile has."""
    for at, item in enumerate(items):
        entry, stop = np.uint64(cursors[at]), np.uint64(holders.stops[item])
        while entry < stop:
            user = np.uint64(holders.columns[entry] - base)
            if user >= _TILE:
                break
            counts[user] += 1
            entry += np.uint64(1)
        cursors[at] = entry


@kernel
def _search(
    items: Indices,
    rows: Ragged,
    holders: Ragged,
    roots: Floats,
    stamps: Longs,
    ordered: int,
    limits: Limits,
    heap: Records,
    counts: Floats,
) -> int:
    """Fill `heap` with one history's neighbours, and give their number."""
    n, root, users = len(items), np.sqrt(len(items)), len(stamps)
    cursors, floor, size, base = holders.starts[items], limits.floor, 0, 0
    overlaps = np.empty(LANES, np.float32)
    while base < users:
        # No later user in order of length can do better than one who has all n items.
        if base < ordered and n < _SLACK * floor * (root * roots[base] + limits.shrink):
            base = ordered
            for at, item in enumerate(items):
                cursors[at] += np.searchsorted(
                    holders.columns[cursors[at] : holders.stops[item]], base
                )
            continue
        _count(holders, items, cursors, base, counts)
        for block in range(-(-min(_TILE, users - base) // LANES)):
            shared, bar = load(counts.ctypes.data, block), _SLACK * floor
            store(counts.ctypes.data, block, repeated(0.0))
            excess = add_scaled(shared, -bar * root, load(roots.ctypes.data + 4 * base, block))
            entrants = at_least(excess, bar * limits.shrink) & nonzero(shared)
            store(overlaps.ctypes.data, 0, shared)
            while entrants:
                lane = first_bit(entrants)
                entrants &= entrants - 1
                user = base + block * LANES + lane
                length = rows.stops[user] - rows.starts[user]
                similarity = np.float32(overlaps[lane] / (np.sqrt(n * length) + limits.shrink))
                if overlaps[lane] < length and similarity >= floor:
                    size = keep(heap, size, similarity, user, stamps[user])
                    if size == len(heap):
                        floor = heap[0]["similarity"]
        base += _TILE
    return size


@inlined
def _add_row(rows: Ragged, row: int, weight: float, sums: Doubles, met: Indices, count: int) -> int:
    """`met[:count]` lists the items whose sums are not zero."""
    for entry in range(np.uint64(rows.starts[row]), np.uint64(rows.stops[row])):
        item = np.uint32(rows.columns[entry])
        met[count] = item
        count += sums[item] == 0
        sums[item] += weight
    return count


@inlined
def _room(out: Sparse, q: int, count: int) -> Sparse:
    """`out`, with room for so many entries in row q."""
    if out.offsets[q] + count <= len(out.columns):
        return out
    size, used = 2 * (out.offsets[q] + count), out.offsets[q]
    columns, values = np.empty(size, np.int32), np.empty(size, np.float32)
    columns[:used], values[:used] = out.columns[:used], out.values[:used]
    return Sparse(out.offsets, columns, values)


@inlined
def _emit(out: Sparse, q: int, sums: Doubles, met: Indices, least: float, by: float) -> None:
    """Row q gets the sums that reach `least`, divided. All are set back to zero."""
    at = out.offsets[q]
    for item in met:
        out.columns[at], out.values[at] = item, sums[item] / by
        at += sums[item] >= least
        sums[item] = 0
    out.offsets[q + 1] = at


@inlined
def _nothing_yet(queries: int) -> Sparse:
    return Sparse(np.zeros(queries + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))


@kernel
def neighbours_items(
    asked: Sparse,
    rows: Ragged,
    holders: Ragged,
    roots: Floats,
    stamps: Longs,
    ordered: int,
    limits: Limits,
) -> Sparse:
    """For each asked history, Σ s(u, v) x_v over its nearest rows v that have something it lacks.

    The first `ordered` rows are in order of length. `roots` has the square root of each length,
    and a block to spare.
    """
    out, items = _nothing_yet(len(asked.offsets) - 1), len(holders.starts)
    sums, met = np.zeros(items), np.empty(items + 1, np.int32)
    heap, counts = np.empty(limits.most, NEIGHBOUR), np.zeros(_TILE, np.float32)
    for q in range(len(out.offsets) - 1):
        own, count = asked.columns[asked.offsets[q] : asked.offsets[q + 1]], 0
        if len(own):
            size = _search(own, rows, holders, roots, stamps, ordered, limits, heap, counts)
            for at in range(size):
                count = _add_row(rows, heap[at]["index"], heap[at]["similarity"], sums, met, count)
        out = _room(out, q, count)
        _emit(out, q, sums, met[:count], 0, 1)
    return Sparse(out.offsets, out.columns[: out.offsets[-1]], out.values[: out.offsets[-1]])


@kernel
def holders_items(asked: Sparse, rows: Ragged, holders: Ragged, support: int) -> Sparse:
    """For each asked basket, the share of the rows holding all of it that have each item."""
    out, items = _nothing_yet(len(asked.offsets) - 1), len(holders.starts)
    sums, met, wanted = np.zeros(items), np.empty(items + 1, np.int32), np.zeros(items, np.bool_)
    for q in range(len(out.offsets) - 1):
        basket, count, holding = asked.columns[asked.offsets[q] : asked.offsets[q + 1]], 0, 0
        if len(basket):
            wanted[basket] = True
            rarest = basket[(holders.stops[basket] - holders.starts[basket]).argmin()]
            for row in holders.columns[holders.starts[rarest] : holders.stops[rarest]]:
                shared = 0
                for entry in range(rows.starts[row], rows.stops[row]):
                    shared += wanted[rows.columns[entry]]
                if shared == len(basket):
                    count, holding = _add_row(rows, row, 1.0, sums, met, count), holding + 1
            wanted[basket] = False
        out = _room(out, q, count)
        _emit(out, q, sums, met[:count], support, holding)
    return Sparse(out.offsets, out.columns[: out.offsets[-1]], out.values[: out.offsets[-1]])
