"""The parts that the reports of an evaluation, a replay and a study have in common."""

from math import isnan

import numpy as np

from b2p.evaluation.groups import KINDS, STRATA, WHO
from b2p.evaluation.result import Evaluation
from b2p.evaluation.setup import Setup
from b2p.evaluation.tables import comparison_table
from b2p.evaluation.verdict import FEWEST_USERS, Finding
from b2p.report import charts
from b2p.report.charts import Scale, Series
from b2p.report.numbers import NONE, counted, figure, p_value
from b2p.report.parts import (
    Block,
    Card,
    Chart,
    Key,
    Row,
    Section,
    Text,
)

LIMITS = (
    "Offline figures favour popular items, and whatever the recommender in use already showed.",
    "A good item that the user never came across counts as a miss.",
    "Intervals allow for which users came, but not for other days being different. Only an "
    "online test shows what people will do.",
)


def by_history(result: Evaluation, keys: dict[str, Key]) -> Section:
    metric, users = result.metric, result.figures.users
    title = result.metrics[metric].title
    # A handful of users would stretch the axis to fit an interval that says nothing.
    groups = [group for group in STRATA if users(group) >= FEWEST_USERS]
    left_out = any(0 < users(group) < FEWEST_USERS for group in STRATA)
    drawn = []
    if groups:
        series = [series_of(result, keys[label], [(metric, g) for g in groups]) for label in keys]
        caption = "Bars are 95% intervals."
        caption += f" Groups of under {FEWEST_USERS} users are only in the tables." * left_out
        x = "Items that the user had before"
        drawn.append(
            charts.by_category(f"{title} by history", groups, series, x, Scale(title), caption)
        )
    drawn += _lifts(result, keys)
    blocks: list[Block] = [Text(result.metrics[metric].meaning), Row(drawn)]
    if result.baseline and result.tests():
        blocks.append(comparison_table(result, keys))
    return Section("Who gains", blocks)


def card_of(result: Evaluation, finding: Finding) -> Card:
    test, judged = finding.comparison, finding.measured
    title = result.metrics[test.metric].title
    lines = [f"{title} {figure(finding.value)} vs {figure(finding.baseline)}"]
    lines += [f"Likely {finding.interval}"] * judged
    lines += [counted(test.users, "user") + f", {p_value(test.p_value)}" * judged]
    size = NONE if finding.outcome == "too few" else finding.size
    who = f"{finding.group.capitalize()} users"
    return Card(who, size, finding.words.capitalize(), lines, finding.tone, WHO[finding.group])


def judging(setup: Setup, part: str = "window") -> list[tuple[str, str]]:
    """How lists are judged and figures made of that. `part` is what a window is called."""
    relevant = "Every item" if setup.repeats else "Each item new to the user"
    relevant += " that they chose in the test"
    if setup.relevant_rating is not None:
        relevant += f" and did not rate below {setup.relevant_rating:g}"
    return [
        ("Candidates", setup.candidates.capitalize()),
        ("Relevant", relevant),
        ("Averages", f"Overall, the mean of the {part}s' means; in a group, of all its users"),
        ("Users", f"Counted once for each {part}, but taken as one person in intervals and tests"),
        ("Tests", "Paired t-tests with Holm's correction; “likely” is the 95% interval"),
    ]


def window_names(result: Evaluation) -> list[str]:
    form = "%d %b" if result.setup.horizon and result.setup.horizon[-1] == "d" else "%d %b %H:%M"
    return [
        facts.start.strftime(form) if facts.start else str(at)
        for at, facts in enumerate(result.windows, 1)
    ]


def series_of(result: Evaluation, key: Key, wanted: list[tuple[str, str]]) -> Series:
    """A model's figures for some pairs of a metric and a group."""
    return Series(key, *np.array([result.bounded(key.label, *pair) for pair in wanted]).T)


def _lifts(result: Evaluation, keys: dict[str, Key]) -> list[Chart]:
    tests = {
        (test.model, test.group): test.bounded_lift
        for test in (result.tests() if result.baseline else ())
        if test.users >= FEWEST_USERS and not isnan(test.lift.value)
    }
    groups = [group for group in KINDS if any(group == tested for _, tested in tests)]
    if not groups:
        return []
    series = [
        Series(key, *np.array([tests.get((label, group), (np.nan,) * 3) for group in groups]).T)
        for label, key in keys.items()
        if label != result.baseline
    ]
    x = Scale(f"Change in {result.metrics[result.metric].title}", percent=True)
    caption = "A bar that crosses zero leaves the direction open."
    names = [group.capitalize() for group in groups]
    return [charts.differences(f"Against {result.baseline}", names, series, x, caption)]
