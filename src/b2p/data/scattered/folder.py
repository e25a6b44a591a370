"""Parts that wait their turn in a folder on disk."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from b2p.data.parts import Lazy, Parts
from b2p.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


class OnDisk(Lazy[T]):
    """The folder must be this process's own, since what is in it is unpickled."""

    def __init__(self, makers: Sequence[Callable[[], T]], folder: Path) -> None:
        super().__init__(makers)
        self._folder = folder

    def map(self, work: Callable[[T], R]) -> Parts[R]:
        return OnDisk(self._then(work), self._folder)

    def exchange(self, send: Callable[[T], Iterable[tuple[int, R]]], count: int) -> Parts[list[R]]:
        return self._stored(self.stream(send), count)

    def kept(self) -> Parts[T]:
        numbered = ((at, make()) for at, make in enumerate(self._makers))
        return self._stored(numbered, self.count).map(lambda values: values[0])

    def _stored(self, values: Iterable[tuple[int, R]], count: int) -> Parts[list[R]]:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        for to, value in values:
            try:
                with (folder / str(to)).open("ab") as file:
                    pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
            except OSError as error:
                raise InputError(
                    f"cannot keep the log's parts in {self._folder.parent}: {error.strerror}"
                ) from error
            del value  # before the next is made
        return OnDisk([partial(_read, folder / str(at)) for at in range(count)], self._folder)


def _read(path: Path) -> list[Any]:
    values = []
    if path.exists():
        with path.open("rb") as file:
            while file.peek(1):
                values.append(pickle.load(file))
    return values
