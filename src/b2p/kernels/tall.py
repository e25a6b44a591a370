"""Algebra on matrices with a row per user or item and few columns: on threads, and in place."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import threadpool_limits

from b2p.kernels.arrays import Doubles, Floats, Longs
from b2p.kernels.crew import shared_out

_ROWS = 2**10  # for a thread at a time, so that they stay in cache
_MOST_SUMMANDS = 64
_WORK = 2**13  # entries for a thread at a time


def serial_blas() -> AbstractContextManager[object]:
    """BLAS's own threads would spin while they wait, on cores that the pool needs."""
    limited: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limited


def gram(tall: Floats) -> Doubles:
    """tallᵀ tall"""
    size = max(_ROWS, len(tall) // _MOST_SUMMANDS + 1)

    def summand(part: int) -> Floats:
        rows = tall[part * size : (part + 1) * size]
        return rows.T @ rows

    total = np.zeros((tall.shape[1], tall.shape[1]))
    for square in shared_out(summand, -(-len(tall) // size)):
        total += square
    return total


def transform(tall: Floats, square: Doubles) -> None:
    """tall ← tall @ square"""
    right = np.ascontiguousarray(square, np.float32)

    def turn(part: int) -> None:
        rows = tall[part * _ROWS : (part + 1) * _ROWS]
        rows[:] = rows @ right

    shared_out(turn, -(-len(tall) // _ROWS))


def even_edges(offsets: Longs, parts: int) -> list[int]:
    """Where to cut a sparse matrix's rows into parts with about as many entries."""
    inner = offsets.searchsorted(np.arange(1, parts) * int(offsets[-1]) // parts)
    return [0, *inner.tolist(), len(offsets) - 1]


def over_rows(work: Callable[[int, int], None], offsets: Longs) -> None:
    """`work(start, stop)` on threads, for a sparse matrix whose rows differ widely in length."""
    parts = min(int(offsets[-1]) // _WORK + 1, 256)
    edges = even_edges(offsets, parts)
    shared_out(lambda part: work(edges[part], edges[part + 1]), parts)
