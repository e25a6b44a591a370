"""Take rows from histories of which some have been replaced.

Row r is row `slots[r]` of the overlay. A slot of 0 means the base's row r if r < `based`, and
otherwise an empty one.
"""

import numpy as np

from b2p.kernels.arrays import Indices, Longs, Records
from b2p.kernels.compiling import kernel


@kernel
def overlaid_offsets(
    rows: Indices, slots: Indices, based: int, base: Longs, overlay: Longs
) -> Longs:
    offsets = np.zeros(len(rows) + 1, np.int64)
    for at, row in enumerate(rows):
        offsets[at + 1] = offsets[at]
        if row >= 0 and slots[row]:
            offsets[at + 1] += overlay[slots[row] + 1] - overlay[slots[row]]
        elif 0 <= row < based:
            offsets[at + 1] += base[row + 1] - base[row]
    return offsets


@kernel
def copy_overlaid(
    rows: Indices,
    slots: Indices,
    base: Longs,
    base_items: Indices,
    base_facts: Records,
    overlay: Longs,
    overlay_items: Indices,
    overlay_facts: Records,
    offsets: Longs,
    items: Indices,
    facts: Records,
) -> None:
    for at, row in enumerate(rows):
        if offsets[at] == offsets[at + 1]:
            continue
        if slots[row]:
            shift = overlay[slots[row]] - offsets[at]
            for to in range(offsets[at], offsets[at + 1]):
                items[to], facts[to] = overlay_items[to + shift], overlay_facts[to + shift]
        else:
            shift = base[row] - offsets[at]
            for to in range(offsets[at], offsets[at + 1]):
                items[to], facts[to] = base_items[to + shift], base_facts[to + shift]
