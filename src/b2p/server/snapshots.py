"""One copy of a model file in memory, for all the workers to map.

They cannot map the file itself: `cp` writes in place, which would change their lists or crash
them. So the supervisor copies it into memory that has no name, and hands out the descriptor. No
disk holds that copy, and the kernel frees it with its last user, however that one ends.
"""

import os
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import BinaryIO

from b2p.errors import InputError
from b2p.recommender import Recommender, load
from b2p.server.editions import Stamp


class Snapshots:
    """The supervisor's end. It keeps the latest of each file."""

    def __init__(self) -> None:
        self._kept: dict[Path, tuple[Stamp, BinaryIO]] = {}
        self._lock = threading.Lock()

    def lend(self, worker: Connection) -> None:
        """Answer one worker for as long as it lives."""
        with worker, suppress(EOFError, OSError):
            while True:
                path = worker.recv()
                with self._lock:
                    snapshot = self._of(path)
                    worker.send(snapshot is not None)
                    if snapshot is not None:
                        send_handle(worker, snapshot.fileno(), 0)

    def _of(self, path: Path) -> BinaryIO | None:
        if not hasattr(os, "memfd_create"):  # Only Linux has it.
            return None
        with suppress(InputError, OSError):
            stamp = Stamp.of(path)
            if path in self._kept and self._kept[path][0] != stamp:
                self._kept.pop(path)[1].close()
            if path not in self._kept:
                self._kept[path] = stamp, _copied(path)
            return self._kept[path][1]
        return None


class Borrower:
    """A worker's end."""

    def __init__(self, supervisor: Connection) -> None:
        self._supervisor, self._lock = supervisor, threading.Lock()

    def load(self, path: Path) -> Recommender:
        """With no snapshot to be had it reads the file, which also says what is wrong with one."""
        with self._lock:
            descriptor = self._borrowed(path)
        if descriptor is None:
            return load(path)
        try:
            return load(_Alias(descriptor, path), mapped=True)
        finally:
            os.close(descriptor)

    def _borrowed(self, path: Path) -> int | None:
        with suppress(EOFError, OSError):
            self._supervisor.send(path)
            if self._supervisor.recv():
                return recv_handle(self._supervisor)
        return None


@dataclass(frozen=True)
class _Alias:
    """It opens as the snapshot, and is named in messages as the file."""

    descriptor: int
    path: Path

    def __fspath__(self) -> str:
        return f"/proc/self/fd/{self.descriptor}"

    def __str__(self) -> str:
        return str(self.path)


def _copied(path: Path) -> BinaryIO:
    """A copy that was torn by a writer fails its checksums when it is loaded."""
    snapshot = os.fdopen(os.memfd_create("b2p-model"), "wb")
    try:
        with path.open("rb") as file:
            shutil.copyfileobj(file, snapshot)
        snapshot.flush()
    except OSError:
        snapshot.close()
        raise
    return snapshot
