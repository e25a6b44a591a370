"""The recommenders of a replay. They hear of the log only through `Recommender.update`."""

import time
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from b2p.data.dataset import Dataset
from b2p.evaluation.contenders import Given
from b2p.evaluation.replay.schedules import Schedule
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import Window
from b2p.kernels.arrays import Indices
from b2p.models import Model
from b2p.recommender import Recommender
from b2p.recommender.model_file import Fitted

_INSTANT = pl.Datetime("us", "UTC")


@dataclass
class Cost:
    """What a schedule would take alone. Updates leave some of their work to the next lists."""

    fits: int = 0
    fit_seconds: float = 0.0
    update_seconds: float = 0.0
    list_seconds: float = 0.0


@dataclass(eq=False)
class _Service:
    recommender: Recommender
    until: int  # It has had every event before this,
    items: pl.Series  # and these items.


@dataclass(eq=False)
class Services:
    """One recommender for all the schedules that were last fitted at the same step."""

    data: Dataset
    model: Model
    schedules: list[Schedule]
    cutoffs: list[int]
    notes: tuple[str, ...] = ()  # of the first fit
    _running: dict[tuple[int, bool], _Service] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.costs = {schedule.label: Cost() for schedule in self.schedules}

    def trials(self, step: int, window: Window) -> dict[str, Trial]:
        """Each schedule's lists for a step. Steps come in order, and any may be skipped."""
        sharing: dict[tuple[int, bool], list[str]] = {}
        for schedule in self.schedules:
            key = schedule.last_fit(step), schedule.updated
            sharing.setdefault(key, []).append(schedule.label)
        self._running = {key: kept for key, kept in self._running.items() if key in sharing}
        for fit in sorted({fit for fit, _ in sharing.keys() - self._running.keys()}):
            self._start(window, fit, {key: who for key, who in sharing.items() if key[0] == fit})

        trials: dict[str, Trial] = {}
        split = window.split
        for (fit, updated), labels in sharing.items():
            service = self._running[fit, updated]
            updating = self._catch_up(service, split.train) if updated else 0.0
            started = time.perf_counter()
            lists = service.recommender.recommend(
                split.user_ids, window.k, repeats=split.repeats, time=split.train.now
            )
            for label in labels:
                self.costs[label].update_seconds += updating
                self.costs[label].list_seconds += time.perf_counter() - started
            rows = lists.lazy().select("user_id", "item_id", pl.col("rank").cast(pl.Int64))
            served = _Nothing if lists.is_empty() else Given
            trials |= dict.fromkeys(labels, Trial(served(window, rows)))
        return trials

    def _start(self, window: Window, step: int, sharing: dict[tuple[int, bool], list[str]]) -> None:
        train = window.split.train
        if train.now != self.cutoffs[step]:  # The fit fell due in a step that was skipped.
            train = self.data.before(self.cutoffs[step], train.horizon)
        started = time.perf_counter()
        fitted = Fitted(self.model, self.model.fit(train), train.state, ())
        seconds = time.perf_counter() - started
        if not step:
            self.notes = fitted.scorer.notes
        for key, labels in sharing.items():
            self._running[key] = _Service(Recommender(fitted), train.now, _ids(train))
            for label in labels:
                self.costs[label].fits += 1
                self.costs[label].fit_seconds += seconds

    def _catch_up(self, service: _Service, past: Dataset) -> float:
        """Update it with what `past` has gained, and give the seconds that took."""
        events, items = _events_since(past, service.until), _items_besides(past, service.items)
        service.until, service.items = past.now, _ids(past)
        started = time.perf_counter()
        if events.height or items.height:
            service.recommender.update(*(part if part.height else None for part in (events, items)))
        return time.perf_counter() - started


class _Nothing(Given):
    """The step's users have every item that the recommender knows."""

    def lists(self) -> Indices:
        return np.full((self.window.users, 1), -1, np.int32)


def _ids(past: Dataset) -> pl.Series:
    return past.catalogue.ids.values


def _events_since(past: Dataset, start: int) -> pl.DataFrame:
    events = past.events.select(past.events.times >= start)
    return pl.DataFrame(
        {
            "user_id": past.users.values.gather(pl.Series(events.users).replace(-1, None)),
            "item_id": _ids(past).gather(events.items),
            "timestamp": pl.Series(events.times).cast(_INSTANT),
            "rating": pl.Series(events.ratings, nan_to_null=True),
        }
    )


def _items_besides(past: Dataset, known: pl.Series) -> pl.DataFrame:
    new = past.catalogue.frame.filter(~pl.col("item_id").is_in(known.implode()))
    return new.select("item_id", "title", "genres", pl.col("published").cast(_INSTANT))
