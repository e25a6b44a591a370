"""Refit a model on all that it and the log know. The server runs this as a process of its own."""

import sys
from pathlib import Path

from filelock import FileLock, Timeout

from b2p.data.writing import taking_turns
from b2p.errors import InputError
from b2p.server import editions
from b2p.server.following import Follower
from b2p.server.processes import step_aside
from b2p.server.served import ServedModel
from b2p.store import open_store
from b2p.store.store import Store

REFITTED = "refitted"  # the mark that holds the log's position at the last refit


def refit(path: Path, store: Store) -> None:
    served = ServedModel(path, store)
    edition, fresh = served.edition, Follower(served.follower.marked().refit(), store)
    del served
    fresh.recommender.marks[REFITTED] = fresh.position
    with taking_turns(path):
        fresh.catch_up()  # so that nobody who was erased meanwhile is written back
        if not editions.replace(path, fresh.marked(), edition, None):
            raise InputError(f"{path} was replaced meanwhile, and the newer file stands")


def main() -> None:
    """The model is the argument."""
    path = Path(sys.argv[1])
    try:
        with (
            FileLock(editions.hidden_beside(path, "refit"), timeout=0),
            open_store(step_aside(), create=False) as store,
        ):
            refit(path, store)
    except Timeout:
        sys.exit("another process is refitting this file")
    except (InputError, OSError, MemoryError) as error:
        sys.exit(str(error) or "out of memory")


if __name__ == "__main__":
    main()
