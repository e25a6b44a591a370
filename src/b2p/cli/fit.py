"""b2p fit"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.cli.options import Log, Sets, settings_of
from b2p.cli.output import check_output


def fit(
    log: Log,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="`b2p models` lists them.")
    ] = None,
    sets: Sets = None,
) -> None:
    """Train a model on an event log and save it."""
    chosen = b2p.models.create(model or b2p.models.DEFAULT, settings_of(sets))
    check_output(output, *log.events, log.items)
    data = log.read()
    b2p.fit(data, chosen).save(output)
    logging.getLogger("b2p").info("Fitted %s on %s; wrote %s.", chosen.name, data.size, output)
