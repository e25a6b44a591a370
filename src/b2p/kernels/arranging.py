"""Rearrange a ranking: pins first, boosted items moved, and only so many of a genre."""

import numpy as np

from b2p.kernels.arrays import Codes, Doubles, Indices, Longs, Mask, Sparse
from b2p.kernels.compiling import kernel


@kernel
def _admit(item: int, genres: Sparse, cap: int, counts: Longs) -> bool:
    """Count the item toward each of its genres, unless one of them is full."""
    start, stop = genres.offsets[item], genres.offsets[item + 1]
    for entry in range(start, stop):
        if counts[genres.columns[entry]] >= cap:
            return False
    for entry in range(start, stop):
        counts[genres.columns[entry]] += 1
    return True


@kernel
def _movers(row: Indices, factors: Doubles, moved: Longs, goals: Doubles) -> tuple[int, int]:
    """The row's length, and how many of its items move. `moved` gets their ranks, by goal."""
    movers = 0
    for rank in range(len(row)):
        if row[rank] < 0:
            return rank, movers
        if factors[row[rank]] != 1:
            goal = (rank + 1) / factors[row[rank]]
            place = np.searchsorted(goals[:movers], goal, "right")
            for at in range(movers, place, -1):
                moved[at], goals[at] = moved[at - 1], goals[at - 1]
            moved[place], goals[place] = rank, goal
            movers += 1
    return len(row), movers


@kernel
def arrange(
    ranked: Indices,
    pins: Indices,
    factors: Doubles,
    genres: Sparse,
    width: int,
    cap: int,
    horizon: float,
    k: int,
) -> tuple[Indices, Indices, Codes, Mask]:
    """Each row's k items; their new and old ranks, from 0; their marks; and which rows are done.

    The item at rank r (from 1) moves to r / factors[item]. Places from `horizon` on are not filled,
    since an item beyond the end of `ranked` may belong there. `pins` has a row for each query,
    with -1 where a pin may not be listed. A mark is 0, or 1 if pinned, or 2 if boosted.
    """
    queries, depth = ranked.shape
    items, places = np.full((queries, k), -1, np.int32), np.zeros((queries, k, 2), np.int32)
    marks, full = np.zeros((queries, k), np.uint8), np.zeros(queries, np.bool_)
    counts, pinned = np.zeros(width, np.int64), np.full(len(factors), -1, np.int32)
    moved, goals = np.empty(depth, np.int64), np.empty(depth, np.float64)
    for q in range(queries):
        counts[:] = 0
        found = 0
        for pin in range(pins.shape[1]):
            item = pins[q, pin]
            if item >= 0 and found < k and _admit(item, genres, cap, counts):
                items[q, found], marks[q, found], pinned[item] = item, 1, q
                found += 1
        size, movers = _movers(ranked[q], factors, moved, goals)
        still = mover = 0
        while found < k:
            while still < size and factors[ranked[q, still]] != 1:
                still += 1
            if mover < movers and (still == size or goals[mover] <= still + 1):
                origin, goal = moved[mover], goals[mover]
                mover += 1
            elif still < size:
                origin, goal = still, still + 1.0
                still += 1
            else:
                break
            if goal >= horizon and size == depth:
                break
            item = ranked[q, origin]
            if pinned[item] != q and _admit(item, genres, cap, counts):
                items[q, found], marks[q, found] = item, 2 * (factors[item] > 1)
                places[q, found, 0], places[q, found, 1] = min(np.ceil(goal), size) - 1, origin
                found += 1
        full[q] = found == k or size < depth
    return items, places, marks, full
