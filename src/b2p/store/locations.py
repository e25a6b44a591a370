"""Where a log is: a path or `sqlite:///` URL, or a `postgresql://` URL."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from b2p.errors import InputError, needs_extra

if TYPE_CHECKING:
    from b2p.store.store import Store

_SQLITE = b"SQLite format 3\0"
_POSTGRES = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)


def beside(model: Path) -> str:
    """The default log of a model file."""
    return str(model.expanduser().absolute()) + ".sqlite"


def is_postgres(location: str) -> bool:
    return _POSTGRES.match(location) is not None


def sqlite_path(location: str) -> Path:
    return Path(location.removeprefix("sqlite:///")).expanduser().absolute()


def is_log(source: str) -> bool:
    """Whether a source of events is a database, as opposed to a table in a file."""
    if is_postgres(source) or source.startswith("sqlite:///"):
        return True
    try:
        if not (path := sqlite_path(source)).is_file():  # A look into a pipe would use it up.
            return False
        with path.open("rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
    except (OSError, RuntimeError, ValueError):
        return False


def lone_log(source: object) -> str | None:
    """The database that an analysis is given as its source; None for files and frames."""
    parts = source if isinstance(source, list | tuple) else [source]
    names = [os.fspath(part) for part in parts if isinstance(part, str | os.PathLike)]
    if (log := next(filter(is_log, names), None)) and len(parts) > 1:
        raise InputError("a server's log is analysed by itself, with no other source")
    return log


def without_password(location: str) -> str:
    location = re.sub(r"(://[^:/]*):.*@", r"\1@", location)
    return re.sub(r"(?<=[?&])\w*password=[^&]*&?", "", location).rstrip("?&")


def open_store(location: str, *, create: bool = True) -> "Store":
    """Connect, and bring the schema up to date. Without `create`, there must be a log already."""
    needs_extra("the server's log", "server", "sqlalchemy", *["psycopg"] * is_postgres(location))
    from b2p.store.store import Store

    return Store(location, create)
