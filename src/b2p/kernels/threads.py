"""Run a kernel over ranges of rows on a pool of threads."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from b2p import progress
from b2p.errors import InputError

R = TypeVar("R")

_worker = threading.local()


def thread_count() -> int:
    """`B2P_THREADS`, or the cores that this process may use (Polars heeds container quotas).

    A thread of a pool gets its share of them.
    """
    if share := getattr(_worker, "share", 0):
        return int(share)
    chosen = os.environ.get("B2P_THREADS")
    if not chosen:
        return pl.thread_pool_size()
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"B2P_THREADS must be a whole number from 1 up, not {chosen!r}")
    return int(chosen)


def over_ranges(work: Callable[[int, int], R], rows: int, size: int, label: str = "") -> list[R]:
    """`work(start, stop)` for each range of `size` rows, with the results in order.

    The ranges do not depend on the number of threads, so neither do the results.
    """
    if rows <= size:
        return [work(0, rows)]
    starts = range(0, rows, size)
    threads = thread_count()
    share = max(threads // len(starts), 1)
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "share", share))
    try:
        results = pool.map(lambda start: work(start, min(start + size, rows)), starts)
        return list(progress.track(results, label, len(starts)))
    finally:
        pool.shutdown(cancel_futures=True)
