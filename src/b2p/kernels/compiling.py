"""How a Python function becomes a kernel."""

import contextlib
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, cached on disk, serial and free of the GIL.

    Threads come from `kernels.threads`, since numba's own are unsafe inside a server's threads.
    There is no fastmath: it breaks infinities, and reordered sums would break exact ties.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(Callable[P, R], compiled)


class _FirstCompilation(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("b2p."):
            self.said = True
            logging.getLogger("b2p").info("Compiling for this machine; later runs will skip this.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A piece of a kernel's inner loop, where a call would cost more than the work."""
    return cast(Callable[P, R], numba.njit(inline="always", error_model="numpy")(function))
