"""What `plan` returns."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from b2p.experiments.planning.power import Rule
from b2p.report.numbers import change, counted, figure, percent, plain_table
from b2p.report.parts import Bullets, Card, Page, Row, Section, Table
from b2p.report.reportable import Reportable, paragraphs


class Length(NamedTuple):
    """What an experiment of so many weeks would give."""

    weeks: int
    users: int
    needed: int
    needed_for_one_look: int
    power: float
    detectable_lift: float
    baseline: float
    standard_deviation: float
    variance_reduction: float
    extrapolated: bool


@dataclass(frozen=True, repr=False)
class Plan(Reportable):
    title = "Experiment plan"

    metric: str
    conversion: bool
    effect: float
    power: float
    rule: Rule
    burn_in_days: float
    lengths: list[Length]  # those to show, shortest first
    enough: Length | None  # the shortest that has the power, if a year does
    remarks: list[str]

    @property
    def weeks(self) -> int | None:
        """After the burn-in."""
        return self.enough and self.enough.weeks

    @property
    def days(self) -> int | None:
        """With the burn-in."""
        return self.enough and 7 * self.enough.weeks + math.ceil(self.burn_in_days)

    @property
    def users(self) -> int:
        """Needed in all variants together."""
        return self._chosen.needed

    def table(self) -> pl.DataFrame:
        return pl.DataFrame([length._asdict() for length in self.lengths])

    @property
    def notes(self) -> list[str]:
        return self.remarks

    @property
    def text(self) -> str:
        verdict = [f"{self._headline} {self._lead}", *self._advice]
        return paragraphs(verdict, plain_table(*self._cells))

    @property
    def _chosen(self) -> Length:
        return self.enough or self.lengths[-1]

    @property
    def _headline(self) -> str:
        if not self.enough:
            return "A year of this traffic is not enough."
        burn_in = f" after the burn-in, {self.days} days in all" * bool(self.burn_in_days)
        return f"Run for {counted(self.enough.weeks, 'week')}{burn_in or f' ({self.days} days)'}."

    @property
    def _lead(self) -> str:
        chosen = self._chosen
        baseline = f"{chosen.baseline:.2%}" if self.conversion else figure(chosen.baseline)
        return (
            f"To find {change(self.effect)} in {self.metric} (now {baseline}) with "
            f"{percent(self.power)} power takes {chosen.needed:,} users in "
            f"{self.rule.treatments + 1} variants, and {chosen.users:,} will have come."
        )

    @property
    def _advice(self) -> list[str]:
        if not self.enough:
            return ["Look for a larger effect, use a metric that varies less, or cap it."]
        if not self.rule.daily:
            return ['Put looks = "once" in the definition, and do not stop early.']
        return [
            f"Put planned_users = {self.enough.users} in the definition, and look every day if you "
            f"like. A single look at the end would take {self.enough.needed_for_one_look:,} users."
        ]

    @property
    def _cells(self) -> tuple[list[str], list[list[str]]]:
        rows = [
            [
                f"{length.weeks}{'*' * length.extrapolated}",
                f"{length.users:,}",
                f"{length.needed:,}",
                percent(length.power),
                change(length.detectable_lift),
            ]
            for length in self.lengths
        ]
        return ["Weeks", "users", "needed", "power", "smallest lift found"], rows

    def _content(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "effect": self.effect,
            "power": self.power,
            "alpha": self.rule.alpha,
            "looks": "daily" if self.rule.daily else "once",
            "users": self.users,
            "weeks": self.weeks,
            "days": self.days,
            "planned_users": self.enough and self.enough.users,
            "by_weeks": [length._asdict() for length in self.lengths],
        }

    def _page(self, title: str) -> Page:
        from b2p.report import charts

        key = charts.keys_for([self.metric])[self.metric]
        weeks = [length.weeks for length in self.lengths]

        def chart(title: str, label: str, values: list[float]) -> Any:
            scales = charts.Scale("Weeks"), charts.Scale(label, percent=True)
            return charts.curves(title, [charts.Series(key, values, x=weeks)], *scales, points=True)

        power = [length.power for length in self.lengths]
        lifts = [abs(length.detectable_lift) for length in self.lengths]
        drawn = [
            chart(f"The chance of finding {change(self.effect)}", "Power", power),
            chart(f"The smallest lift found with {percent(self.power)} power", "Lift", lifts),
        ]
        header, rows = self._cells
        table = Table("By length", [name.capitalize() for name in header], rows)
        cards = [
            Card("Users needed", f"{self.users:,}", "In all variants"),
            Card("Days", f"{self.days or 'Over 364'}", "With any burn-in"),
        ]
        sections = [
            Section("What each week adds", [Row(drawn), table]),
            Section("Notes", [Bullets(self.notes)]),
        ]
        looks = "daily looks" if self.rule.daily else "one look"
        subtitle = f"Two-sided, at α = {self.rule.alpha:g}, with {looks}."
        return Page(title, subtitle, self._headline, cards, self._advice, (), sections, self._lead)
