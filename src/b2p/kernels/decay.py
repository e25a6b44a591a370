"""Counts that fade."""

import numpy as np

from b2p.kernels.arrays import Doubles, Indices, Longs, Records
from b2p.kernels.compiling import kernel
from b2p.kernels.lanes import prefetch

_GONE = 160  # halvings after which nothing is left of a float32
_AHEAD = 24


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
) -> None:
    """totals[item, group, h] += sign · 2^(−age / half_lives[h]), by each entry's latest event."""
    cell, last = totals.strides[0], offsets[-1] - 1
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            soon = totals.ctypes.data + cell * items[min(entry + _AHEAD, last)]
            prefetch(soon + totals.strides[1] * groups[row])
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
                totals[np.uint32(items[entry]), np.uint32(groups[row]), h] += sign * weight


@kernel
def over_groups(totals: Doubles, out: Doubles) -> None:
    """out[h, item] += Σ_group totals[item, group, h]"""
    for item in range(len(totals)):
        for h in range(totals.shape[2]):
            for group in range(totals.shape[1]):
                out[h, item] += totals[item, group, h]
