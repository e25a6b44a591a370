"""From users' readings to figures, intervals and paired tests, for any group of users."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from b2p.data import strata
from b2p.data.memo import Memo
from b2p.errors import InputError
from b2p.evaluation.groups import GROUPS
from b2p.evaluation.readings import Reading, Shared
from b2p.evaluation.records import Record, Tested
from b2p.kernels.arrays import Doubles, Indices, Longs, Mask
from b2p.metrics.estimates import UNKNOWN, Estimate, Mean, holm, jackknife
from b2p.metrics.values import Values


@dataclass(frozen=True)
class Comparison:
    """A model against another, on the same users."""

    model: str
    against: str
    metric: str
    group: str
    users: int
    difference: Estimate
    lift: Estimate  # the difference as a share of the other's figure
    p_value: float  # after Holm's correction for all that were made with it

    @property
    def bounded_lift(self) -> tuple[float, float, float]:
        """The lift and the ends of its interval. No figure can lose more than all of itself."""
        low, high = self.lift.interval
        return self.lift.value, max(low, -1.0), high

    def row(self) -> dict[str, Any]:
        row: dict[str, Any] = {"model": self.model, "against": self.against, "metric": self.metric}
        row |= {"group": self.group, "users": self.users}
        for name, estimate in (("difference", self.difference), ("lift", self.lift)):
            low, high = estimate.interval
            row |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
        return row | {"p_value": self.p_value, "p_uncorrected": self.difference.p_value}


class Figures:
    """Overall figures are means of the windows' figures. A group's pool its users' windows."""

    def __init__(self, tested: list[Tested], records: dict[str, Record]) -> None:
        self._tested, self._records, self._memo = tested, records, Memo()

    def has(self, label: str | None, metric: str) -> bool:
        return label in self._records and metric in self._records[label].readings

    def users(self, group: str) -> int:
        """A user counts once for each window that they are in."""
        first, last = _span(group)
        return int(self._sizes[first : last + 1].sum())

    def peopled(self, groups: str | Iterable[str]) -> list[str]:
        """Those of these groups that have any user."""
        return [*filter(self.users, [groups] if isinstance(groups, str) else groups)]

    def estimate(self, label: str, metric: str, group: str = "all") -> Estimate:
        def compute() -> Estimate:
            values = self.values(label, metric)
            if values is None:
                figures = self._shared(label, metric, group)
                return jackknife(float(figures[0]), figures[1:])
            return self._mean(values, self._rows(group, values), group).estimate()

        return self._memo((label, metric, group), compute) if self.has(label, metric) else UNKNOWN

    def by_window(self, label: str, metric: str) -> list[float]:
        def figure(reading: Reading) -> float:
            if isinstance(reading, Shared):
                return float(reading.figures[0, 0])
            return _alone(reading).value

        return [figure(reading) for reading in self._records[label].readings[metric]]

    def differences_by_window(self, model: str, other: str, metric: str) -> list[Estimate]:
        """Paired within each window, for a metric that every user has a value of."""
        sides = (cast(list[Values], self._records[who].readings[metric]) for who in (model, other))
        return [_alone(a).minus(_alone(b)).estimate() for a, b in zip(*sides, strict=True)]

    def values(self, label: str, metric: str) -> Values | None:
        """Every window's users in turn; None for a figure that users share, such as coverage."""
        readings = self._records[label].readings[metric]
        if isinstance(readings[0], Shared):
            return None
        return Values.joined(cast(list[Values], readings))

    def compare(
        self, pairs: Iterable[tuple[str, str]], metric: str, groups: Iterable[str]
    ) -> list[Comparison]:
        groups = self.peopled(groups)
        tests = [
            self._paired(model, other, metric, group)
            for model, other in pairs
            if self.has(model, metric) and self.has(other, metric)
            for group in groups
        ]
        corrected = holm(np.array([test.p_value for test in tests])).tolist()
        return [replace(test, p_value=p) for test, p in zip(tests, corrected, strict=True)]

    @cached_property
    def windows(self) -> Indices:
        sizes = [len(part.history) for part in self._tested]
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @cached_property
    def history(self) -> Longs:
        return np.concatenate([part.history for part in self._tested])

    @cached_property
    def strata(self) -> Indices:
        return strata.group_of(self.history).astype(np.int32)

    def _paired(self, model: str, other: str, metric: str, group: str) -> Comparison:
        ours, theirs = self.values(model, metric), self.values(other, metric)
        if ours is None or theirs is None:
            own, base = (self._shared(label, metric, group) for label in (model, other))
            ratio = own / np.where(base > 0, base, np.nan) - 1
            difference, lift = (jackknife(float(x[0]), x[1:]) for x in (own - base, ratio))
            users = self.users(group)
        else:
            rows = self._rows(group, ours) & ~np.isnan(theirs.x)
            a, b = (self._mean(values, rows, group) for values in (ours, theirs))
            difference, lift = a.minus(b).estimate(), a.over(b).estimate()
            users = int(np.count_nonzero(rows))
        return Comparison(model, other, metric, group, users, difference, lift, difference.p_value)

    def _rows(self, group: str, values: Values) -> Mask:
        first, last = _span(group)
        return (self.strata >= first) & (self.strata <= last) & ~np.isnan(values.x)

    def _mean(self, values: Values, rows: Mask, group: str) -> Mean:
        kept = slice(None) if rows.all() else np.flatnonzero(rows)
        if len(self._tested) == 1:
            return Mean.of(values.take(kept), None)
        windows = self.windows[kept] if group == "all" else None
        return Mean.of(values.take(kept), self._people[kept], windows)

    def _shared(self, label: str, metric: str, group: str) -> Doubles:
        """The mean over the windows in which the group has users."""
        _span(group)
        readings = cast(list[Shared], self._records[label].readings[metric])
        figures = np.array([reading.figures[list(GROUPS).index(group)] for reading in readings])
        present = ~np.isnan(figures[:, 0])
        return np.asarray(figures[present].mean(axis=0) if present.any() else figures[0])

    @cached_property
    def _people(self) -> Indices:
        people = np.concatenate([part.people for part in self._tested])
        return np.unique(people, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def _sizes(self) -> Longs:
        return np.bincount(self.strata, minlength=len(strata.NAMES))


def _span(group: str) -> tuple[int, int]:
    if group not in GROUPS:
        raise InputError(f"there is no group {group!r}. There are: {', '.join(GROUPS)}")
    return GROUPS[group]


def _alone(window: Values) -> Mean:
    return Mean.of(window.take(~np.isnan(window.x)), None)
