"""Picks: the weighted rows of tables whose sum is a query's scores.

Each term of a scorer is first resolved into picks that hold their row's address. The kernels that
rank and score then need one compilation, whatever the number and kind of terms. The caller keeps
the tables alive while it uses the picks.

A factor table's term is a single pick, whose row x·Q is computed a block at a time, and only where
‖x‖ times the block's longest q leaves hope.
"""

from typing import Any

import numpy as np

from b2p.kernels.arrays import CACHE_LINE, Address, Floats, Longs, Mask, Records, Sparse
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.lanes import LANES, floats_at, highest, indices_at, load, lowest, prefetch
from b2p.kernels.vectors import TILE, dot, panel_products

PICK = np.dtype(
    [
        ("values", np.int64),  # address of the row, or of a factor table's panels
        ("guide", np.int64),  # address of its blocks' bounds if dense, of its columns if sparse
        ("vector", np.int64),  # address of x, for a factor table
        ("size", np.int32),  # blocks if dense, entries if sparse
        ("weight", np.float32),
        ("reach", np.float32),  # what the blocks' bounds are multiplied by
        ("factors", np.int16),  # the length of x, or 0
        ("term", np.int16),
    ],
    align=True,
)
# The items in a group of blocks, and the most blocks of a catalogue that is not wide. The bounds
# of a row's blocks are followed by those of its groups.
WIDE = LANES * LANES
_TILE_FLOATS = TILE * LANES + 16
_SLACK = 1.001  # more than rounding can add to a dot product, as a share of its bound


@kernel
def block_extremes(values: Floats, high: Floats, low: Floats) -> None:
    for row in range(len(values)):
        address = values[row].ctypes.data
        for block in range(values.shape[1] // LANES):
            lanes = load(address, block)
            high[row, block] = highest(lanes)
            low[row, block] = lowest(lanes)


@kernel
def pick_dense(
    values: Floats,
    high: Floats,
    low: Floats,
    rows: Sparse,
    scale: Floats,
    spans: Longs,
    picks: Records,
) -> None:
    """Append from `picks[spans[0]]` on; query q's picks end at `spans[q + 1]`."""
    at = spans[0]
    for q in range(len(scale)):
        for p in range(rows.offsets[q], rows.offsets[q + 1] if scale[q] else 0):
            row, weight = np.int64(rows.columns[p]), scale[q] * rows.values[p]
            if weight != 0 and 0 <= row < len(values):  # Items may be newer than the table.
                bounds = high.ctypes.data if weight > 0 else low.ctypes.data
                picks[at]["values"] = np.int64(values.ctypes.data) + 4 * row * values.shape[1]
                picks[at]["guide"] = np.int64(bounds) + 4 * row * high.shape[1]
                picks[at]["size"] = values.shape[1] // LANES
                picks[at]["weight"] = picks[at]["reach"] = weight
                picks[at]["factors"] = 0
                at += 1
        spans[q + 1] = at


@kernel
def pick_factors(
    panels: Floats, longest: Floats, rows: Sparse, scale: Floats, spans: Longs, picks: Records
) -> None:
    """As `pick_dense`. Each of `rows` holds all the factors, in order."""
    at, factors = spans[0], panels.shape[1]
    for q in range(len(scale)):
        vector = np.int64(rows.values.ctypes.data) + 4 * q * factors
        reach = np.float32(_SLACK * abs(scale[q]) * np.sqrt(dot(vector, vector, factors // LANES)))
        if 0 < reach < np.inf:
            picks[at]["values"] = np.int64(panels.ctypes.data)
            picks[at]["guide"] = np.int64(longest.ctypes.data)
            picks[at]["vector"], picks[at]["factors"] = vector, factors
            picks[at]["size"] = len(panels)
            picks[at]["weight"], picks[at]["reach"] = scale[q], reach
            at += 1
        spans[q + 1] = at


@kernel
def pick_sparse(table: Sparse, rows: Sparse, scale: Floats, spans: Longs, picks: Records) -> None:
    """As `pick_dense`."""
    at = spans[0]
    for q in range(len(scale)):
        for p in range(rows.offsets[q], rows.offsets[q + 1] if scale[q] else 0):
            row, weight = rows.columns[p], scale[q] * rows.values[p]
            if weight != 0 and 0 <= row < len(table.offsets) - 1:
                start = table.offsets[row]
                picks[at]["values"] = np.int64(table.values.ctypes.data) + 4 * start
                picks[at]["guide"] = np.int64(table.columns.ctypes.data) + 4 * start
                picks[at]["size"] = table.offsets[row + 1] - start
                picks[at]["weight"], picks[at]["factors"] = weight, 0
                at += 1
        spans[q + 1] = at


@inlined
def groups_at(blocks: int) -> int:
    """Where the groups' bounds start, among those of a row with so many blocks."""
    return (blocks + LANES - 1) // LANES * LANES


@inlined
def workspace(
    picks: Records, spans: Longs, sparse: Mask, blocks: int
) -> tuple[Records, Floats, Floats]:
    """What `gather` writes to: a query's picks, and a row and its bounds for each sparse term."""
    longest = count = 0
    for term in range(len(sparse)):
        count += sparse[term]
        most = 0
        for q in range(spans.shape[1] - 1):
            most = max(most, spans[term, q + 1] - spans[term, q])
        longest += most
    return (
        np.empty(longest, picks.dtype),
        np.zeros((count, blocks * LANES), np.float32),
        np.zeros((count, groups_at(blocks) + blocks // LANES + LANES), np.float32),
    )


@inlined
def sparse_entries(picks: Records, spans: Longs, sparse: Mask, q: int) -> int:
    """How many query q has. This also starts to load the next query's, which lie far apart."""
    entries = 0
    for term in range(len(sparse)):
        if sparse[term]:
            for p in range(spans[term, q], spans[term, q + 1]):
                entries += picks[p]["size"]
            for p in range(spans[term, q + 1], spans[term, min(q + 2, spans.shape[1] - 1)]):
                for start in (picks[p]["values"], picks[p]["guide"]):
                    prefetch(start)
                    prefetch(start + CACHE_LINE)
    return entries


@inlined
def gather(
    picks: Records,
    spans: Longs,
    sparse: Mask,
    q: int,
    own: Records,
    sums: Floats,
    high: Floats,
    bounded: bool,
) -> tuple[int, int]:
    """Put query q's picks in `own`: the dense ones, then a row of `sums` for each sparse term.

    Gives how many are dense, and how many there are. `bounded` gives those rows bounds in `high`.
    """
    count = slot = 0
    for term in range(len(sparse)):
        for p in range(spans[term, q], 0 if sparse[term] else spans[term, q + 1]):
            own[count] = picks[p]
            own[count]["term"] = term
            count += 1
    dense, blocks = count, sums.shape[1] // LANES
    for term in range(len(sparse)):
        start, stop = spans[term, q], spans[term, q + 1]
        if not sparse[term] or start == stop:
            continue
        for p in range(start, stop):
            values, columns = floats_at(picks[p]["values"]), indices_at(picks[p]["guide"])
            weight = picks[p]["weight"]
            for entry in range(picks[p]["size"]):
                column = np.uint32(columns[entry])
                total = sums[slot, column] + weight * values[entry]
                sums[slot, column] = total
                if bounded:
                    block = column // np.uint32(LANES)
                    high[slot, block] = max(high[slot, block], total)
        guide = np.int64(high.ctypes.data) + 4 * slot * high.shape[1]
        for group in range(groups_at(blocks) // LANES if bounded and blocks > WIDE else 0):
            high[slot, groups_at(blocks) + group] = highest(load(guide, group))
        own[count]["values"] = np.int64(sums.ctypes.data) + 4 * slot * sums.shape[1]
        own[count]["guide"], own[count]["size"] = guide, blocks
        own[count]["weight"] = own[count]["reach"] = 1
        own[count]["factors"] = 0
        own[count]["term"] = term
        count += 1
        slot += 1
    return dense, count


@inlined
def release(
    picks: Records, spans: Longs, sparse: Mask, q: int, sums: Floats, high: Floats, bounded: bool
) -> None:
    """Zero what `gather` wrote, at a cost that follows the entries and not the catalogue."""
    slot = 0
    for term in range(len(sparse)):
        if sparse[term] and spans[term, q] < spans[term, q + 1]:
            for p in range(spans[term, q], spans[term, q + 1]):
                columns = indices_at(picks[p]["guide"])
                for entry in range(picks[p]["size"]):
                    column = np.uint32(columns[entry])
                    sums[slot, column] = 0
                    if bounded:
                        high[slot, column // np.uint32(LANES)] = 0
            slot += 1


@inlined
def tiles_for(picks: Records, spans: Longs) -> Floats:
    """Room for `block_at`: for each block, TILE queries' scores and then whose they are."""
    blocks = 0
    for term in range(len(spans)):
        if spans[term, 0] < spans[term, -1] and picks[spans[term, 0]]["factors"]:
            blocks = max(blocks, picks[spans[term, 0]]["size"])
    tiles = np.empty((blocks, _TILE_FLOATS), np.float32)
    tiles[:, TILE * LANES] = np.nan  # Its bits are no term's number.
    return tiles


@inlined
def block_at(pick: Any, block: int | np.int64, more: int, tiles: Address) -> int:
    """The address of a block of a gathered pick's row. So many `more` queries follow this one.

    A factor table's block is computed for the next few queries too, since they are likely to need
    it and the panel is then read once for them all.
    """
    address = pick["values"] + 4 * LANES * block
    if pick["factors"]:
        tile, factors = tiles + 4 * _TILE_FLOATS * block, int(np.int64(pick["factors"]))
        owner = indices_at(tile + 4 * TILE * LANES)
        if owner[0] != pick["term"] or np.uint64(owner[1] - more) >= TILE:
            panel = pick["values"] + 4 * LANES * factors * block
            panel_products(pick["vector"], more, factors, panel, tile)
            owner[0], owner[1] = pick["term"], more
        address = tile + 4 * LANES * (owner[1] - more)
    return int(address)


@inlined
def part(pick: Any, item: int, more: int, tiles: Address) -> np.float32:
    """What one gathered pick adds to an item's score."""
    block, lane = np.uint32(item) // np.uint32(LANES), np.uint32(item) % np.uint32(LANES)
    if block >= pick["size"]:
        return np.float32(0)
    values = floats_at(block_at(pick, np.int64(block), more, tiles))
    return np.float32(pick["weight"] * values[lane])


@kernel
def given_scores(picks: Records, spans: Longs, sparse: Mask, blocks: int, given: Sparse) -> Floats:
    """The score of each entry of `given`, whose row q holds items for query q."""
    own, sums, high = workspace(picks, spans, sparse, blocks)
    scores, tiles = np.zeros(len(given.columns), np.float32), tiles_for(picks, spans)
    for q in range(len(given.offsets) - 1):
        more, at = len(given.offsets) - 2 - q, np.int64(tiles.ctypes.data)
        _, count = gather(picks, spans, sparse, q, own, sums, high, False)
        for p in range(count):
            for entry in range(given.offsets[q], given.offsets[q + 1]):
                if given.columns[entry] >= 0:
                    scores[entry] += part(own[p], given.columns[entry], more, at)
        release(picks, spans, sparse, q, sums, high, False)
    return scores
