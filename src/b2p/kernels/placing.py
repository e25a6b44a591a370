"""From rows of user, item and rank, in any order, to a row of items for each user."""

import numpy as np

from b2p.kernels.arrays import Indices, Longs
from b2p.kernels.compiling import inlined, kernel

Lookup = tuple[Longs, int, Indices]  # numbers, the lowest in the table, and the table


@inlined
def _look_up(numbers: Longs, low: int, table: Indices, at: int) -> int:
    place = np.uint64(numbers[at] - low)  # Below the table wraps around to above it.
    return table[place] if place < np.uint64(len(table)) else -1


@kernel
def place_ranks(
    users: Lookup, items: Lookup, ranks: Longs, unknown: int, lists: Indices, lengths: Indices
) -> bool:
    """Put each item at its rank, and count each user's rows. False if a rank is below 1.

    Rows of other users are skipped, and an item that is not in its table becomes `unknown`.
    """
    for at in range(len(ranks)):
        user = _look_up(users[0], users[1], users[2], at)
        if user >= 0:
            if ranks[at] < 1:
                return False
            lengths[user] += 1
            if ranks[at] <= lists.shape[1]:
                item = _look_up(items[0], items[1], items[2], at)
                lists[user, ranks[at] - 1] = item if item >= 0 else unknown
    return True


@kernel
def well_formed(lists: Indices, lengths: Indices, unknown: int) -> bool:
    """Whether every list is filled from its start as far as its length, with no item twice."""
    listed_by = np.full(unknown + 1, -1, np.int32)
    for user in range(len(lists)):
        for at in range(min(lengths[user], lists.shape[1])):
            item = lists[user, at]
            if item < 0 or (listed_by[item] == user and item != unknown):
                return False
            listed_by[item] = user
    return True
