"""From events to one record for each pair of a user and an item."""

import numpy as np

from b2p.kernels.arrays import Floats, Indices, Longs, Mask, Records
from b2p.kernels.compiling import inlined, kernel

UNDATED = -(2**62)  # The time of an event that has none: before everything.
_BATCH = 1024

FACTS = np.dtype(
    [
        ("first", np.int64),
        ("last", np.int64),
        ("rated", np.int64),  # when `rating` was given
        ("rating", np.float32),  # NaN if there is none
        ("count", np.float32),
    ]
)
Events = tuple[Indices, Indices, Longs, Floats]  # users, items, times, ratings


@kernel
def group_by_user(events: Events, cursor: Longs, out: Events, start: int, stop: int) -> None:
    """A stable counting sort, for these cursors. User u's events go to `cursor[u + 1]`."""
    users, items, times, ratings = events
    own, targets = np.empty(_BATCH, np.uint64), np.empty(_BATCH, np.uint64)
    for first in range(0, len(users), _BATCH):
        # In short loops with no branches, so that the loads of each wait for memory together.
        count = 0
        for at in range(first, min(first + _BATCH, len(users))):
            own[count] = at
            count += int(np.uint64(users[at] + 1 - start) < np.uint64(stop - start))
        for nth in range(count):
            user = np.uint32(users[own[nth]] + 1)
            targets[nth] = cursor[user]
            cursor[user] += 1
        for nth in range(count):
            event, to = own[nth], targets[nth]
            out[1][to], out[2][to] = items[event], times[event]
            if ratings[event] == ratings[event]:
                out[3][to] = ratings[event]


@kernel
def audiences(users: Indices, items: Indices, times: Longs, since: int, size: int) -> Longs:
    """Each item's distinct users since a time. Events come grouped by user; -1 is anybody."""
    counts, latest = np.zeros(size, np.int64), np.full(size, -1, np.int32)
    for at in range(len(users)):
        if times[at] >= since and (users[at] < 0 or latest[items[at]] != users[at]):
            counts[items[at]] += 1
            latest[items[at]] = users[at]
    return counts


@inlined
def _absorb(facts: Records, at: int, time: int, rating: np.float32) -> None:
    fact = facts[at]
    fact["first"], fact["last"] = min(fact["first"], time), max(fact["last"], time)
    fact["count"] += 1
    # The latest rating holds. At one instant the higher does, so that row order cannot matter,
    # but with no times row order is all there is.
    held = time < fact["rated"] or (time == fact["rated"] != UNDATED and rating < fact["rating"])
    if rating == rating and not held:
        fact["rating"], fact["rated"] = rating, time


@inlined
def _sort(keys: Longs, size: int) -> None:
    """Shell sort: most rows are a few entries long, and it needs no memory."""
    gap = 1
    while gap < size // 9:
        gap = gap * 9 // 4 + 2
    while gap:
        for start in range(gap, size):
            key, at = keys[start], start
            while at >= gap and keys[at - gap] > key:
                keys[at] = keys[at - gap]
                at -= gap
            keys[at] = key
        gap = (gap - 1) * 4 // 9 if gap > 4 else int(gap > 1)


@kernel
def merge(
    old_offsets: Longs,
    old_items: Indices,
    old_facts: Records,
    offsets: Longs,
    items: Indices,
    times: Longs,
    ratings: Floats,
    new_items: Indices,
    facts: Records,
) -> Longs:
    """Add each row of events to the same row of old pairs, and give the new rows' offsets.

    Rows come out sorted by item. The caller makes room, since NumPy asks for huge pages.
    """
    rows = len(offsets) - 1
    new_offsets = np.zeros(rows + 1, np.int64)
    longest = 0
    for row in range(rows):
        longest = max(longest, offsets[row + 1] - offsets[row])
    keys = np.empty(longest, np.int64)
    at = 0
    for row in range(rows):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        for event in range(size):
            keys[event] = (np.int64(items[start + event]) << 32) | event
        _sort(keys, size)
        old, old_stop = old_offsets[row], old_offsets[row + 1]
        for next_ in range(size + 1):
            item = keys[next_] >> 32 if next_ < size else 2**31
            while old < old_stop and old_items[old] <= item:
                new_items[at], facts[at] = old_items[old], old_facts[old]
                at, old = at + 1, old + 1
            if next_ == size:
                break
            event = start + (keys[next_] & 0xFFFFFFFF)
            if at == new_offsets[row] or new_items[at - 1] != item:
                new_items[at], fact = item, facts[at]
                fact["first"] = fact["last"] = times[event]
                fact["rated"], fact["rating"], fact["count"] = UNDATED, np.nan, 0
                at += 1
            _absorb(facts, at - 1, times[event], ratings[event])
        new_offsets[row + 1] = at
    return new_offsets


@kernel
def row_offsets(starts: Longs, stops: Longs, rows: Indices) -> Longs:
    offsets = np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        offsets[at + 1] = offsets[at] + (stops[row] - starts[row] if row >= 0 else 0)
    return offsets


@kernel
def copy_rows(
    starts: Longs,
    items: Indices,
    facts: Records,
    rows: Indices,
    offsets: Longs,
    new_items: Indices,
    new_facts: Records,
) -> None:
    for at, row in enumerate(rows):
        for entry in range(offsets[at + 1] - offsets[at]):
            new_items[offsets[at] + entry] = items[starts[row] + entry]
            new_facts[offsets[at] + entry] = facts[starts[row] + entry]


@kernel
def in_rows(offsets: Longs, items: Indices, other_offsets: Longs, other_items: Indices) -> Mask:
    """Whether each entry is in the same row of the other matrix, whose rows are sorted."""
    found = np.zeros(len(items), np.bool_)
    for row in range(len(offsets) - 1):
        stop = other_offsets[row + 1]
        for entry in range(offsets[row], offsets[row + 1]):
            low, high = other_offsets[row], stop
            while low < high:
                middle = (low + high) // 2
                if other_items[middle] < items[entry]:
                    low = middle + 1
                else:
                    high = middle
            found[entry] = low < stop and other_items[low] == items[entry]
    return found
