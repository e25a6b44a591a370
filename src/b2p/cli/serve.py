"""b2p serve"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from b2p.cli.options import Database, ModelFile
from b2p.errors import InputError

if TYPE_CHECKING:
    from b2p.experiments.survey import Questionnaire

# Typer has no option whose value may be left out, so `--survey [FILE]` is a flag and an argument.
Survey = Annotated[
    bool,
    Option("--survey", help="Run a user study at /survey. A questionnaire's TOML file may follow."),
]
SurveyFile = Annotated[Path | None, Argument(metavar="QUESTIONNAIRE", hidden=True)]


def serve(
    model: ModelFile,
    port: Annotated[int, Option(metavar="N", help="0 takes any that is free.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs API keys.")
    ] = "127.0.0.1",
    db: Database = None,
    workers: Annotated[int, Option(metavar="N", help="Processes; each holds the model.")] = 1,
    refit: Annotated[
        str, Option(metavar="24h|never", help="Refit, and replace MODEL, when it is this old.")
    ] = "24h",
    origins: Annotated[
        list[str] | None,
        Option("--allow-origin", metavar="URL", help="Let this site's pages call the API."),
    ] = None,
    experiment: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Run this A/B test or bandit.")
    ] = None,
    survey: Survey = False,
    questionnaire: SurveyFile = None,
) -> None:
    """Serve a model over HTTP: events in, lists out.

    The console is at /, and the API's documentation at /docs. API keys are read from
    B2P_READ_KEYS, B2P_WRITE_KEYS and B2P_ADMIN_KEYS.
    """
    from b2p.data.durations import SECOND, parse_duration
    from b2p.experiments import Experiment
    from b2p.server import workers as running
    from b2p.server.settings import Settings, keys_in
    from b2p.store import beside

    model, asked = _to_serve(model, survey, questionnaire)
    settings = Settings(
        model.expanduser(),
        db or beside(model),
        host,
        port,
        workers,
        None if refit.lower() == "never" else parse_duration(refit, "--refit") / SECOND,
        tuple(origin.lower().removesuffix("/") for origin in origins or ()),
        keys_in(os.environ),
        survey=asked,
        experiment=Experiment.read(experiment.expanduser()) if experiment else None,
    )
    running.serve(settings)


def _to_serve(model: Path, survey: bool, file: Path | None) -> "tuple[Path, Questionnaire | None]":
    """The model and the questionnaire of `b2p serve`, whichever came first."""
    from b2p.recommender.container import is_container

    if not survey:
        if file:
            raise InputError(f"one model is served; if {file} is a questionnaire, add --survey")
        return model, None
    from b2p.experiments.survey import Questionnaire

    if file and is_container(file.expanduser()):
        model, file = file, model
    return model, Questionnaire.read(file)
