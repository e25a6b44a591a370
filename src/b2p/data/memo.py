"""Keep what is computed from an object for as long as the object stays as it is."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")


class Memo:
    """Call it with a key and a computation. Threads that ask for one key compute it once."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = threading.RLock()
        self.seconds = 0.0  # spent computing

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        try:
            return cast(T, self._values[key])
        except KeyError:
            pass
        with self._lock:
            if key not in self._values:
                before, began = self.seconds, time.perf_counter()
                self._values[key] = compute()
                self.seconds = before + time.perf_counter() - began  # Inner calls count once.
            return cast(T, self._values[key])

    def latest(self, key: Hashable, version: object, compute: Callable[[], T]) -> T:
        """As a call, but of the versions under one key only the latest is kept."""
        with self._lock:
            if (kept := self._values.get(key)) is None or kept[0] != version:
                kept = self._values[key] = version, compute()
            return cast(T, kept[1])

    def __getstate__(self) -> dict[str, Any]:
        return {"_values": self._values, "seconds": 0.0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def without(self, key: Hashable) -> "Memo":
        memo = Memo()
        memo._values = {name: value for name, value in self._values.items() if name != key}
        return memo

    def drop(self, key: Hashable) -> None:
        self._values.pop(key, None)

    def clear(self) -> None:
        self._values.clear()
