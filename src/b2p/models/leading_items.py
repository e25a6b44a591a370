"""How many items a dense item × item matrix may cover."""

import math
from typing import NamedTuple

import numpy as np

from b2p.data.dataset import Dataset
from b2p.kernels.lanes import LANES
from b2p.memory import GB, memory_limit

# Time grows with the cube of the items, so a catalogue that is cut anyway sheds its thin tail too.
ENOUGH = 0.98


class Head(NamedTuple):
    items: int  # the leading items that are fitted
    targets: int  # these and, if there is room for their columns, the items with no events
    notes: tuple[str, ...] = ()


def leading_items(data: Dataset, budget_gb: float, copies: int) -> Head:
    """A fit holds `copies` such matrices at once, in at most half of the memory that there is."""
    budget = min(budget_gb * GB, memory_limit() / 2 / copies)
    fits = max(math.isqrt(int(budget) // 4) // LANES, 1) * LANES
    covered = np.cumsum(np.bincount(data.interest.items, minlength=1))
    if len(covered) <= fits:
        return Head(len(covered), min(len(data.catalogue), fits**2 // len(covered)))
    size = min(fits, (int(covered.searchsorted(ENOUGH * covered[-1])) // LANES + 1) * LANES)
    note = (
        f"Weights for all {len(covered):,} items would take {4 * len(covered) ** 2 / GB:.2g} GB, "
        f"over the {budget / GB:.2g} GB allowed (memory_gb), so EASE covers the leading {size:,}, "
        f"which hold {covered[size - 1] / covered[-1]:.1%} of the interactions. The others can "
        "still be listed by popularity and genre."
    )
    return Head(size, size, (note,))
