"""Rank the items of a query's sparse entries one by one, where a block would hold about one.

In a wide catalogue the time goes to waiting for memory. So each item first gets a bound that needs
no dense row, and those that leave hope are scored in two rounds, whose loads do not wait for each
other: about the best k, and then all that could still beat those.
"""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Floats, Indices, Longs, Mask, Records
from b2p.kernels.compiling import inlined
from b2p.kernels.lanes import LANES, floats_at, indices_at, prefetch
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
    items, values = np.empty((3, size + k), np.int32), np.empty((2, size), np.float32)
    return Tried(items[0, :size], values[0], items[1], values[1], items[2])


@inlined
def list_entries(picks: Records, spans: Longs, sparse: Mask, q: int, items: Indices) -> int:
    """Put the column of each of query q's sparse entries in `items`, and give how many."""
    count = 0
    for term in range(len(sparse)):
        for p in range(spans[term, q], spans[term, q + 1] if sparse[term] else 0):
            columns = indices_at(picks[p]["guide"])
            for entry in range(picks[p]["size"]):
                items[np.uint64(count + entry)] = columns[entry]
            count += picks[p]["size"]
    return count


@inlined
def _about_kth(bounds: Floats, size: int, k: int, low: np.float32, high: np.float32) -> np.float32:
    """A value that k or a few more of the bounds reach."""
    for _ in range(_HALVINGS if size > k else 0):
        middle, above = (low + high) * np.float32(0.5), np.int32(0)
        for at in range(size):
            above = np.int32(above + (bounds[np.uint64(at)] >= middle))
        low, high = (middle, high) if above >= k + k // 4 else (low, middle)
    return low


@inlined
def offer_each(
    own: Records,
    dense: int,
    count: int,
    size: int,
    tried: Tried,
    ceilings: Floats,
    open_: Longs,
    order: Indices,
    places: Indices,
    keys: Longs,
) -> None:
    """Offer the first `size` asked items, given the dense picks' bound for each group of blocks."""
    asked, bounds, hopeful, scores, entered = tried
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for at in range(np.uint64(size)):
        item = np.uint32(asked[at])
        bound = ceilings[item // np.uint32(WIDE)]
        for p in range(dense, count):
            bound += floats_at(own[p]["values"])[item]
        bounds[at], low, high = bound, min(low, bound), max(high, bound)
    floor, closed = score_of(keys[0]), 0
    for at in range(len(keys)):  # An item may be asked twice, or be listed already.
        if keys[at] != VACANT:
            entered[closed] = listed = order[place_of(keys[at])]
            open_[listed // LANES] ^= 1 << (listed % LANES)
            closed += 1
    low, high = _about_kth(bounds, size, len(keys), max(low, floor), high), np.float32(np.inf)
    for _ in range(2):
        chosen = np.uint64(0)
        for at in range(np.uint64(size)):
            hopeful[chosen] = asked[at]
            chosen += np.uint64((bounds[at] >= low) & (bounds[at] < high))
        for at in range(chosen):
            scores[at] = 0
            prefetch(places.ctypes.data + 4 * np.int64(hopeful[at]))
        for p in range(dense):
            start = own[p]["values"]
            for at in range(chosen if own[p]["size"] > WIDE else np.uint64(0)):
                prefetch(start + 4 * np.int64(hopeful[at]))
        for p in range(count):
            row, weight = floats_at(own[p]["values"]), own[p]["weight"]
            width = np.uint32(LANES * own[p]["size"])
            for at in range(chosen):
                item = np.uint32(hopeful[at])
                within = item < width
                scores[at] += weight * row[item * within] * np.float32(within)
        for at in range(chosen):
            item, score = np.uint32(hopeful[at]), scores[at]
            block, bit = item // np.uint32(LANES), 1 << np.int64(item % np.uint32(LANES))
            if score >= floor and score != 0 and open_[block] & bit:
                offer(keys, key_of(score, places[item]))
                floor, entered[closed] = score_of(keys[0]), item
                open_[block] ^= bit
                closed += 1
        if floor >= low:
            break
        low, high = floor, low
    for at in range(closed):
        open_[entered[at] // LANES] |= 1 << (entered[at] % LANES)
