"""The report of an experiment: who won, by how much, for whom, and whether to believe it."""

from collections.abc import Sequence

import numpy as np

from b2p.experiments.analysis import wording
from b2p.experiments.analysis.balance import BROKEN
from b2p.experiments.analysis.comparisons import Comparison
from b2p.experiments.analysis.result import Analysis
from b2p.experiments.goals import Goal
from b2p.report import charts
from b2p.report.charts import Scale, Series
from b2p.report.numbers import NONE, counted, p_value
from b2p.report.parts import (
    Beside,
    Block,
    Bullets,
    Card,
    Cell,
    Chart,
    Key,
    Page,
    Section,
    Table,
    Text,
    Tone,
)

_TONES: dict[str, Tone] = {"better": "good", "holds": "good", "worse": "bad", "harmed": "bad"}
_METHOD = (
    "The user is the unit. A lift is a variant's figure over the control's, less one.",
    "Conversions have the pooled z-test, means Welch's t-test, and ratios the delta method.",
    "An always-valid interval holds at every look at once, so a test may stop when it leaves "
    "zero. An interval for one look is narrower, and holds only if the end was fixed beforehand.",
    "P-values are corrected by Holm's method for the variants, and by history for the groups too. "
    "Intervals are not.",
    "Only the main metric, over all users, decides. A guardrail can only stop a winner.",
)


def page_of(result: Analysis, title: str) -> Page:
    verdict = result.verdict
    keys = charts.keys_for(result.names, result.control)
    return Page(
        title,
        f"{result.summary}.",
        verdict.headline,
        [_card(result, test) for test in result.tests[result.main.name]],
        verdict.remarks,
        result.problems,
        [
            _lifts(result, keys),
            Section("By history length", _by_history(result, keys)),
            Section("As users came", _over_time(result, keys)),
            _balance(result, keys),
            Section("Method and limits", [Bullets([*_METHOD, *result.notes])]),
        ],
        verdict.lead,
    )


def _card(result: Analysis, test: Comparison) -> Card:
    finding = result.finding(test)
    outcome = finding.capitalize() or ("Not judged" if result.verdict.obstacles else "Unclear")
    stopped = finding == "better" and bool(result.verdict.breaches(test.variant))
    lines = [
        f"{result.level(test)} against {result.level(test, control=True)}",
        f"{wording.ends(test.intervals)}, {p_value(test.evidence)}",
    ]
    tone = "neutral" if stopped else _TONES.get(finding, "neutral")
    detail = f"{test.goal.name}, against {result.control}"
    outcome += ", but for a guardrail" * stopped
    return Card(test.variant, wording.size(test), outcome, lines, tone, detail)


def _series(tests: Sequence[Comparison], keys: dict[str, Key]) -> list[Series]:
    """One for each treatment. A lift with no interval, or with a vast one, is not drawn."""
    found = []
    for name in dict.fromkeys(test.variant for test in tests):
        rows = np.array([(t.contrast.lift, *t.intervals.lift) for t in tests if t.variant == name])
        rows[~(rows[:, 2] - rows[:, 1] < 3 + 2 * np.abs(rows[:, 0]))] = np.nan
        found.append(Series(keys[name], *rows.T))
    return found


def _forest(
    result: Analysis,
    title: str,
    names: Sequence[str],
    tests: Sequence[Comparison],
    keys: dict[str, Key],
) -> Chart:
    scale = Scale(f"Lift over {result.control}"[:50], percent=True)
    caption = f"Lines are {wording.interval_name(result.design.alpha, result.daily)}s."
    return charts.differences(title, names, _series(tests, keys), scale, caption)


def _lift_cell(result: Analysis, test: Comparison) -> Cell:
    finding = result.finding(test)
    text = wording.size(test) + f", {finding}" * bool(finding)
    return Cell(text, wording.ends(test.intervals), bool(finding), _TONES.get(finding, "neutral"))


def _lifts(result: Analysis, keys: dict[str, Key]) -> Section:
    def table(goal: Goal) -> Table:
        tests = result.tests[goal.name]
        control = Cell(result.control, key=keys[result.control])
        users = f"{tests[0].contrast.control.users:,}"
        rows: list[list[Cell | str]] = [[control, result.level(tests[0], True), "", "", "", users]]
        rows += [
            [
                Cell(test.variant, key=keys[test.variant]),
                result.level(test),
                _lift_cell(result, test),
                wording.bare_p(test.evidence),
                wording.ends(test.once if result.daily else test.always),
                f"{test.contrast.treatment.users:,}",
            ]
            for test in tests
        ]
        other = "Interval for one look" if result.daily else "Always-valid interval"
        return Table(result.heading(goal), ["Variant", "Value", "Lift", "p", other, "Users"], rows)

    everything = [test for tests in result.tests.values() for test in tests]
    chart = _forest(result, "Each metric", list(result.tests), everything, keys)
    return Section("Lifts", [chart, *map(table, result.design.goals)])


def _by_history(result: Analysis, keys: dict[str, Key]) -> list[Block]:
    groups: dict[str, list[Comparison]] = {}
    for test in result.strata:
        groups.setdefault(test.stratum or "", []).append(test)
    if not groups:
        return []
    rows: list[list[Cell | str]] = [
        [
            name,
            Cell(result.level(tests[0], True), counted(tests[0].contrast.control.users, "user")),
            *(_lift_cell(result, test) for test in tests),
        ]
        for name, tests in groups.items()
    ]
    header = ["Items", result.control, *(test.variant for test in result.tests[result.main.name])]
    chart = _forest(result, "Lift by items in the history", list(groups), result.strata, keys)
    text = "Users are grouped by the items that they had when assigned, which no variant can sway."
    return [Text(text), Beside(chart, Table(result.main.name, header, rows))]


def _over_time(result: Analysis, keys: dict[str, Key]) -> list[Block]:
    periods = result.comparisons.by_period(result.main)
    if len(periods) < 2:
        return []
    days = [str((at + 1) * result.comparisons.period) for at in range(len(periods))]
    caption = (
        "Among the users who had come by each day, with all that they have done since. Bands are "
        f"{wording.interval_name(result.design.alpha, result.daily)}s."
    )
    series = _series([test for tests in periods for test in tests], keys)
    scale = Scale("Lift", percent=True)
    return [charts.over_time(f"Lift in {result.main.name}", days, series, "Day", scale, caption)]


def _balance(result: Analysis, keys: dict[str, Key]) -> Section:
    users, expected, p = result.balance
    rows = [
        [
            Cell(name, key=keys[name]),
            Cell(f"{users[at]:,}"),
            Cell(f"{users[at] / users.sum():.2%}"),
            Cell(NONE if expected is None else f"{expected[at]:.2%}"),
        ]
        for at, name in enumerate(result.names)
    ]
    against = "the bandit's logged probabilities" if expected is None else "the planned shares"
    text = f"The users against {against}: {p_value(p)}. Below {BROKEN} the ratio counts as broken."
    header = ["Variant", "Users", "Share", "Planned"]
    return Section("Sample ratio", [Text(text), Table("Users in each variant", header, rows)])
