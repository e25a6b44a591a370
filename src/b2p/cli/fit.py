"""b2p fit"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.cli.cluster import cluster
from b2p.cli.options import Log, Sets, Spark, settings_of
from b2p.cli.output import check_output
from b2p.cli.stopping import unwinding_if_stopped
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
    on_disk: Annotated[
        bool | None,
        Option(
            "--on-disk/--in-memory",
            help="Read the log in chunks, kept beside the output. By default, if it is large.",
        ),
    ] = None,
    spark: Spark = None,
) -> None:
    """Train a model on an event log and save it."""
    from b2p.recommender.fitting import fitted_by
    from b2p.recommender.in_parts import fit_on_disk, save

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
    check_output(output, *log.files, config)
    if spark is not None:
        if on_disk is not None:
            raise InputError("--spark goes with neither --on-disk nor --in-memory")
        with cluster(spark, log) as on_spark:
            data = on_spark.read(log.events, **log.arguments)
            on_spark.fit(data, chosen).save(output)
            size = data.size
    elif _by_parts(log, on_disk):
        with unwinding_if_stopped():
            size = fit_on_disk(log.events, output, chosen, **log.arguments)
    else:
        whole, marks = log.read_marked()
        fitted, size = fitted_by(lambda: chosen.fit(whole), whole, chosen), whole.size
        save(output, fitted._replace(marks=marks))
    logging.getLogger("b2p").info("Fitted %s on %s; wrote %s.", chosen.name, size, output)


def _by_parts(log: Log, asked: bool | None) -> bool:
    from b2p.recommender.in_parts import outgrows_memory
    from b2p.store import is_log

    if any(map(is_log, log.events)):
        if asked:
            raise InputError("--on-disk reads files, and not a server's log")
        return False
    return outgrows_memory(log.events, **log.reading.options) if asked is None else asked
