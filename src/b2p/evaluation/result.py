"""What `evaluate` returns: frames, a verdict, text, JSON and the report."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from b2p.data import strata
from b2p.errors import InputError
from b2p.evaluation.diversity import Curve, Point
from b2p.evaluation.entrants import Entrants
from b2p.evaluation.figures import Comparison, Figures
from b2p.evaluation.groups import GROUPS, KINDS, STRATA
from b2p.evaluation.measures import ERRORS, PAPER, USUAL, Metric
from b2p.evaluation.records import Record, Tested
from b2p.evaluation.samples import Sample
from b2p.evaluation.setup import Setup
from b2p.evaluation.verdict import Verdict, verdict_of
from b2p.metrics.roc import FALSE_RATES
from b2p.report.numbers import counted, figure, plain_table
from b2p.report.parts import Page
from b2p.report.reportable import Reportable, paragraphs


class Evaluation(Reportable):
    """Figures for each model that could be evaluated; `failures` says why any other could not."""

    title = "Offline evaluation"

    def __init__(
        self,
        setup: Setup,
        entrants: Entrants,
        tested: list[Tested],
        records: dict[str, Record],
        failures: dict[str, str],
        samples: list[Sample],
        notes: list[str],
    ) -> None:
        self.setup, self.failures, self.samples, self.records = setup, failures, samples, records
        self.labels = list(records)
        self.baseline = entrants.baseline if entrants.baseline in records else None
        self.figures = Figures(tested, records)
        self.windows = [part.facts for part in tested]
        names = dict.fromkeys(name for record in records.values() for name in record.readings)
        self.metrics = {name: Metric.parse(name) for name in names}
        self._asked = [label for label in entrants.asked if label in records]
        self._tested, self._notes = tested, notes

    @property
    def metric(self) -> str:
        """The one that the verdict rests on: the first that measures accuracy."""
        accuracy = [name for name, metric in self.metrics.items() if metric.direction]
        return (accuracy or list(self.metrics))[0]

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of(self.figures, self.labels, self.baseline, self.metrics[self.metric])

    @cached_property
    def diversity_curves(self) -> list[Curve]:
        """One for each `auto` model."""
        return [
            Curve.of(label, self._tested, record.by_diversity)
            for label, record in self.records.items()
            if record.by_diversity
        ]

    @property
    def problems(self) -> list[str]:
        problems = [f"{label} failed: {why}" for label, why in self.failures.items()]
        for label in self._asked:
            unable = self.records[label].unable
            problems += [f"{label} has no {metric}: {why}." for metric, why in unable.items()]
        return problems

    @property
    def notes(self) -> list[str]:
        """What was decided or left out. A model's own notes are from the last window."""
        own = [f"{label}: {note}" for label, kept in self.records.items() for note in kept.notes]
        return self._notes + own

    def value(self, label: str, metric: str | None = None, group: str = "all") -> float:
        """One figure, for all users or a group: new, cold, regular, returning, or a stratum."""
        return self.figures.estimate(self._label(label), self._metric(metric), group).value

    def table(self, group: str = "all") -> pl.DataFrame:
        """A row for each model and a column for each metric."""
        rows = [{"model": label, **self._values(label, group)} for label in self.labels]
        return frame_of(rows).select("model", *self.metrics)

    def estimates(self, groups: Iterable[str] = GROUPS) -> pl.DataFrame:
        """`model, group, users, metric, value, low, high`: every figure with its 95% interval."""
        groups = self.figures.peopled(groups)
        return frame_of(
            {"model": label, "group": group, "users": self.figures.users(group), "metric": metric}
            | dict(zip(("value", "low", "high"), self.bounded(label, metric, group), strict=True))
            for label, record in self.records.items()
            for group in groups
            for metric in record.readings
        )

    def bounded(self, label: str, metric: str, group: str = "all") -> tuple[float, float, float]:
        """A figure and the ends of its interval. No metric is ever below zero."""
        estimate = self.figures.estimate(label, metric, group)
        low, high = estimate.interval
        return estimate.value, max(low, 0.0), high

    def by_window(self) -> pl.DataFrame:
        """`model, window, start` and a column for each metric."""
        return pl.concat(
            [
                pl.DataFrame(
                    {"model": label, "window": np.arange(len(self.windows))}
                    | {"start": [facts.start for facts in self.windows]}
                    | {name: self.figures.by_window(label, name) for name in record.readings}
                ).fill_nan(None)
                for label, record in self.records.items()
            ],
            how="diagonal",
        )

    def per_user(self) -> pl.DataFrame:
        """`model, window, user_id, history, stratum` and each metric that one user has."""
        figures = self.figures
        users = pl.DataFrame(
            {
                "window": figures.windows,
                "user_id": pl.concat(part.user_ids for part in self._tested),
                "history": figures.history,
                "stratum": pl.Series(strata.NAMES, dtype=pl.Enum(strata.NAMES))[figures.strata],
            }
        )
        frames = []
        for label, record in self.records.items():
            columns = [
                pl.Series(name, values.per_user, nan_to_null=True)
                for name in record.readings
                if (values := figures.values(label, name)) is not None
            ]
            model = pl.lit(label, pl.Enum(self.labels)).alias("model")
            frames.append(users.select(model, pl.all(), *columns))
        return pl.concat(frames, how="diagonal")

    def comparisons(
        self, metric: str | None = None, *, all_pairs: bool = False, groups: Iterable[str] = KINDS
    ) -> pl.DataFrame:
        """Paired tests of each model against the baseline, or against every other.

        `p_value` has Holm's correction for all the rows. The intervals are not corrected.
        """
        return frame_of(test.row() for test in self.tests(metric, all_pairs, groups))

    def tests(
        self, metric: str | None = None, all_pairs: bool = False, groups: Iterable[str] = KINDS
    ) -> list[Comparison]:
        pairs = list(combinations(self.labels, 2))
        if self.baseline and not all_pairs:
            pairs = [(label, self.baseline) for label in self.labels if label != self.baseline]
        return self.figures.compare(pairs, self._metric(metric), groups)

    def roc(self) -> pl.DataFrame:
        """`model, averaging, false_positive_rate, true_positive_rate`, on a sample of the users."""
        return frame_of(
            {"model": label, "averaging": averaging}
            | {"false_positive_rate": false, "true_positive_rate": true}
            for label, record in self.records.items()
            for averaging, curves in record.curves.items()
            if (drawn := [curve for curve in curves if not np.isnan(curve[0])])
            for false, true in zip(FALSE_RATES, np.mean(drawn, axis=0), strict=True)
        )

    def diversity(self) -> pl.DataFrame:
        """`model, diversity, map, coverage`, and their changes from no diversity."""
        rows = [
            {"model": curve.label, **asdict(point)}
            for curve in self.diversity_curves
            for point in curve.points
        ]
        schema = {"model": pl.String} | {field.name: pl.Float64 for field in fields(Point)}
        return pl.DataFrame(rows, schema).fill_nan(None)

    def _content(self) -> dict[str, Any]:
        verdict = self.verdict
        baseline = self.baseline and {"label": self.baseline, **self._about(self.baseline)}
        return {
            "models": {label: self._about(label) for label in self._asked},
            "baseline": baseline,
            "verdict": {
                "text": verdict.text,
                "metric": self.metric,
                "outcomes": {finding.group: finding.outcome for finding in verdict.findings},
            },
            "comparisons": [test.row() for test in self.tests()],
            "failures": self.failures,
            "setup": self.setup,
            "windows": [asdict(facts) for facts in self.windows],
            "diversity": {
                curve.label: {
                    "text": curve.text,
                    "choice": curve.choice and curve.choice.diversity,
                    "curve": curve.points,
                }
                for curve in self.diversity_curves
            },
        }

    def _page(self, title: str) -> Page:
        from b2p.evaluation.page import page_of

        return page_of(self, title)

    @property
    def summary(self) -> str:
        """How the test was set up, in a line."""
        return self.described(counted(len(self.windows), "window"))

    def described(self, parts: str) -> str:
        """The summary, given what to call the windows."""
        setup = self.setup
        if self.windows[0].start and self.windows[-1].end:
            start, end = self.windows[0].start, self.windows[-1].end
            parts += f" of {setup.horizon}, {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"
        else:
            parts += f", split {setup.split}"
        repeats = ", repeats included" if setup.repeats else ""
        return f"{parts}; lists of {setup.k} from {setup.candidates}{repeats}"

    @property
    def text(self) -> str:
        names, figures = list(self.metrics), self.figures
        if tuple(names[: len(USUAL)]) == USUAL:
            names = [*PAPER, *(name for name in ERRORS[:2] if name in self.metrics)]
        overall = plain_table(
            ["", *(self.metrics[name].title for name in names)],
            [[label, *(figure(self.value(label, n)) for n in names)] for label in self.labels],
        )
        groups = figures.peopled(STRATA)
        by_stratum = plain_table(
            [f"{self.metrics[self.metric].title} by items so far", *groups],
            [[who, *(figure(self.value(who, None, g)) for g in groups)] for who in self.labels]
            + [["(users)", *(f"{figures.users(group):,}" for group in groups)]],
        )
        trades = [curve.text for curve in self.diversity_curves]
        return paragraphs(self.verdict.lines, [self.summary], overall, by_stratum, trades)

    def _values(self, label: str, group: str) -> dict[str, float]:
        names = self.records[label].readings
        return {name: self.figures.estimate(label, name, group).value for name in names}

    def _about(self, label: str) -> dict[str, Any]:
        record = self.records[label]
        return self.figures_of(label) | {"fit_seconds": record.fit_seconds, **record.about}

    def figures_of(self, label: str) -> dict[str, Any]:
        """A model's figures as the JSON nests them."""
        record, users = self.records[label], self.figures.users

        def figures(group: str) -> dict[str, object]:
            intervals = {name: self.bounded(label, name, group)[1:] for name in record.readings}
            return {**self._values(label, group), "users": users(group), "intervals": intervals}

        named = [group for group in GROUPS if group not in STRATA and group != "all"]
        return figures("all") | {
            "strata": {group: figures(group) for group in STRATA if users(group)},
            "groups": {group: figures(group) for group in named if users(group)},
            "by_window": {name: self.figures.by_window(label, name) for name in record.readings},
        }

    def _label(self, label: str) -> str:
        if label not in self.records:
            why = self.failures.get(label, f"there are: {', '.join(self.labels)}")
            raise InputError(f"no figures for {label!r}; {why}")
        return label

    def _metric(self, metric: str | None) -> str:
        name = self.metric if metric is None else str(Metric.parse(metric))
        if name not in self.metrics:
            raise InputError(f"{name} was not measured; there are: {', '.join(self.metrics)}")
        return name


def frame_of(rows: Iterable[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), infer_schema_length=None).fill_nan(None)
