"""Threads for the short steps of an iterative fit, where starting a pool would outlast the work."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from b2p.kernels.threads import thread_count

R = TypeVar("R")


def shared_out(work: Callable[[int], R], parts: int) -> list[R]:
    """`work(part)` for each part, with the results in order.

    The caller takes parts too, and never waits for a helper that has not begun.
    """
    waiting, results = iter(range(parts)), dict[int, R]()

    def take() -> None:
        try:
            for part in waiting:
                results[part] = work(part)
        finally:
            deque(waiting, 0)  # After a failure, nobody starts another.

    others = thread_count() - 1
    helpers = [_helpers(others, os.getpid()).submit(take) for _ in range(min(others, parts - 1))]
    try:
        take()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[part] for part in range(parts)]


@cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Kept by process, since threads do not survive a fork."""
    return ThreadPoolExecutor(count)
