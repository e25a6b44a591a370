"""How many items EASE solves for exactly, and how much it keeps of the rest."""

import math
from typing import NamedTuple

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.room import check_room
from b2p.errors import InputError
from b2p.kernels.lanes import LANES
from b2p.memory import GB, memory_limit
from b2p.ranking.tables import padded

_HEAD_LINKS, _TAIL_LINKS = 1024, 64  # More cost ranking time, and hardly change a list.
_LINK_BYTES, _WORKING_BYTES = 8, 40
_OVERHEAD = 2  # links' worth for each item: its row's offset, and the link that keeps it in reach


class Links(NamedTuple):
    """The most entries in a row of a sparse B."""

    head: int
    tail: int


class Head(NamedTuple):
    items: int  # the leading items that are solved for
    targets: int  # these and, if there is room for their columns, the items with no events
    links: Links | None = None  # None if B is dense
    notes: tuple[str, ...] = ()


def leading_items(data: Dataset, budget_gb: float, exact: int | None, copies: int) -> Head:
    """A fit holds `copies` dense matrices at once, in at most half of the memory that there is.

    With no number of `exact` items, B is never sparse.
    """
    room = memory_limit() / 2 / copies
    budget, items = min(budget_gb * GB, room), len(data.catalogue)
    used = int(np.flatnonzero(data.state.interactions).max(initial=0)) + 1
    if used <= (fits := _side(budget)):
        return Head(used, min(items, fits**2 // used))
    if exact is None:
        note = f"EASE covers only the leading {fits:,} of {used:,} items (memory_gb, sparse)."
        return Head(fits, fits, notes=(note,))
    size = min(padded(exact), padded(used), _side(room))
    least = _OVERHEAD * items + used  # links
    check_room(f"EASE on {items:,} items", 2 * _WORKING_BYTES * least, "fit on fewer items")
    if budget_gb * GB < _LINK_BYTES * least:
        needed = 1.05 * _LINK_BYTES * least / GB
        raise InputError(f"EASE on {items:,} items needs a memory_gb of at least {needed:.2g}")
    most = int(min(budget_gb * GB / _LINK_BYTES, memory_limit() / 2 / _WORKING_BYTES))
    links = _links(most - _OVERHEAD * items, min(size, used), used)
    note = (
        f"Dense weights for {used:,} items would take {4 * used**2 / GB:.2g} GB, over the "
        f"{budget / GB:.2g} GB allowed (memory_gb), so EASE keeps only the strongest."
    )
    if size < used:
        note += f" It solves for the leading {size:,} exactly, and approximates the others."
    return Head(size, size, links, (note,))


def _side(budget: float) -> int:
    return max(math.isqrt(int(budget) // 4) // LANES, 1) * LANES


def _links(spare: int, head: int, items: int) -> Links:
    tail = min(max(spare // items // 2, 1), _TAIL_LINKS)
    return Links(min((spare - (items - head) * tail) // head, _HEAD_LINKS), tail)
