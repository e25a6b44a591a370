"""What `analyze` returns: a verdict, frames, text, JSON and the report."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from b2p.errors import InputError
from b2p.experiments.analysis import wording
from b2p.experiments.analysis.balance import DOUBTFUL, Balance
from b2p.experiments.analysis.comparisons import Comparison, Comparisons
from b2p.experiments.analysis.sample import Sample
from b2p.experiments.analysis.verdict import Verdict, holds
from b2p.experiments.columns import label_key
from b2p.experiments.design import Design
from b2p.experiments.goals import Goal
from b2p.report.numbers import counted, listing, p_value, percent, plain_table
from b2p.report.parts import Page
from b2p.report.reportable import Reportable, paragraphs

_CONTROLS = ("control", "ctrl", "baseline", "holdout", "original", "old", "default", "a", "0")


class Analysis(Reportable):
    title = "Online experiment"

    def __init__(self, sample: Sample, design: Design) -> None:
        self.sample, self.design, self.names = sample, design, sample.names
        self.main = design.metrics[0]
        self.daily = design.looks == "daily" if design.looks else sample.times is not None
        self.control, self._guessed = _control(sample.names, design.control)
        users = np.bincount(sample.variants, minlength=len(self.names))
        if sample.probabilities is None:
            shares = [design.shares[name] if design.shares else 1 for name in self.names]
            self.balance = Balance.of(users, np.array(shares, np.float64))
        else:
            self.balance = Balance.of_choices(users, sample.variants, sample.probabilities)
        self.comparisons = Comparisons(sample, design, self.names.index(self.control), self.daily)
        self.tests = {goal.name: self.comparisons.overall(goal) for goal in design.goals}
        self.verdict = Verdict(
            self.tests[self.main.name],
            [test for goal in design.guardrails for test in self.tests[goal.name]],
            self.comparisons,
            self.names,
            self.control,
            self.balance,
            sample.days,
        )

    @property
    def winner(self) -> str | None:
        return self.verdict.winner

    @cached_property
    def strata(self) -> list[Comparison]:
        """The main metric, by history length at assignment."""
        return self.comparisons.by_stratum(self.main)

    def table(self) -> pl.DataFrame:
        """A row for each metric and treatment, with the keys of the JSON's `comparisons`."""
        return pl.DataFrame(self._rows(), infer_schema_length=None)

    def by_stratum(self) -> pl.DataFrame:
        """The same for each metric and group of history lengths."""
        tests = (test for goal in self.design.goals for test in self.comparisons.by_stratum(goal))
        return pl.DataFrame([test.row() for test in tests])

    def role(self, goal: Goal) -> str:
        if goal in self.design.guardrails:
            return "guardrail"
        return "main" if goal == self.main else "other"

    def finding(self, test: Comparison) -> str:
        """In a word. Where no winner can be named, nothing is called better or worse."""
        if self.verdict.obstacles:
            return ""
        if test.goal in self.design.guardrails:
            return "holds" if holds(test) else "harmed" if test.goal.margin is None else "not shown"
        return ("", "better", "worse")[test.direction]

    @property
    def summary(self) -> str:
        days = "" if self.sample.days is None else f" over {wording.span(self.sample.days)}"
        users = counted(len(self.sample.variants), "user")
        ratio = p_value(self.balance.p_value)
        return f"{users} in {len(self.names)} variants{days}; sample ratio {ratio}"

    @property
    def problems(self) -> list[str]:
        if self.balance.broken or self.balance.p_value >= DOUBTFUL:
            return []
        return [
            f"The variants' sizes are unusual ({p_value(self.balance.p_value)}), though not enough "
            "to call the ratio broken. Check assignment and logging."
        ]

    @property
    def notes(self) -> list[str]:
        sample, notes = self.sample, list(self.sample.notes)
        if self._guessed:
            notes.append(f"{self.control} is taken as the control; --control names another.")
        if sample.days is None:
            notes.append("The data has no times, so it is taken to cover a week or more (--days).")
        if not self.daily:
            notes.append(
                "This is judged as the only look. If you looked before or may go on, "
                "use --looks daily."
            )
        saved = [test.contrast.variance_reduction for test in self.tests[self.main.name]]
        if any(saved):
            notes.append(
                f"Lifts are adjusted by CUPED ({', '.join(sample.covariates)}), which takes out "
                f"{percent(max(float(np.mean(saved)), 0))} of the variance of {self.main.name}."
            )
        if sample.probabilities is not None:
            notes.append("Each user is weighted by one over the probability of their variant.")
        if self.design.cap:
            notes.append(f"Means and ratios are capped at the {self.design.cap:g} quantile.")
        return notes

    @property
    def text(self) -> str:
        tables = [self._text_table(goal) for goal in self.design.goals]
        rows = [
            [
                f"{test.stratum}" + f", {test.variant}" * (len(self.names) > 2),
                f"{test.contrast.control.users + test.contrast.treatment.users:,}",
                self.level(test, control=True),
                self.level(test),
                *self._judged(test),
            ]
            for test in self.strata
        ]
        treatment = self.tests[self.main.name][0].variant if len(self.names) == 2 else "treatment"
        header = ["By history", "users", self.control, treatment, *self._judging]
        by_history = plain_table(header, rows) if rows else []
        verdict = [self.verdict.text, *self.verdict.remarks]
        blocks = verdict, [self.summary + "."], *tables, by_history
        return paragraphs(*([line.rstrip() for line in block] for block in blocks))

    def level(self, test: Comparison, control: bool = False) -> str:
        arm = test.contrast.control if control else test.contrast.treatment
        return wording.level(arm.figure, self.comparisons.kinds[test.goal.name])

    def heading(self, goal: Goal) -> str:
        marks = ["guardrail"] * (goal in self.design.guardrails)
        marks += ["lower is better"] * (goal.sign < 0)
        return goal.name + (f" ({', '.join(marks)})" if marks else "")

    @property
    def _judging(self) -> list[str]:
        return ["lift", wording.interval_name(self.design.alpha, self.daily), "p", ""]

    def _judged(self, test: Comparison) -> list[str]:
        ends, p = wording.ends(test.intervals), wording.bare_p(test.evidence)
        return [wording.size(test), ends, p, self.finding(test)]

    def _text_table(self, goal: Goal) -> list[str]:
        tests = self.tests[goal.name]
        users = f"{tests[0].contrast.control.users:,}"
        rows = [[self.control, users, self.level(tests[0], control=True), "", "", "", ""]]
        rows += [
            [t.variant, f"{t.contrast.treatment.users:,}", self.level(t), *self._judged(t)]
            for t in tests
        ]
        return plain_table([self.heading(goal), "users", "value", *self._judging], rows)

    def _rows(self) -> list[dict[str, Any]]:
        return [
            test.row()
            | {"role": self.role(goal), "kind": self.comparisons.kinds[goal.name]}
            | {"holds": holds(test) if goal in self.design.guardrails else None}
            for goal in self.design.goals
            for test in self.tests[goal.name]
        ]

    def _content(self) -> dict[str, Any]:
        verdict, (users, expected, p) = self.verdict, self.balance
        shares = None if expected is None else dict(zip(self.names, expected.tolist(), strict=True))
        return {
            "comparisons": self._rows(),
            "verdict": {
                "winner": verdict.winner,
                "outcome": verdict.outcome,
                "text": " ".join([verdict.text, *verdict.remarks]),
                "obstacles": verdict.obstacles,
            },
            "control": self.control,
            "users": dict(zip(self.names, users.tolist(), strict=True)),
            "days": self.sample.days,
            "looks": "daily" if self.daily else "once",
            "alpha": self.design.alpha,
            "sample_ratio": {"p_value": p, "broken": self.balance.broken, "expected": shares},
            "strata": self.by_stratum().to_dicts(),
        }

    def _page(self, title: str) -> Page:
        from b2p.experiments.analysis.page import page_of

        return page_of(self, title)


def _control(names: Sequence[str], given: str | None) -> tuple[str, bool]:
    """The control's name, and whether it is a guess."""
    folded = {label_key(name): name for name in names}
    if given is None:
        usual = next((folded[name] for name in _CONTROLS if name in folded), None)
        usual = usual or next((folded[name] for name in folded if "control" in name), names[0])
        return usual, usual.casefold() != "control"
    if (name := folded.get(label_key(given))) is None:
        raise InputError(f"the control {given!r} is not a variant; they are {listing(names)}")
    return name, False
