"""Rank the items of a query's sparse entries one by one, where a block would hold about one.

In a wide catalogue the time goes to waiting for memory. So each item first gets a bound that needs
no dense row, and those that leave hope are scored in two rounds, whose loads do not wait for each
other: about the best k before the blocks of the dense rows, and after them all that could still
get in.
"""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Floats, Indices, Longs, Mask, Records
from b2p.kernels.compiling import inlined
from b2p.kernels.lanes import LANES, at_least, first_bit, floats_at, indices_at, load, prefetch
from b2p.kernels.picks import WIDE
from b2p.kernels.selection import VACANT, key_of, offer, place_of, score_of

_HALVINGS = 8


class Tried(NamedTuple):
    asked: Indices
    bounds: Floats  # theirs
    hopeful: Indices  # those of one round
    scores: Floats  # theirs
    entered: Indices  # the items that have been among the keys


@inlined
def room_to_try(size: int, k: int) -> Tried:
    items, values = np.empty((3, size + k + 1), np.int32), np.zeros((2, size + LANES), np.float32)
    return Tried(items[0, :size], values[0], items[1], values[1], items[2])


@inlined
def list_entries(
    picks: Records, spans: Longs, sparse: Mask, q: int, open_: Longs, items: Indices
) -> int:
    """Put the open items of query q's sparse entries in `items`, once each, and give how many."""
    count = np.uint64(0)
    for term in range(len(sparse)):
        for p in range(spans[term, q], spans[term, q + 1] if sparse[term] else 0):
            columns = indices_at(picks[p]["guide"])
            for entry in range(picks[p]["size"]):
                items[count] = item = np.uint32(columns[entry])
                block, lane = item // np.uint32(LANES), np.int64(item % np.uint32(LANES))
                count += np.uint64(open_[block] >> lane & 1)
                open_[block] &= ~(1 << lane)
    reopen(open_, items, int(np.int64(count)))
    return int(np.int64(count))


@inlined
def reopen(open_: Longs, items: Indices, count: int) -> None:
    for at in range(np.uint64(count)):
        item = np.uint32(items[at])
        open_[item // np.uint32(LANES)] |= 1 << np.int64(item % np.uint32(LANES))


@inlined
def bound_each(
    own: Records, dense: int, count: int, size: int, k: int, tried: Tried, ceilings: Floats
) -> np.float32:
    """Bound the first `size` asked items, given the dense picks' bound for each group of blocks.

    Gives the least bound of the first round: about the k-th, but no less than the dense picks
    alone may give far down the catalogue.
    """
    asked, bounds, high = tried.asked, tried.bounds, np.float32(-np.inf)
    for at in range(np.uint64(size)):
        item = np.uint32(asked[at])
        bound = ceilings[item // np.uint32(WIDE)]
        for p in range(dense, count):
            bound += floats_at(own[p]["values"])[item]
        bounds[at], high = bound, max(high, bound)
    low = ceilings[LANES - 1]
    for _ in range(_HALVINGS if size > k and high > low else 0):
        middle, above = (low + high) * np.float32(0.5), np.int32(0)
        for nth in range(size):
            above = np.int32(above + (bounds[np.uint64(nth)] >= middle))
        low, high = (middle, high) if above >= k + k // 8 else (low, middle)
    return np.float32(low)


@inlined
def offer_each(
    own: Records,
    count: int,
    size: int,
    low: np.float32,
    high: np.float32,
    tried: Tried,
    open_: Longs,
    order: Indices,
    places: Indices,
    keys: Longs,
    closed: int,
) -> int:
    """Offer the asked items whose bound is from `low` up to `high`, and close those that get in.

    They follow the `closed` that are listed in `tried`. Gives how many there are in all.
    """
    asked, bounds, hopeful, scores, entered = tried
    chosen, address = np.uint64(0), np.int64(bounds.ctypes.data)
    for block in range((size + LANES - 1) // LANES):
        values, there = load(address, block), (1 << min(LANES, size - block * LANES)) - 1
        between = at_least(values, low) & ~at_least(values, high) & there
        while between:
            hopeful[chosen] = item = asked[block * LANES + first_bit(between)]
            scores[chosen] = 0
            prefetch(places.ctypes.data + 4 * np.int64(item))
            for p in range(count):
                prefetch(own[p]["values"] + 4 * np.int64(item))
            chosen, between = chosen + np.uint64(1), between & (between - 1)
    for p in range(count):
        row, weight, width = floats_at(own[p]["values"]), own[p]["weight"], LANES * own[p]["size"]
        for at in range(chosen):
            within = hopeful[at] < width
            scores[at] += weight * row[hopeful[at] * within] * np.float32(within)
    floor = score_of(keys[0])
    for at in range(chosen):
        block, bit = hopeful[at] // LANES, 1 << np.int64(hopeful[at] % LANES)
        if scores[at] >= floor and scores[at] != 0 and open_[block] & bit:
            place = places[np.uint32(hopeful[at])]
            prefetch(order.ctypes.data + 4 * np.int64(place))
            offer(keys, key_of(scores[at], place))
            floor, entered[closed] = score_of(keys[0]), hopeful[at]
            open_[block] ^= bit
            closed += 1
    return closed


@inlined
def close_listed(tried: Tried, open_: Longs, order: Indices, keys: Longs, closed: int) -> int:
    """As `offer_each` does, for the items that came in another way."""
    for at in range(len(keys)):
        if keys[at] != VACANT:
            tried.entered[closed] = item = order[place_of(keys[at])]
            closed += open_[item // LANES] >> (item % LANES) & 1
            open_[item // LANES] &= ~(1 << (item % LANES))
    return closed
