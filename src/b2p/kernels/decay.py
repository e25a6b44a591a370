"""Counts that fade, and when each item began."""

import numpy as np

from b2p.kernels.arrays import Doubles, Indices, Longs, Records
from b2p.kernels.compiling import kernel
from b2p.kernels.lanes import prefetch
from b2p.kernels.pairs import UNDATED

_GONE = 160  # halvings after which nothing is left of a float32
_AHEAD, _BATCH = 24, 4096
SHARES, _RUN = 64, 16


@kernel
def add_decayed(
    offsets: Longs,
    items: Indices,
    facts: Records,
    groups: Indices,
    clock: int,
    half_lives: Doubles,
    sign: int,
    totals: Doubles,
    start: int,
    stop: int,
) -> None:
    """totals[item, group, h] += sign · 2^(−age / half_lives[h]), by each entry's latest event.

    Only for a range of the `SHARES` into which runs of items are dealt, one range to a thread.
    """
    own, rows = np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64)
    row = 0
    for first in range(offsets[0], offsets[-1], _BATCH):
        count = 0
        for entry in range(first, min(first + _BATCH, offsets[-1])):
            while entry >= offsets[row + 1]:
                row += 1
            own[count], rows[count] = entry, row
            share = items[entry] // _RUN % SHARES
            count += (start <= share) & (share < stop)
        for at in range(count):
            soon = min(at + _AHEAD, count - 1)
            cell = totals.strides[0] * items[own[soon]] + totals.strides[1] * groups[rows[soon]]
            prefetch(totals.ctypes.data + cell)
            prefetch(totals.ctypes.data + cell + totals.strides[1] - 1)
            entry, group = own[at], np.uint32(groups[rows[at]])
            age, weight = np.float64(clock - facts[entry]["last"]), 0.0
            for h in range(len(half_lives) - 1, -1, -1):
                if age >= _GONE * half_lives[h]:
                    weight = 0.0
                    continue
                if weight > 0 and 4 * half_lives[h] == half_lives[h + 1]:
                    weight *= weight  # Two squarings take a tenth of the time of exp2.
                    weight *= weight
                else:
                    weight = np.exp2(-age / half_lives[h])
                totals[np.uint32(items[entry]), group, h] += sign * weight


@kernel
def over_groups(totals: Doubles, out: Doubles) -> None:
    """out[h, item] += Σ_group totals[item, group, h]"""
    for item in range(len(totals)):
        for h in range(totals.shape[2]):
            for group in range(totals.shape[1]):
                out[h, item] += totals[item, group, h]


@kernel
def note_earliest(items: Indices, facts: Records, times: Longs) -> None:
    """Lower each item's time to that of its first dated event."""
    for entry in range(len(items)):
        item, time = np.uint32(items[entry]), facts[entry]["first"]
        times[item] = min(times[item], time if time > UNDATED else times[item])
