"""Progress on standard error: only on a terminal, and only once the work proves long."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 0.7
_screen = threading.Lock()  # One bar at a time: the outermost job has it.


@contextmanager
def waiting(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show `label` while the block runs. It gets a function to call after each of `total` steps."""
    if not (label and sys.stderr and sys.stderr.isatty() and _screen.acquire(blocking=False)):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=total)
    timer = threading.Timer(QUIET_SECONDS, bar.start)
    timer.start()
    try:
        yield lambda: bar.advance(task)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
        _screen.release()


def track(steps: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield `steps`, showing how many of `total` are done. No label, no bar."""
    with waiting(label, total) as advance:
        for step in steps:
            yield step
            advance()
