"""Whether there is a winner, and if not, why."""

import math
from collections.abc import Sequence
from functools import cached_property

from b2p.experiments.analysis.balance import Balance
from b2p.experiments.analysis.comparisons import Comparison, Comparisons
from b2p.experiments.analysis.wording import described, span
from b2p.report.numbers import counted, listing, p_value, percent

WEEK = 7
FEWEST_USERS = 30  # in a variant; below this, means are too far from normal


class Verdict:
    def __init__(
        self,
        main: Sequence[Comparison],
        guardrails: Sequence[Comparison],
        comparisons: Comparisons,
        names: Sequence[str],
        control: str,
        balance: Balance,
        days: float | None,
    ) -> None:
        self._main, self._guardrails, self._comparisons = main, guardrails, comparisons
        self._names, self._control, self._balance, self._days = names, control, balance, days

    @cached_property
    def obstacles(self) -> list[str]:
        """Why no winner can be named, whatever the figures are."""
        found = []
        if self._balance.broken:
            found.append(f"the sample ratio is broken ({self._imbalance})")
        # Seven days of traffic span a little under seven days, from the first user to the last.
        if self._days is not None and round(self._days, 1) < WEEK:
            found.append(
                f"the data covers {span(self._days)}, and it takes a week to meet every weekday"
            )
        arms = {self._control: self._main[0].contrast.control}
        arms |= {test.variant: test.contrast.treatment for test in self._main}
        name = min(arms, key=lambda name: arms[name].users)
        if arms[name].users < FEWEST_USERS:
            users = counted(arms[name].users, "user")
            found.append(f"{name} has {users}, and each variant needs {FEWEST_USERS}")
        return found

    @cached_property
    def ahead(self) -> list[Comparison]:
        """The treatments that beat the control, the best first."""
        return sorted((t for t in self._main if t.direction > 0), key=lambda test: -test.gain)

    @cached_property
    def winner(self) -> str | None:
        if self.obstacles:
            return None
        if all(test.direction < 0 for test in self._main):
            return self._control
        return next((t.variant for t in self.ahead if not self.breaches(t.variant)), None)

    @property
    def outcome(self) -> str:
        if self.winner:
            return "control" if self.winner == self._control else "treatment"
        return "withheld" if self.obstacles else "guardrail" if self.ahead else "unclear"

    def breaches(self, variant: str) -> list[Comparison]:
        return [test for test in self._guardrails if test.variant == variant and not holds(test)]

    @property
    def headline(self) -> str:
        metric = self._main[0].goal.name
        if self.obstacles:
            return "No winner can be named" + " yet" * (not self._balance.broken) + "."
        if self.winner:
            return f"{self.winner} wins on {metric}."
        if self.ahead:
            return f"No winner: {self.ahead[0].variant} is better on {metric}, but for a guardrail."
        return f"No winner: no variant is clearly better than {self._control} on {metric}."

    @property
    def lead(self) -> str:
        if self.obstacles:
            text = "; ".join(self.obstacles)
            return f"T{text[1:]}." if text.startswith("the ") else f"{text}."
        winning = (test for test in self._main if test.variant == self.winner)
        return described(next(winning, max(self._main, key=_gain)), self._control)

    @property
    def remarks(self) -> list[str]:
        if self._balance.broken:
            return [
                "Users were lost or added unevenly, so the figures cannot be trusted. Look for a "
                "fault in assignment or logging."
                + " If the split was meant to be uneven, give it with --share."
                * (self._balance.expected is not None and len(set(self._balance.expected)) == 1)
            ]
        if self.obstacles:
            return []
        remarks = [_breach(test) for test in self._guardrails if not holds(test)]
        if self.outcome == "treatment" and self.winner:
            close = [
                test.variant
                for test in self.ahead
                if test.variant != self.winner and not self.breaches(test.variant)
                if not self._comparisons.between(test.goal, self.winner, test.variant).direction
            ]
            if close:
                remarks.append(
                    f"Also better than {self._control}, and not clearly behind: {listing(close)}."
                )
        worse = [test.variant for test in self._main if test.direction < 0]
        if worse and self.outcome != "control":
            remarks.append(f"Worse than {self._control}: {listing(worse)}.")
        return remarks

    @property
    def text(self) -> str:
        return f"{self.headline} {self.lead}"

    @property
    def _imbalance(self) -> str:
        users, expected, p = self._balance
        if expected is None:
            return f"users do not match the logged probabilities, {p_value(p)}"
        shares = users / users.sum()
        at = int(((shares - expected) / expected**0.5).argmin())
        return (
            f"{self._names[at]} has {shares[at]:.2%} of the users "
            f"in place of {expected[at]:.2%}, {p_value(p)}"
        )


def holds(guardrail: Comparison) -> bool:
    """With a margin, any loss must be shown to be within it. With none, no loss may be shown.

    Allowing for many looks or variants would hide harm, so a loss is judged by the plain p-value.
    """
    goal, test = guardrail.goal, guardrail.contrast
    if goal.margin is None:
        return not (guardrail.gain < 0 and test.p_value < guardrail.alpha)
    return all(goal.sign * end > -goal.margin for end in guardrail.intervals.lift)


def _breach(test: Comparison) -> str:
    if test.goal.margin is None:
        p = p_value(test.contrast.p_value)
        return f"{test.variant} harms the guardrail {test.goal.name} ({p} at this look)."
    return (
        f"{test.variant} is not shown to keep the guardrail {test.goal.name} "
        f"within {percent(test.goal.margin)}."
    )


def _gain(test: Comparison) -> float:
    return -math.inf if math.isnan(test.gain) else test.gain
