"""What the users who are most like a history, or who hold all of it, have."""

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs, Records, Sparse
from b2p.kernels.closest import NEIGHBOUR, Limits, keep
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.holders import Ragged
from b2p.kernels.lanes import prefetch

_TILE = 8192  # users whose overlaps are counted at once, in the first-level cache
_LINE = 16  # entries in a cache line
_SLACK = 1 - 1e-5  # The quick tests must let through all that the exact one would.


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
    scratch: Indices,
) -> int:
    """Fill `heap` with one history's neighbours, and give their number.

    Users go a tile at a time. The worst neighbour so far and the tile's shortest history say how
    many items a user must share to be worth a look.
    """
    n, root, shrink = len(items), np.sqrt(len(items)), limits.shrink
    columns, cursors, stops = holders.columns, holders.starts[items], holders.stops[items]
    counts, hopeful, floor = scratch[0], scratch[1], limits.floor
    counts[:] = 0
    base = size = zero = 0  # Each tile counts up from a higher zero, which spares clearing.
    while base < len(stamps):
        shortest, span = (roots[base], min(ordered - base, _TILE)) if base < ordered else (1, _TILE)
        need = max(int(np.ceil(_SLACK * floor * (root * shortest + shrink))), 1)
        if need > n:  # Nobody who is still to come in order of length can reach the floor.
            if base >= ordered:
                break
            base = ordered
            for at in range(n):
                cursors[at] += np.searchsorted(columns[cursors[at] : stops[at]], base)
            continue
        found = np.uint64(0)
        for at in range(n):
            entry, stop = np.uint64(cursors[at]), np.uint64(stops[at])
            while entry < stop:
                place = np.uint64(columns[entry] - base)
                if place >= np.uint64(span):
                    break
                count = max(counts[place], zero) + 1
                counts[place], hopeful[found] = count, place
                found += np.uint64(count == zero + need)
                entry += np.uint64(1)
            for ahead in range(_LINE, min(np.int64(entry) - cursors[at], 8 * _LINE) + _LINE, _LINE):
                prefetch(np.int64(columns.ctypes.data) + 4 * (np.int64(entry) + ahead))
            cursors[at] = entry
        for at in range(found):
            user, shared = base + hopeful[at], counts[hopeful[at]] - zero
            if shared >= _SLACK * floor * (root * roots[user] + shrink):
                length = rows.stops[user] - rows.starts[user]
                similarity = np.float32(shared / (np.sqrt(n * length) + shrink))
                if shared < length and similarity >= floor:
                    size = keep(heap, size, similarity, user, stamps[user])
                    if size == len(heap):
                        floor = heap[0]["similarity"]
        base, zero = base + span, zero + n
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

    The first `ordered` rows are in order of length. `roots` has the square root of each length.
    """
    out, items = _nothing_yet(len(asked.offsets) - 1), len(holders.starts)
    sums, met = np.zeros(items), np.empty(items + 1, np.int32)
    heap, scratch = np.empty(limits.most, NEIGHBOUR), np.empty((2, _TILE + 1), np.int32)
    for q in range(len(out.offsets) - 1):
        own, count = asked.columns[asked.offsets[q] : asked.offsets[q + 1]], 0
        if len(own):
            size = _search(own, rows, holders, roots, stamps, ordered, limits, heap, scratch)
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
