"""Numbers that all workers on a machine share. Each writes only its own row, so none locks."""

import time
from bisect import bisect_left
from collections.abc import Sequence
from multiprocessing.sharedctypes import RawArray
from typing import Any

import numpy as np

from b2p.kernels.arrays import Longs

STATUSES = (200, 202, 400, 401, 403, 404, 405, 408, 409, 413, 415, 422, 500, 503)
BOUNDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)  # seconds
COUNTS = {
    "events": "Events committed",
    "duplicate_events": "Events whose event_id the log already had",
    "lists": "Lists made",
    "swaps": "Times that a worker took up a new model file",
    "refits": "Refits that finished",
    "failed_refits": "Refits that failed",
}

_OPERATIONS = 64  # room for so many
_STATUS_AT = {status: at for at, status in enumerate(STATUSES)}
_COUNT_AT = {name: at for at, name in enumerate(COUNTS)}
_BLOCK = len(STATUSES) + len(BOUNDS) + 2  # an operation's statuses, buckets, and nanoseconds
_ROW = len(COUNTS) + _OPERATIONS * _BLOCK
_NANOSECONDS = [round(bound * 1e9) for bound in BOUNDS]


def shared_memory(workers: int) -> Any:
    memory = RawArray("q", 1 + workers * (1 + _ROW))
    memory[0] = time.time_ns()
    return memory


class Board:
    def __init__(self, memory: Any, worker: int) -> None:
        cells = memoryview(memory).cast("B").cast("q")
        workers = (len(cells) - 1) // (1 + _ROW)
        self.started, self._worker = cells[0] / 1e9, worker
        self._positions, rows = cells[1 : 1 + workers], cells[1 + workers :]
        self._all = np.frombuffer(rows, np.int64).reshape(workers, _ROW)
        self._own = rows[worker * _ROW : (worker + 1) * _ROW]

    @property
    def acknowledged(self) -> int:
        """The last position of which any worker has told a client."""
        return max(self._positions)

    def acknowledge(self, position: int) -> None:
        self._positions[self._worker] = max(self._positions[self._worker], position)

    def count(self, name: str, amount: int = 1) -> None:
        self._own[_COUNT_AT[name]] += amount

    def answered(self, operation: int, status: int, nanoseconds: int) -> None:
        own, at = self._own, len(COUNTS) + operation * _BLOCK
        own[at + _STATUS_AT[status]] += 1
        own[at + len(STATUSES) + bisect_left(_NANOSECONDS, nanoseconds)] += 1
        own[at + _BLOCK - 1] += nanoseconds

    def counts(self) -> dict[str, int]:
        return dict(zip(COUNTS, self._all[:, : len(COUNTS)].sum(0).tolist(), strict=True))

    def traffic(self, names: Sequence[str]) -> dict[str, tuple[Longs, Longs, float]]:
        """Each operation's answers by status, its answers by `BOUNDS`, and their total seconds."""
        blocks = self._all[:, len(COUNTS) :].sum(0).reshape(_OPERATIONS, _BLOCK)
        return {
            name: (block[: len(STATUSES)], block[len(STATUSES) : -1], block[-1] / 1e9)
            for name, block in zip(names, blocks, strict=False)
        }
