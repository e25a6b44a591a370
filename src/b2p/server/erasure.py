"""Erase users from a model file and its log, whether or not a server is running."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from b2p.data.writing import taking_turns
from b2p.recommender import load
from b2p.server.editions import Stamp, hidden_beside, remove_drafts
from b2p.store import beside, open_store, without_password
from b2p.store.locations import is_postgres, sqlite_path


def note_log(model: Path, location: str) -> None:
    """Leave word of where the model's log is, so that `b2p forget` finds it without `--db`."""
    note = hidden_beside(model, "db")
    place = without_password(location) if is_postgres(location) else str(sqlite_path(location))
    with suppress(OSError):  # A folder that cannot be written may still be served from.
        if location == beside(model):
            note.unlink(missing_ok=True)
        else:
            note.write_text(place)


def log_of(model: Path) -> str | None:
    """The log with which the model was last served."""
    with suppress(OSError):
        return hidden_beside(model, "db").read_text()
    return beside(model) if Path(beside(model)).exists() else None


def forget(model: Path, users: Sequence[str], location: str | None) -> tuple[int, str | None]:
    """Gives how many of them were known, and the name of the log, if the model has one."""
    Stamp.of(model)
    if not (location := location or log_of(model)):
        with taking_turns(model):
            recommender = load(model)
            known = recommender.forget(users)
            recommender.save(model)
            remove_drafts(model.resolve())
        if recommender.marks.get("logs"):
            logging.getLogger("b2p.server").warning(
                "%s includes a server's log. To erase them there too, give it with --db.", model
            )
        return known, None
    with open_store(location, create=False) as store:
        from b2p.experiments.recorded.recording import model_files
        from b2p.server.served import ServedModel

        served = ServedModel(model, store)
        before = served.follower.forgotten
        served.catch_up(store.erase(users, served.follower.position))
        known = min(served.follower.forgotten - before, len(users))
        served.purge()
        store.scrub()
        for path in set(model_files(store)) - {model.resolve()}:
            ServedModel(path, store).purge()
        return known, store.name
