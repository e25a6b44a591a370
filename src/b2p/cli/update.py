"""b2p update"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import b2p
from b2p.cli.options import ItemsFile, ModelFile, Reading
from b2p.cli.output import check_output
from b2p.errors import InputError


def update(
    model: ModelFile,
    reading: Reading,
    events: Annotated[
        list[str] | None, Argument(metavar="EVENTS...", help="The new events, as for `b2p fit`.")
    ] = None,
    items: ItemsFile = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="MODEL", help="By default, the model's own file."),
    ] = None,
) -> None:
    """Add new events and items to a model, without a refit."""
    from b2p.data.writing import taking_turns

    if not events and items is None:
        raise InputError("give new events, --items, or both")
    check_output(output, *events or (), *items or ())
    with taking_turns(output or model):
        recommender = b2p.load(model)
        recommender.update(events or None, items, **reading.options)
        recommender.save(output or model)
    logging.getLogger("b2p").info("Wrote %s: %r.", output or model, recommender)
