"""b2p forget"""

import logging
import re
from typing import Annotated

from typer import Argument, Option

from b2p.cli.options import Database, ModelFile, Reading
from b2p.errors import InputError


def forget(
    model: ModelFile,
    reading: Reading,
    users: Annotated[list[str] | None, Argument(metavar="USER...", help="Their ids.")] = None,
    listed: Annotated[
        str | None, Option("--users", metavar="FILE", help="A column of ids.")
    ] = None,
    db: Database = None,
) -> None:
    """Erase users from a model file, and from the log with which it is served."""
    from b2p.data.ids import id_text
    from b2p.data.reading import read_ids
    from b2p.server import erasure

    given = [*(users or ()), *(read_ids(listed, "user", **reading.options) if listed else ())]
    if not (ids := [*dict.fromkeys(map(id_text, given))]):
        raise InputError("give users' ids, or --users FILE")
    if not all(id_ and not re.search("[\ud800-\udfff]", id_) for id_ in ids):
        raise InputError("a user id is blank, or is not valid text")
    known, log = erasure.forget(model.expanduser(), ids, db)
    places = f"{model} and {log}" if log else model
    unknown = f"; {len(ids) - known:,} of the ids matched nobody" if known < len(ids) else ""
    noun = "user" if known == 1 else "users"
    logging.getLogger("b2p").info("Erased %s %s from %s%s.", f"{known:,}", noun, places, unknown)
