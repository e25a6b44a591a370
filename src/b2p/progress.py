"""Progress bars on standard error: only on a terminal, and only once the work proves long."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

QUIET_SECONDS = 0.5
_screen = threading.Lock()  # One bar at a time: the outermost long job has it.


def track(steps: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield `steps`, showing how many of `total` are done. No label, no bar."""
    if not (label and sys.stderr and sys.stderr.isatty() and _screen.acquire(blocking=False)):
        yield from steps
        return
    with ExitStack() as stack:
        stack.callback(_screen.release)
        began = time.monotonic()
        bar = None
        for done, step in enumerate(steps):
            if bar is None and time.monotonic() - began > QUIET_SECONDS:
                bar = stack.enter_context(_bar(label, total))
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
            yield step


@contextmanager
def _bar(label: str, total: int) -> Iterator["Progress"]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task(escape(label), total=total)
        yield bar
