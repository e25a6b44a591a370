"""From the words of a command line to models, ids and logs."""

import os
from pathlib import Path

import b2p
from b2p.cli.options import Reading, settings_of
from b2p.errors import InputError


def models_named(
    names: list[str] | None, shared: dict[str, object]
) -> "dict[str, b2p.models.Model]":
    """The default model if none is named. A `--set` goes to each model that has that setting."""
    models, unused = {}, dict(shared)
    for label in names or [b2p.models.DEFAULT]:
        name, *own = label.split(":")
        keys = b2p.models.create(name).settings()
        fitting = {key: value for key, value in shared.items() if key.split(".")[0] in keys}
        models[label] = b2p.models.create(name, fitting | settings_of(own))
        unused = {key: value for key, value in unused.items() if key not in fitting}
    if unused:
        b2p.models.create(next(iter(models.values())).name, unused)  # It says what there is.
    return models


def ids_given(users: list[str] | None, file: str | None, reading: Reading) -> list[str]:
    """Each once, as text."""
    from b2p.data.ids import id_text
    from b2p.data.reading import read_ids

    given = [*(users or ()), *(read_ids(file, "user", **reading.options) if file else ())]
    return [*dict.fromkeys(map(id_text, given))]


def log_for_model(source: str) -> str:
    """The log with which a model was served. Any other source stays as it is."""
    from b2p.recommender.container import is_container
    from b2p.server.erasure import log_of

    # A look into a pipe would use it up, and pathlib raises on a name that is too long.
    if not (os.path.isfile(source) and is_container(Path(source))):  # noqa: PTH113
        return source
    if (log := log_of(Path(source))) is None:
        raise InputError(f"{source} has not been served here; give the server's database")
    return log
