"""Many readers or one writer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class ReadWriteLock:
    """`with lock:` reads, and `with lock.writing():` writes. Neither may be nested.

    A waiting writer holds back new readers, so that steady reading cannot starve it.
    """

    def __init__(self) -> None:
        self._door = threading.Lock()
        self._quiet = threading.Condition(threading.Lock())
        self._readers = 0

    def __enter__(self) -> None:
        with self._door, self._quiet:
            self._readers += 1

    def __exit__(self, *_: object) -> None:
        with self._quiet:
            self._readers -= 1
            self._quiet.notify()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._door:
            with self._quiet:
                self._quiet.wait_for(lambda: not self._readers)
            yield
