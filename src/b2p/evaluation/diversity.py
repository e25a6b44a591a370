"""What `auto` gains in coverage and gives up in MAP as its `diversity` rises, from one fit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isnan
from typing import cast

from b2p.errors import InputError
from b2p.evaluation.figures import Figures
from b2p.evaluation.measures import parse_metrics
from b2p.evaluation.records import Record, Tested
from b2p.models.auto.auto import Auto
from b2p.models.auto.mix import Mix
from b2p.models.auto.variety import Variety
from b2p.ranking.scorer import Scorer
from b2p.report.numbers import change, percent

DIVERSITIES = (0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 0.75, 1.0)  # closest where the cheap ones lie
METRICS = parse_metrics("map,coverage")
PRICE = 0.01  # of MAP


def checked_diversities(values: Iterable[float]) -> list[float]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"diversities is a list of numbers from 0 to 1, not {values!r}")
    return [Auto(diversity=value).diversity for value in values]


def variants(model: Auto, fitted: Scorer, values: list[float]) -> Iterator[tuple[float, Scorer]]:
    """The fitted model at no diversity, at its own, and at each of these."""
    mix = fitted.mix if isinstance(fitted, Variety) else cast(Mix, fitted)
    for value in sorted({0.0, model.diversity, *values}):
        yield value, Variety(mix, value, model.explore)


@dataclass(frozen=True)
class Point:
    """The changes are shares of the figures at no diversity. Low and high are 95% intervals."""

    diversity: float
    map: float
    coverage: float
    map_change: float
    map_change_low: float
    map_change_high: float
    coverage_change: float


@dataclass(frozen=True)
class Curve:
    label: str
    points: list[Point]  # from no diversity up

    @classmethod
    def of(cls, label: str, tested: list[Tested], records: dict[float, Record]) -> "Curve":
        figures = Figures(tested, {str(value): record for value, record in records.items()})

        def point(value: float) -> Point:
            name = str(value)
            accuracy, coverage = (figures.estimate(name, metric).value for metric in METRICS)
            lost, gained = (figures.compare([(name, "0.0")], m, ["all"])[0].lift for m in METRICS)
            return Point(value, accuracy, coverage, lost.value, *lost.interval, gained.value)

        return cls(label, [point(value) for value in records])

    @property
    def choice(self) -> Point | None:
        """The most coverage within `PRICE`, at the lowest setting that gives it."""
        cheap = [point for point in self._wider if point.map_change >= -PRICE]
        return max(cheap, key=lambda point: point.coverage, default=None)

    @property
    def text(self) -> str:
        plain, price = self.points[0], f"at most {PRICE:.0%} of MAP"
        if isnan(plain.map_change):
            return f"{self.label} has no hits, so what diversity costs it is unknown."
        if not self._wider:
            return (
                f"No diversity setting widens the coverage of {self.label}, which is "
                f"{percent(plain.coverage)} of the catalogue."
            )
        point = self.choice or max(self._wider, key=lambda point: point.map)
        trade = (
            f"{percent(point.coverage)} of the catalogue in place of {percent(plain.coverage)}, "
            f"for {change(point.map_change)} in MAP"
        )
        setting = f"diversity={point.diversity:g}"
        if self.choice:
            return f"For {price}, {setting} buys {self.label} the most coverage: {trade}."
        return (
            f"No diversity setting that was tried buys {self.label} coverage for {price}. "
            f"The cheapest, {setting}, lists {trade}."
        )

    @property
    def _wider(self) -> list[Point]:
        return [point for point in self.points if point.coverage > self.points[0].coverage]
