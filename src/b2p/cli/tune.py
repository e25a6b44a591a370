"""b2p tune"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.cli.options import AsJson, K, Log, Repeats, Sets, settings_of
from b2p.cli.output import check_output, print_json


@dataclass(frozen=True)
class Searching:
    """Where settings are chosen, and for how long. The names are `b2p.tune`'s keywords."""

    trials: Annotated[
        int | None,
        Option(metavar="N", help="For a model. By default 30, or as many as --budget allows."),
    ] = None
    budget: Annotated[
        str | None, Option(metavar="10m", help="For a model: no trial starts after this long.")
    ] = None
    cutoff: Annotated[
        list[str] | None, Option(metavar="TIME", help="Where the test windows start.")
    ] = None
    windows: Annotated[
        int | None, Option(metavar="N", help="Test windows. By default, the last three.")
    ] = None
    validation_windows: Annotated[
        int | None, Option(metavar="N", help="Just before the test windows. By default, three.")
    ] = None
    k: K = 20
    repeats: Repeats = False
    seed: Annotated[int, Option(metavar="N", help="For the search.")] = 0


def tune(
    log: Log,
    searching: Searching,
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="`b2p models` lists them.")
    ] = None,
    sets: Sets = None,
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            metavar="FILE.json",
            help="For `b2p fit --config`. It is written after every trial, and if it exists "
            "the search goes on from it.",
        ),
    ] = None,
    metric: Annotated[str, Option(metavar="NAME", help="What to improve.")] = "map",
    group: Annotated[
        str, Option(metavar="WHO", help="For whom: all, new, cold, regular or returning.")
    ] = "all",
    as_json: AsJson = False,
) -> None:
    """Search for a model's best settings, on windows before those that evaluate tests."""
    name, fixed = model or b2p.models.DEFAULT, settings_of(sets)
    b2p.models.create(name, fixed)  # A slip is refused before the log is read.
    check_output(output, *log.files)
    tuning = b2p.tune(
        log.read(), name, fixed=fixed, file=output, metric=metric, group=group, **vars(searching)
    )
    if as_json:
        print_json(tuning.to_dict())
    else:
        print(tuning)
    if output:
        logging.getLogger("b2p").info("To use it:  b2p fit EVENTS --config %s -o MODEL", output)
