"""Tell a server's database from a file of rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from b2p.store import lone_log, open_store

if TYPE_CHECKING:
    from b2p.experiments.recorded.recording import Recording


@contextmanager
def recorded_in(source: object, name: str | None) -> Iterator["Recording | None"]:
    """The experiment of that name, or the last one served. None if the source is no database."""
    if (log := lone_log(source)) is None:
        yield None
    else:
        with open_store(log, create=False) as store:
            from b2p.experiments.recorded.recording import Recording

            yield Recording.named(store, name)
