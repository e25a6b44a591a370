"""`plan`: the shortest run of whole weeks that has the power."""

import math
import os
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import pairwise

from b2p.data.dataset import Dataset
from b2p.data.durations import DAY, Duration, format_duration
from b2p.errors import InputError, check_whole
from b2p.experiments.analysis.verdict import FEWEST_USERS
from b2p.experiments.definition import Experiment, parse_burn_in
from b2p.experiments.design import MOST_VARIANTS, Design, Looks, check_between
from b2p.experiments.goals import Goal
from b2p.experiments.planning.power import Rule, Spread
from b2p.experiments.planning.rehearsal import METRICS, WEEK, Rehearsal, Stretch
from b2p.experiments.planning.result import Length, Plan
from b2p.recommender.fitting import check_dataset
from b2p.report.numbers import percent

_WEEKS = (1, 2, 3, 4, 6, 8, 13, 26, 52)


def plan(
    data: Dataset,
    effect: float,
    metric: str | None = None,
    *,
    experiment: Experiment | str | os.PathLike[str] | None = None,
    baseline: float | None = None,
    variants: int | None = None,
    traffic: float | None = None,
    power: float = 0.8,
    alpha: float | None = None,
    looks: Looks | None = None,
    burn_in: Duration | None = None,
) -> Plan:
    """The users and weeks that it takes to find a relative `effect`, such as 0.05.

    Args:
        metric: converted (the default), returned, events or rating.
        experiment: A definition, which gives whatever is not given here.
        baseline: A conversion rate to plan for, where the log cannot show it, as for clicks.
        variants: How many, with equal shares.
        traffic: The part of the log's users who will be in the experiment.
    """
    check_dataset(data, "plan")
    experiment = Experiment.of(experiment)
    design = experiment.design if experiment else Design([Goal("converted")])
    design = replace(
        design, alpha=design.alpha if alpha is None else alpha, looks=looks or design.looks
    )
    metric = metric or ("the conversion" if baseline and not experiment else design.metrics[0].name)
    traffic = (experiment.draw.traffic if experiment else 1) if traffic is None else traffic
    _check(effect, metric, baseline, traffic, power)
    rule = _rule(design, variants)
    log = Rehearsal(data, experiment.window if experiment else DAY, design.cap)
    fewest = math.ceil(FEWEST_USERS / min(rule.control, rule.treatment))

    def stretch(weeks: int) -> Stretch:
        if baseline is None:
            return log.stretch(metric, weeks * WEEK)
        return Stretch(
            log.users(weeks * WEEK), Spread(baseline, baseline * (1 - baseline), True), 0
        )

    @cache
    def length(weeks: int) -> Length:
        everyone, spread, saved = stretch(weeks)
        if spread.conversion and spread.mean * (1 + effect) >= 1:
            raise InputError(
                f"{metric} is at {spread.mean:.1%}, so it cannot rise by {percent(effect)}; "
                "choose another --metric"
            )
        users = round(everyone * traffic)
        return Length(
            weeks,
            users,
            max(spread.users(rule, effect, power), fewest),
            max(spread.users(replace(rule, daily=False), effect, power), fewest),
            spread.power(rule, effect, users) * (users >= fewest),
            spread.detectable(rule, users, power, effect),
            spread.mean,
            math.sqrt(spread.variance),
            saved,
            weeks * WEEK > log.length + DAY / 10,
        )

    enough = _shortest(length)
    longest = max(2 * enough.weeks, 4) if enough else 52
    shown = {weeks for weeks in _WEEKS if weeks <= longest} | {enough.weeks if enough else 52}
    lengths = [length(weeks) for weeks in sorted(shown)]
    skipped = experiment.burn_in if experiment else 0
    if burn_in is not None:
        skipped = parse_burn_in(burn_in, "--burn-in")
    notes = _notes(log, enough or lengths[-1], lengths[-1], baseline is None)
    conversion = stretch(1).spread.conversion
    return Plan(metric, conversion, effect, power, rule, skipped / DAY, lengths, enough, notes)


def _shortest(length: Callable[[int], Length]) -> Length | None:
    """Each length is a pass over the log, so this tries those that are shown, and then bisects."""

    def suffices(weeks: int) -> bool:
        return length(weeks).users >= length(weeks).needed

    for short, weeks in pairwise((0, *_WEEKS)):
        if suffices(weeks):
            return length(bisect_left(range(weeks), True, lo=short + 1, key=suffices))
    return None


def _check(
    effect: float, metric: str, baseline: float | None, traffic: float, power: float
) -> None:
    if not (-1 < effect <= 10 and abs(effect) >= 1e-6):
        raise InputError(f"--effect is a relative change such as 5% or 0.05, not {effect:g}")
    check_between(power, "--power", 0.1, 1)
    if not 0 < traffic <= 1:
        raise InputError(f"--traffic must be above 0 and at most 1, not {traffic:g}")
    if baseline is not None:
        check_between(baseline, "--baseline", 0, 1)
    elif metric not in METRICS:
        raise InputError(
            f"a log with no lists cannot show {metric!r}; give its rate with --baseline, "
            f"or choose a --metric from {', '.join(METRICS)}"
        )


def _rule(design: Design, variants: int | None) -> Rule:
    daily = design.looks != "once"
    if variants is None and design.shares and design.control:
        shares = dict(design.shares)
        control = shares.pop(design.control)
        return Rule(control, min(shares.values()), len(shares), design.alpha, daily)
    variants = 2 if variants is None else variants
    check_whole(variants, "--variants", 2, MOST_VARIANTS)
    return Rule(1 / variants, 1 / variants, variants - 1, design.alpha, daily)


def _notes(log: Rehearsal, chosen: Length, longest: Length, measured: bool) -> list[str]:
    notes = ["Each length is rehearsed on as many of the log's last weeks."]
    if measured:
        notes.append("A user's first event stands for their first list, and later ones count.")
    if chosen.variance_reduction >= 0.005:
        saved = percent(chosen.variance_reduction)
        notes.append(
            f"Earlier behaviour takes out {saved} of the variance, as it will in analysis."
        )
    if longest.extrapolated:
        notes.append(
            f"The log covers {format_duration(log.length)}. Beyond that (*), users are taken to "
            "keep coming at its last pace, and the variance to stay as it is."
        )
    return notes
