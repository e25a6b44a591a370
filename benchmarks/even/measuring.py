"""Cases run in a worker process, which this one watches and replaces if a case passes a cap."""

import gc
import multiprocessing
import resource
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from multiprocessing.connection import Connection
from statistics import median
from typing import NamedTuple

import psutil

from b2p import InputError
from benchmarks.even import cluster, commands, endpoints, library  # noqa: F401 (the cases)
from benchmarks.even.cases import CASES
from benchmarks.even.logs import Log

_REPEAT_SECONDS, _MOST_RUNS = 0.015, 5
_LOOK_SECONDS = 0.02


class Cell(NamedTuple):
    case: str
    shape: str
    size: str


def measured(cells: Sequence[Cell], seconds: float, memory: float) -> Iterator[dict]:
    """A result for each cell. Spark's come last, since its JVM stays."""
    left = sorted(cells, key=lambda cell: CASES[cell.case].prepare.__module__ == cluster.__name__)
    while left:
        for outcome in _watched(left.copy(), seconds, memory):
            yield left.pop(0)._asdict() | outcome


def _watched(cells: Sequence[Cell], seconds: float, memory: float) -> Iterator[dict]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(cells, theirs))
    worker.start()
    theirs.close()
    family, listed = [psutil.Process(worker.pid)], 0.0
    try:
        for _ in cells:
            deadline, before, peak = time.monotonic() + seconds, 0, 0
            while True:
                message = ours.recv() if ours.poll(_LOOK_SECONDS) else None
                if (now := time.monotonic()) > listed + 0.2:
                    family[1:], listed = family[0].children(recursive=True), now
                peak = max(peak, held := sum(_each(family, lambda one: one.memory_info().rss)))
                if isinstance(message, dict):
                    yield message | {"peak_bytes": peak, "added_bytes": peak - before}
                    break
                if message:  # The inputs are ready, and the timing starts.
                    deadline, before, peak = now + seconds, held, held
                if now > deadline or peak > memory:
                    yield {"error": f"over {seconds:g} s" if now > deadline else "over the memory"}
                    return
        worker.join(30)
    except EOFError:
        yield {"error": "the worker died"}
    finally:
        with suppress(psutil.NoSuchProcess):
            family += family[0].children(recursive=True)
        list(_each(family, psutil.Process.kill))
        worker.join()


def _each(processes: Sequence[psutil.Process], read: Callable) -> Iterator:
    for process in processes:
        with suppress(psutil.NoSuchProcess, OSError):
            yield read(process)


def _work(cells: Sequence[Cell], parent: Connection) -> None:
    warm = set()
    for (shape, size), own in groupby(cells, lambda cell: cell[1:]):
        with Log(shape, size) as log:
            for name, _, _ in own:
                try:
                    call = (case := CASES[name]).prepare(log)
                    if not (case.once or name in warm):  # Imports, and kernels read from disk.
                        warm.add(name)
                        call()
                    parent.send("ready")
                    cost = _timed(call, 1 if case.once else _MOST_RUNS)
                    parent.send(cost | {"history": log.history})
                except InputError as error:
                    parent.send({"refused": str(error)})
                except Exception:
                    parent.send({"error": traceback.format_exc(limit=-3)})
        gc.collect()


def _timed(call: Callable[[], object], most: int) -> dict:
    """The median run of a quick call, or the only one of a slow call."""
    walls, cpus, children = [], [], _children()
    while len(walls) < most and sum(cpus) < _REPEAT_SECONDS:
        cpu, wall = _cpu(children), time.perf_counter()
        call()
        walls.append(time.perf_counter() - wall)
        cpus.append(_cpu(_children() if most == 1 else children) - cpu)  # It may have started some.
    return {"seconds": median(walls), "cpu_seconds": median(cpus)}


def _children() -> list[psutil.Process]:
    return psutil.Process().children(recursive=True)


def _cpu(children: Sequence[psutil.Process]) -> float:
    """Of this process, of its children such as a server, and of those that have ended."""

    def exact(child: psutil.Process) -> float:
        # Linux's id of that process's CPU clock. psutil's own figure moves in steps of 10 ms.
        times = child.cpu_times()
        return time.clock_gettime(~child.pid << 3 | 2) + times.children_user + times.children_system

    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + ended.ru_utime + ended.ru_stime + sum(_each(children, exact))
