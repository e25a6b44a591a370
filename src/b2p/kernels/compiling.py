"""How a Python function becomes a kernel."""

import contextlib
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event

from b2p import progress

P = ParamSpec("P")
R = TypeVar("R")

_KEPT = "Compiling for this machine, which can take half a minute; later runs will skip this."
_LOST = "Compiling, which can take half a minute; set NUMBA_CACHE_DIR to a folder to do it once."


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, cached on disk, serial and free of the GIL.

    Threads come from `kernels.threads`, since numba's own are unsafe inside a server's threads.
    There is no fastmath: it breaks infinities, and reordered sums would break exact ties.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(Callable[P, R], compiled)


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that kernels are being compiled, and on a terminal shows which.

    Numba compiles under one lock, so its events nest and never interleave.
    """

    def __init__(self) -> None:
        self._said, self._depth, self._shown = False, 0, contextlib.ExitStack()

    def on_start(self, started: event.Event) -> None:
        self._depth += 1
        compiled = started.data["dispatcher"]
        if self._depth > 1 or not str(compiled.__module__).startswith("b2p."):
            return
        if not self._said:
            self._said = True
            logging.getLogger("b2p.compiling").info(_KEPT if compiled.stats.cache_path else _LOST)
        self._shown.enter_context(progress.held_up(f"Compiling {compiled.__name__}"))

    def on_end(self, ended: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            self._shown.close()


event.register("numba:compile", _Announcer())


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A piece of a kernel's inner loop, where a call would cost more than the work."""
    return cast(Callable[P, R], numba.njit(inline="always", error_model="numpy")(function))
