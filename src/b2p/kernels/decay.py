"""Counts that fade."""

import numpy as np

from b2p.kernels.arrays import Doubles, Indices, Longs, Records
from b2p.kernels.compiling import kernel

_GONE = -160  # halvings after which nothing is left of a float32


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
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            age = np.float64(clock - facts[entry]["last"])
            for h in range(len(half_lives)):
                halvings = -age / half_lives[h]
                if halvings > _GONE:
                    totals[items[entry], groups[row], h] += sign * np.exp2(halvings)
