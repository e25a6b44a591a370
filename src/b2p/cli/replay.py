"""b2p replay"""

from typing import Annotated

from typer import Option

import b2p
from b2p.cli.arguments import models_named
from b2p.cli.options import (
    AsJson,
    K,
    Log,
    PerUser,
    RelevantRating,
    Repeats,
    Report,
    Sets,
    settings_of,
)
from b2p.cli.output import check_outputs, present


def replay(
    log: Log,
    model: Annotated[
        str | None, Option(metavar="NAME", help="By default, the default model.")
    ] = None,
    sets: Sets = None,
    refit: Annotated[
        list[str] | None,
        Option(
            metavar="EVERY",
            help="A time such as 6h, a number of steps, or never. Repeat it to compare several. "
            "By default, every step and never.",
        ),
    ] = None,
    cutoff: Annotated[
        str | None, Option(metavar="TIME", help="The first step's start. By default, near the end.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", help="Each is one --horizon long. By default, up to 12.")
    ] = None,
    k: K = 20,
    repeats: Repeats = False,
    relevant_rating: RelevantRating = None,
    report: Report = None,
    per_user: PerUser = None,
    as_json: AsJson = False,
) -> None:
    """Step through a log, recommending and updating, and say what fresher data gains."""
    from b2p.data.writing import write_table
    from b2p.evaluation.replay.schedules import REFITS

    check_outputs(report, per_user, *log.files)
    (chosen,) = models_named([model] if model else None, settings_of(sets)).values()
    result = b2p.replay(
        log.read(),
        chosen,
        refit=refit or REFITS,
        cutoff=cutoff,
        steps=steps,
        k=k,
        repeats=repeats,
        relevant_rating=relevant_rating,
    )
    present(result, as_json, report)
    if per_user:
        write_table(result.per_user(), per_user)
