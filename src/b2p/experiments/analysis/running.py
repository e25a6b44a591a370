"""`analyze`: from a source and settings to a verdict."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from b2p.data.dataset import Instant
from b2p.data.durations import DAY, Duration, parse_duration
from b2p.data.reading import ReadOptions, Source, parse_instant
from b2p.errors import InputError, needs_extra
from b2p.experiments.analysis.files import Period, read_users
from b2p.experiments.analysis.logs import read_logs
from b2p.experiments.analysis.result import Analysis
from b2p.experiments.definition import Experiment
from b2p.experiments.design import Design, Looks, check_between
from b2p.experiments.goals import Goal


def analyze(
    source: Source,
    metric: str | Sequence[str] | None = None,
    *,
    experiment: Experiment | str | os.PathLike[str] | None = None,
    events: Source | None = None,
    variant_col: str | None = None,
    history_col: str | None = None,
    probability_col: str | None = None,
    control: str | None = None,
    shares: Mapping[str, float] | None = None,
    guardrails: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    start: Instant | None = None,
    burn_in: Duration | None = None,
    window: Duration | None = None,
    days: float | None = None,
    looks: Looks | None = None,
    alpha: float | None = None,
    planned_users: int | None = None,
    cap: float | None = None,
    drop_crossovers: bool = False,
    **options: Unpack[ReadOptions],
) -> Analysis:
    """Compare each treatment with the control.

    Args:
        source: Files or a frame with a row for each user, or with `events`, for each list shown.
        metric: A column, or `a/b` for a ratio; add `:lower` if lower is better. The first decides.
        experiment: A definition, which gives whatever is not given here.
        events: An event log to attribute to the lists.
        history_col: History lengths at assignment.
        probability_col: The chance that each user had of their variant, where a bandit chose.
        shares: The planned split; equal by default.
        guardrails: Metrics that a winner may not harm, or with `:2%`, must keep within that.
        covariates: Columns of behaviour before assignment, to reduce variance.
        window: With `events`, how long after a list an event is credited to it.
        days: How many the data covers, if it has no times.
        looks: "daily" judges by always-valid figures, and is the default if the data has times.
        planned_users: The size at which always-valid intervals are tightest, from `plan`.
        cap: Cut users' values off at this quantile.
        drop_crossovers: Leave out users who are in two variants, rather than refuse.
    """
    needs_extra("analysing an experiment", "experiments", "statsmodels")
    if experiment is not None and not isinstance(experiment, Experiment):
        experiment = Experiment.read(experiment)
    given: dict[str, Any] = {
        "metrics": [*map(Goal.parse, _listed(metric))] or None,
        "guardrails": None if guardrails is None else [*map(Goal.parse, _listed(guardrails))],
        "control": None if control is None else str(control),
        "shares": shares,
        "alpha": alpha,
        "looks": looks,
        "planned_users": planned_users,
        "cap": cap,
    }
    design = _design(experiment, {key: value for key, value in given.items() if value is not None})
    period = (
        Period(experiment.start, experiment.burn_in, experiment.end) if experiment else Period()
    )
    if start is not None:
        period = period._replace(start=parse_instant(start, options.get("date_order")))
    if burn_in is not None:
        period = period._replace(
            burn_in=0 if burn_in == "0" else parse_duration(burn_in, "--burn-in")
        )
    roles = {"variant": variant_col, "time": options.get("time_col"), "history": history_col}
    # Unasked, a column called `probability` may be anything, such as a model's score.
    if probability_col or (experiment and experiment.bandit):
        roles["probability"] = probability_col or "probability"
    if events is None:
        before = _listed(covariates)
        sample = read_users(source, design, roles, before, period, drop_crossovers, options)
    elif covariates:
        raise InputError("with --events, the covariates come from the log, so take out --covariate")
    else:
        reach = parse_duration(window, "--window") if window else experiment and experiment.window
        sample = read_logs(
            source, events, design, roles, period, reach or DAY, drop_crossovers, options
        )
    if days is not None:
        check_between(days, "--days", 0, 1e6)
        sample = replace(sample, days=days)
    return Analysis(sample, design)


def _design(experiment: Experiment | None, given: dict[str, Any]) -> Design:
    if experiment is None:
        return Design(**{"metrics": ()} | given)
    if "metrics" in given and "guardrails" not in given:
        main = given["metrics"][0].name
        given["guardrails"] = [goal for goal in experiment.design.guardrails if goal.name != main]
    return replace(experiment.design, **given)


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
