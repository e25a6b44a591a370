"""b2p fit"""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.cli.cluster import cluster
from b2p.cli.options import Log, Sets, Spark, settings_of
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
    from b2p.data.writing import taking_turns
    from b2p.recommender.in_parts import fit_on_disk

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
        with _unwinding_if_stopped():
            size = fit_on_disk(log.events, output, chosen, **log.arguments)
    else:
        whole, marks = log.read_marked()
        recommender, size = b2p.fit(whole, chosen), whole.size
        recommender.marks |= marks
        # A server may be about to rewrite the file that is there.
        with taking_turns(output) if output.exists() else nullcontext():
            recommender.save(output)
    logging.getLogger("b2p").info("Fitted %s on %s; wrote %s.", chosen.name, size, output)


@contextmanager
def _unwinding_if_stopped() -> Iterator[None]:
    """A scheduler's SIGTERM would otherwise leave the log's parts on disk."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _by_parts(log: Log, asked: bool | None) -> bool:
    from b2p.recommender.in_parts import outgrows_memory
    from b2p.store import is_log

    if any(map(is_log, log.events)):
        if asked:
            raise InputError("--on-disk reads files, and not a server's log")
        return False
    return outgrows_memory(log.events, **log.reading.options) if asked is None else asked
