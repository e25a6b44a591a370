"""Algebra on matrices with a row per user or item and few columns: on threads, and in place."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import threadpool_limits

from b2p.kernels.arrays import Doubles, Floats, Longs
from b2p.kernels.threads import over_ranges

_ROWS = 2**13  # for a thread at a time
_CACHED_ROWS = 2**10
_WORK = 2**15  # entries for a thread at a time


def serial_blas() -> AbstractContextManager[object]:
    """BLAS's own threads would spin while they wait, on cores that the pool needs."""
    limited: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limited


def gram(tall: Floats) -> Doubles:
    """tallᵀ tall"""

    def part(start: int, stop: int) -> Floats:
        return tall[start:stop].T @ tall[start:stop]

    total = np.zeros((tall.shape[1], tall.shape[1]))
    for summand in over_ranges(part, len(tall), max(_ROWS, 32 * tall.shape[1])):
        total += summand
    return total


def transform(tall: Floats, square: Doubles) -> None:
    """tall ← tall @ square"""
    right = np.ascontiguousarray(square, np.float32)

    def part(start: int, stop: int) -> None:
        for first in range(start, stop, _CACHED_ROWS):
            rows = tall[first : min(first + _CACHED_ROWS, stop)]
            rows[:] = rows @ right

    over_ranges(part, len(tall), _ROWS)


def even_edges(offsets: Longs, parts: int) -> list[int]:
    """Where to cut a sparse matrix's rows into parts with about as many entries."""
    inner = offsets.searchsorted(np.arange(1, parts) * int(offsets[-1]) // parts)
    return [0, *inner.tolist(), len(offsets) - 1]


def over_rows(work: Callable[[int, int], None], offsets: Longs) -> None:
    """`work(start, stop)` on threads, for a sparse matrix whose rows differ widely in length."""
    parts = min(int(offsets[-1]) // _WORK + 1, 256)
    edges = even_edges(offsets, parts)
    over_ranges(lambda part, _: work(edges[part], edges[part + 1]), parts, 1)
