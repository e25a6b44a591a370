"""b2p forget"""

import logging
import re

from b2p.cli.arguments import ids_given
from b2p.cli.options import Database, ModelFile, Reading, UserIds, UsersFile
from b2p.errors import InputError


def forget(
    model: ModelFile,
    reading: Reading,
    users: UserIds = None,
    listed: UsersFile = None,
    db: Database = None,
) -> None:
    """Erase users from a model file, and from the log with which it is served."""
    from b2p.report.numbers import counted
    from b2p.server import erasure

    if not (ids := ids_given(users, listed, reading)):
        raise InputError("give users' ids, or --users FILE")
    if not all(id_ and not re.search("[\ud800-\udfff]", id_) for id_ in ids):
        raise InputError("a user id is blank, or is not valid text")
    known, log = erasure.forget(model.expanduser(), ids, db)
    places = f"{model} and {log}" if log else model
    unknown = f"; {len(ids) - known:,} of the ids matched nobody" if known < len(ids) else ""
    logging.getLogger("b2p").info("Erased %s from %s%s.", counted(known, "user"), places, unknown)
