"""What an experiment would have seen in a log's last weeks, with no treatment."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from b2p.data.dataset import Dataset
from b2p.data.durations import DAY
from b2p.errors import InputError
from b2p.experiments.analysis.contrasts import Contrast
from b2p.experiments.analysis.logs import attributed
from b2p.experiments.analysis.moments import Arm, Moments
from b2p.experiments.analysis.sample import Sample
from b2p.experiments.attribution import attribute
from b2p.experiments.design import Design
from b2p.experiments.goals import Goal
from b2p.experiments.planning.power import Spread

METRICS = ("converted", "returned", "events", "rating")  # those that need no lists
WEEK = 7 * DAY


class Stretch(NamedTuple):
    users: float
    spread: Spread
    variance_reduction: float


class Rehearsal:
    """A user's first event in a stretch stands for their first list."""

    def __init__(self, data: Dataset, window: int, cap: float | None) -> None:
        events = data.events.select(data.events.dated & (data.events.users >= 0))
        if not len(events.times):
            raise InputError("planning needs a log with users and times")
        columns = dict(zip(("user", "item", "time", "rating"), events, strict=True))
        self._events = pl.DataFrame(columns, nan_to_null=True)
        if not self._events["rating"].count():
            self._events = self._events.drop("rating")
        self._end, self._window, self._cap = int(events.times.max()) + 1, window, cap
        self.length = self._end - int(events.times.min())
        if self.length < DAY * 0.95:
            raise InputError("planning needs at least a day of the log, and is best with weeks")
        self._last = np.sort(self._events.group_by("user").agg(pl.col("time").max())["time"])
        self.measured = cache(self._measured)

    def users(self, length: int) -> float:
        """Distinct ones. Past the log's length, they keep growing as in its last stretch."""
        if length <= self.length:
            return float(len(self._last) - np.searchsorted(self._last, self._end - length))
        recent = min(WEEK, self.length // 2)
        pace = (len(self._last) - self.users(self.length - recent)) / recent
        return len(self._last) + pace * (length - self.length)

    def stretch(self, metric: str, length: int) -> Stretch:
        return Stretch(self.users(length), *self.measured(metric, min(length, self.length)))

    def sample(self, metric: str, length: int) -> Sample:
        inside = pl.col("time") >= self._end - length
        events = self._events.filter(pl.col("user").is_in(pl.col("user").filter(inside).implode()))
        lengths = events.filter(~inside).group_by("user").agg(history=pl.col("item").n_unique())
        shown = (
            events.filter(inside)
            .group_by("user")
            .agg(pl.col("time").min())
            .join(lengths, on="user", how="left")
            .with_columns(pl.col("history").fill_null(0), variant=pl.lit("a", pl.Enum(["a", "b"])))
        )
        design = Design([Goal(metric)], shares={"a": 1, "b": 1})
        return attributed(attribute([shown], events, self._window), design, None, [])

    def _measured(self, metric: str, length: int) -> tuple[Spread, float]:
        sample = self.sample(metric, length)
        outcome = sample.outcomes[metric]
        conversion = outcome.kind == "conversion"
        outcome = outcome.capped(self._cap) if self._cap and not conversion else outcome
        moments = Moments.of(outcome, [*sample.covariates.values()], sample.variants, (1,))
        arm = Arm.of(moments.sums[0], moments.centre)
        if not (arm.figure > 0 and arm.variance > 0):
            raise InputError(
                f"{metric} does not vary among the log's last users; "
                "choose another --metric, or give a conversion rate with --baseline"
            )
        test = Contrast.of(arm, arm, conversion)
        return Spread(arm.figure, test.variances[0], conversion), test.variance_reduction
