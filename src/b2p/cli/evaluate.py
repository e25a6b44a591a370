"""b2p evaluate"""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import b2p
from b2p.cli.arguments import models_named
from b2p.cli.cluster import cluster
from b2p.cli.options import (
    AsJson,
    K,
    Log,
    PerUser,
    RelevantRating,
    Repeats,
    Report,
    Sets,
    Spark,
    settings_of,
)
from b2p.cli.output import check_outputs, present
from b2p.errors import InputError

if TYPE_CHECKING:
    from b2p.data.splits import Scheme


@dataclass(frozen=True)
class Splitting:
    """How to divide the log."""

    split: Annotated[str, Option(metavar="BY", help="time, rating, user or item.")] = "time"
    cutoff: Annotated[
        list[str] | None, Option(metavar="TIME", help="Test the window that starts here.")
    ] = None
    windows: Annotated[
        int | None, Option(metavar="N", help="Windows in a row. By default, the last three.")
    ] = None
    folds: Annotated[int | None, Option(metavar="N", help="Of a random split.")] = None
    test_share: Annotated[
        float | None, Option(metavar="0.2", help="The part tested, in place of folds.")
    ] = None
    hold_out: Annotated[
        float | None, Option(metavar="N", help="By user: this many items, or this fraction.")
    ] = None
    latest: Annotated[bool, Option("--latest", help="By user: hold out the last items.")] = False
    seed: Annotated[int, Option(metavar="N", help="For random splits and decoys.")] = 0

    def scheme(self) -> "Scheme":
        from b2p.data.splits import scheme_named

        if self.folds is not None and self.test_share is not None:
            raise InputError("set --folds or --test-share, not both")
        given = {
            key: value
            for key, value in vars(self).items()
            if key not in ("split", "seed") and value is not None and value is not False
        }
        return scheme_named(
            self.split, **given, **({} if self.split == "time" else {"seed": self.seed})
        )


def evaluate(
    log: Log,
    splitting: Splitting,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Repeat it to compare several; ease:l2=100 gives one its own settings. "
            "By default, the default model and a few others.",
        ),
    ] = None,
    sets: Sets = None,
    lists: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Another system's lists, made at --cutoff, to judge as well."),
    ] = None,
    baseline: Annotated[str, Option(metavar="NAME", help="What to compare with.")] = "trending",
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="Such as map, ndcg:rating, auc or rmse.")
    ] = None,
    k: K = 20,
    repeats: Repeats = False,
    relevant_rating: RelevantRating = None,
    decoys: Annotated[
        int | None, Option(metavar="N", help="Rank the test items among only this many others.")
    ] = None,
    decoys_by: Annotated[str | None, Option(metavar="HOW", help="uniform or popularity.")] = None,
    report: Report = None,
    per_user: PerUser = None,
    as_json: AsJson = False,
    spark: Spark = None,
) -> None:
    """Say whether a model beats trending now, for new, cold and regular users."""
    from b2p.data.writing import write_table
    from b2p.evaluation import Decoys
    from b2p.evaluation.diversity import DIVERSITIES
    from b2p.evaluation.measures import USUAL, parse_metrics

    # Everything that can be refused is, before the log is read.
    check_outputs(report, per_user, *log.files, *(lists or ()))
    if decoys_by and decoys is None:
        raise InputError("--decoys-by needs --decoys")
    options: dict[str, Any] = {
        "models": models_named(model, settings_of(sets)) if model or sets else None,
        "split": splitting.scheme(),
        "metrics": list(parse_metrics(metric or USUAL)),
        "decoys": None
        if decoys is None
        else Decoys(decoys, decoys_by or "uniform", splitting.seed),
        "lists": _labelled(lists) if lists else None,
    }
    labels = [*(options["models"] or ()), *(options["lists"] or ())]
    own_settings = ":" in baseline and baseline not in labels
    options["baseline"] = models_named([baseline], {})[baseline] if own_settings else baseline
    with nullcontext() if spark is None else cluster(spark, log) as on_spark:
        result = b2p.evaluate(
            on_spark.read(log.events, **log.arguments) if on_spark else log.read(),
            k=k,
            repeats=repeats,
            relevant_rating=relevant_rating,
            details=report is not None,
            diversities=DIVERSITIES,
            **options,
        )
    present(result, as_json, report)
    if per_user:
        write_table(result.per_user(), per_user)


def _labelled(files: list[str]) -> dict[str, str]:
    by_name = {Path(file).name: file for file in files}
    return by_name if len(by_name) == len(files) else {file: file for file in files}
