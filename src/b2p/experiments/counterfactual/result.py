"""What `off_policy` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from b2p.experiments.counterfactual.estimators import PolicyValue
from b2p.metrics.estimates import Estimate
from b2p.report.numbers import figure, plain_table
from b2p.report.parts import Bullets, Cell, Page, Section, Table
from b2p.report.reportable import Reportable, paragraphs

ESTIMATORS = {"ips": "IPS", "self_normalised": "self-normalised", "doubly_robust": "doubly robust"}
_FEWEST_ROWS = 100
_LIMITS = (
    "Intervals are at 95%, each for itself: the best of many policies is partly luck.",
    "A policy that was learnt from this log looks better here than it is.",
    "The doubly robust model is the mean reward by action and context, from other folds of rows.",
)


@dataclass(frozen=True, repr=False)
class OffPolicy(Reportable):
    title = "Off-policy estimates"

    values: dict[str, PolicyValue]
    logged: Estimate  # the log's own mean reward
    rows: int

    def table(self) -> pl.DataFrame:
        """`policy, estimator, value, low, high`"""
        return pl.DataFrame(
            [
                {"policy": name, "estimator": estimator} | _fields(getattr(value, estimator))
                for name, value in self.values.items()
                for estimator in ESTIMATORS
            ]
        )

    @property
    def problems(self) -> list[str]:
        return [
            f"Do not trust {name}: {why}." for name in self.values if (why := self._doubt(name))
        ]

    @property
    def text(self) -> str:
        rows = [
            [
                name,
                *(figure(one.value) for one in value[:3]),
                _ends(value.doubly_robust),
                f"{value.effective_rows:,.0f}",
            ]
            for name, value in self.values.items()
        ]
        header = ["Policy", *ESTIMATORS.values(), "its 95% interval", "effective rows"]
        return paragraphs([f"{self._headline} {self._lead}"], plain_table(header, rows))

    def _doubt(self, name: str) -> str:
        value = self.values[name]
        if value.effective_rows < _FEWEST_ROWS:
            return f"it rests on about {value.effective_rows:,.0f} rows"
        # The weights' mean has an error of about 1/√(effective rows).
        if abs(value.mean_weight - 1) > 0.02 + 4 / np.sqrt(value.effective_rows):
            return (
                f"its weights average {value.mean_weight:.2f} in place of 1, so the probabilities "
                "are wrong or it makes choices that the log could not"
            )
        return ""

    @property
    def _headline(self) -> str:
        trusted = {n: v.doubly_robust for n, v in self.values.items() if not self._doubt(n)}
        if not trusted:
            return "The log cannot say what this would earn."
        best = max(trusted, key=lambda name: trusted[name].value)
        among = ", the highest estimate" * (len(trusted) > 1)
        return f"{best} would earn {figure(trusted[best].value)} ({_ends(trusted[best])}){among}."

    @property
    def _lead(self) -> str:
        return f"The log's {self.rows:,} choices earned {figure(self.logged.value)} each."

    def _content(self) -> dict[str, Any]:
        return {
            "policies": {
                name: {estimator: _fields(getattr(value, estimator)) for estimator in ESTIMATORS}
                | {"mean_weight": value.mean_weight, "effective_rows": value.effective_rows}
                | {"trusted": not self._doubt(name)}
                for name, value in self.values.items()
            },
            "logged": _fields(self.logged),
            "rows": self.rows,
        }

    def _page(self, title: str) -> Page:
        from b2p.report import charts

        keys, table = charts.keys_for(ESTIMATORS.values()), self.table()
        gains = table.with_columns(pl.col("value", "low", "high") - self.logged.value)
        series = [
            charts.Series(keys[label], *gains.filter(estimator=name)[:, 2:].to_numpy().T)
            for name, label in ESTIMATORS.items()
        ]
        scale = charts.Scale("Mean reward, less the log's own")
        chart = charts.differences("Against the log", list(self.values), series, scale)
        rows: list[list[Cell | str]] = [
            [
                name,
                *(Cell(figure(one.value), _ends(one)) for one in value[:3]),
                f"{value.effective_rows:,.0f}",
            ]
            for name, value in self.values.items()
        ]
        header = ["Policy", "IPS", "Self-normalised", "Doubly robust", "Effective rows"]
        sections = [
            Section("Estimates", [chart, Table("Mean reward", header, rows)]),
            Section("Method and limits", [Bullets(_LIMITS)]),
        ]
        subtitle = "The headline is the doubly robust estimate, with its 95% interval."
        return Page(title, subtitle, self._headline, (), (), self.problems, sections, self._lead)


def _fields(estimate: Estimate) -> dict[str, float]:
    return dict(zip(("value", "low", "high"), (estimate.value, *estimate.interval), strict=True))


def _ends(estimate: Estimate) -> str:
    return " to ".join(map(figure, estimate.interval))
