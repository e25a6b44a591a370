"""SIGTERM, as a scheduler sends it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _Stopped(KeyboardInterrupt):
    """Py4J takes any other exception for its own, and is then out of step with the JVM."""


def _stop(*_: object) -> None:
    raise _Stopped


@contextmanager
def unwinding_if_stopped() -> Iterator[None]:
    """The process would otherwise end at once, and leave its drafts and the log's parts on disk."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, _stop)
    try:
        yield
    except _Stopped:
        sys.exit(128 + signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)
