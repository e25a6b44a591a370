"""`analyze`: from a source and settings to a verdict."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

from b2p.data.dataset import Instant
from b2p.data.durations import Duration, parse_duration
from b2p.data.reading import ReadOptions, Source, parse_instant
from b2p.errors import InputError, needs_extra
from b2p.experiments.analysis.files import Period, read_users
from b2p.experiments.analysis.logs import read_logs
from b2p.experiments.analysis.result import Analysis
from b2p.experiments.analysis.wording import span
from b2p.experiments.definition import Experiment, parse_burn_in
from b2p.experiments.design import Design, Looks, check_between
from b2p.experiments.goals import Goal
from b2p.experiments.sources import recorded_in


def analyze(
    source: Source,
    metric: str | Sequence[str] | None = None,
    *,
    experiment: Experiment | str | os.PathLike[str] | None = None,
    name: str | None = None,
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
        source: A server's database. Or files or a frame, with a row for each user or, with
            `events`, for each list shown.
        metric: A column, or `a/b` for a ratio; add `:lower` if lower is better. The first decides.
        experiment: A definition, which gives whatever is not given here.
        name: Which of a database's experiments; by default, the last one served.
        events: An event log to attribute to the lists.
        history_col: History lengths at assignment.
        probability_col: The chance that each user had of their variant, where a bandit chose.
        shares: The planned split; equal by default.
        guardrails: Metrics that a winner may not harm, or with `:2%`, must keep within that.
        covariates: Columns of behaviour before assignment, to reduce variance.
        window: How long after a list an event is credited to it.
        days: How many the data covers, if it has no times.
        looks: "daily" judges by always-valid figures, and is the default if the data has times.
        planned_users: The size at which always-valid intervals are tightest, from `plan`.
        cap: Cut users' values off at this quantile.
        drop_crossovers: Leave out users who are in two variants, rather than refuse.
    """
    needs_extra("analysing an experiment", "experiments", "statsmodels")
    experiment = Experiment.of(experiment)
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
    given = {key: value for key, value in given.items() if value is not None}
    timing: dict[str, Any] = {}
    if start is not None:
        timing["start"] = parse_instant(start, options.get("date_order"))
    if burn_in is not None:
        timing["burn_in"] = parse_burn_in(burn_in, "--burn-in")
    if window is not None:
        timing["window"] = parse_duration(window, "--window")
    roles = {"variant": variant_col, "time": options.get("time_col"), "history": history_col}
    # Unasked, a column called `probability` may be anything, such as a model's score.
    if probability_col or (experiment and experiment.bandit):
        roles["probability"] = probability_col or "probability"

    with recorded_in(source, name or (experiment.name if experiment else None)) as recording:
        if covariates and (recording or events is not None):
            raise InputError("covariates come from the log of events, so take out --covariate")
        if recording:
            from b2p.experiments.recorded.outcomes import sample_of

            if events is not None:
                raise InputError("the database has its own events, so take out --events")
            recording = recording.judged_by(experiment, **timing)
            design = _design(recording.experiment, given)
            sample = sample_of(recording, design)
        else:
            design = _design(experiment, given)
            own = [getattr(experiment, part) for part in Period._fields] if experiment else []
            period = Period(*own)._replace(**timing)
            if events is None:
                before = _listed(covariates)
                sample = read_users(source, design, roles, before, period, drop_crossovers, options)
            else:
                sample = read_logs(source, events, design, roles, period, drop_crossovers, options)
    if days is not None:
        check_between(days, "--days", 0, 1e6)
        notes = [*sample.notes]
        if sample.days is not None:
            notes.append(
                f"The data is taken to cover {span(days)}; its times span {span(sample.days)}."
            )
        sample = replace(sample, days=days, notes=notes)
    return Analysis(sample, design)


def _design(experiment: Experiment | None, given: dict[str, Any]) -> Design:
    if experiment is None:
        return Design(given.pop("metrics", ()), **given)
    if "metrics" in given and "guardrails" not in given:
        main = given["metrics"][0].name
        given["guardrails"] = [goal for goal in experiment.design.guardrails if goal.name != main]
    return replace(experiment.design, **given)


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())
