"""Progress on standard error: only on a terminal, and only once the work proves long."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

QUIET_SECONDS = 0.7
_screen = threading.Lock()  # One bar at a time: the outermost job has it.
_bars: "list[Progress]" = []  # that one, while it runs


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
    _bars.append(bar)
    try:
        yield lambda: bar.advance(task)
    finally:
        _bars.clear()
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
        _screen.release()


@contextmanager
def held_up(label: str) -> Iterator[None]:
    """`waiting`, for what may stall any job. If that job has a bar, `label` goes under it."""
    bar = next(iter(_bars), None)
    if bar is None:
        with waiting(label):
            yield
        return
    task = bar.add_task(label, total=None)
    try:
        yield
    finally:
        bar.remove_task(task)


def track(steps: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield `steps`, showing how many of `total` are done. No label, no bar."""
    with waiting(label, total) as advance:
        for step in steps:
            yield step
            advance()
