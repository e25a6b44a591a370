"""NumPy's `bincount` and `take` for 32-bit positions, which it would first copy to 64 bits."""

import numpy as np

from b2p.kernels.arrays import Indices, Longs
from b2p.kernels.compiling import kernel


@kernel
def _count(positions: Indices, counts: Longs) -> None:
    for position in positions:
        counts[position] += 1


def counts_of(positions: Indices, size: int) -> Longs:
    """How often each occurs. A position of -1 counts as the last."""
    counts = np.zeros(size, np.int64)
    _count(positions, counts)
    return counts


@kernel
def _look_up(table: Indices, positions: Indices, out: Indices) -> None:
    for at in range(len(positions)):
        out[at] = table[positions[at]]


def looked_up(table: Indices, positions: Indices) -> Indices:
    """table[positions]"""
    out = np.empty_like(positions)
    _look_up(table, positions, out)
    return out
