"""b2p fit"""

import logging
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.cli.options import Log, Sets, settings_of
from b2p.cli.output import check_output
from b2p.errors import InputError


def fit(
    log: Log,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="`b2p models` lists them.")
    ] = None,
    sets: Sets = None,
    config: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="The model, settings and horizon that `b2p tune` wrote."),
    ] = None,
) -> None:
    """Train a model on an event log and save it."""
    from b2p.data.writing import taking_turns

    settings = settings_of(sets)
    if config:
        from b2p.evaluation.tuning import Config

        tuned = Config.read(config)
        if model and model.lower() != tuned.model:
            raise InputError(f"{config} holds settings for {tuned.model}, not for {model}")
        model, settings = tuned.model, tuned.settings | settings
        min_rating = tuned.min_rating if log.min_rating is None else log.min_rating
        log = replace(log, horizon=log.horizon or tuned.horizon, min_rating=min_rating)
    chosen = b2p.models.create(model or b2p.models.DEFAULT, settings)
    check_output(output, *log.events, log.items, config)
    data, marks = log.read_marked()
    recommender = b2p.fit(data, chosen)
    recommender.marks |= marks
    # A server may be about to rewrite the file that is there.
    with taking_turns(output) if output.exists() else nullcontext():
        recommender.save(output)
    logging.getLogger("b2p").info("Fitted %s on %s; wrote %s.", chosen.name, data.size, output)
