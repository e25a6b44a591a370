"""--spark"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from b2p.cli.options import Log
from b2p.cli.stopping import unwinding_if_stopped
from b2p.errors import InputError


@contextmanager
def cluster(master: str, log: Log | None = None) -> Iterator[Any]:
    """`b2p.spark`, with a session that lasts for the block."""
    import b2p.spark as spark
    from b2p.spark.sessions import running
    from b2p.store import is_log

    if log and any(map(is_log, log.events)):
        raise InputError("--spark reads files, and not a server's log")
    with unwinding_if_stopped(), running(master):
        yield spark
