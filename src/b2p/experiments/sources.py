"""Tell a server's database from a file of rows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from b2p.errors import InputError
from b2p.store import is_log, open_store

if TYPE_CHECKING:
    from b2p.experiments.recorded.recording import Recording


@contextmanager
def recorded_in(source: object, name: str | None) -> Iterator["Recording | None"]:
    """The experiment of that name, or the last one served. None if the source is no database."""
    parts = source if isinstance(source, list | tuple) else [source]
    logs = [
        os.fspath(p) for p in parts if isinstance(p, str | os.PathLike) and is_log(os.fspath(p))
    ]
    if not logs:
        yield None
    elif len(parts) > 1:
        raise InputError("give one server's database, or else files")
    else:
        with open_store(logs[0], create=False) as store:
            from b2p.experiments.recorded.recording import Recording

            yield Recording.named(store, name)
