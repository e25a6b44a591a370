"""What an evaluation keeps of each window and each model, once the fits are gone."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, get_args

import numpy as np
import polars as pl

from b2p.data.durations import to_datetime
from b2p.evaluation.contenders import Unable
from b2p.evaluation.measures import Metric
from b2p.evaluation.readings import Reading
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import SEGMENTS, Window
from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.metrics.roc import Averaging, Standings


@dataclass(frozen=True)
class WindowFacts:
    start: datetime | None  # None unless the split is by time
    end: datetime | None
    train_events: int
    catalogue: int
    users: int
    new_users: int
    users_with_nothing_relevant: int
    relevant: int  # pairs of a user and an item
    on_head: int
    on_tail: int
    on_new: int
    new_items: int  # distinct, among the relevant

    @classmethod
    def of(cls, window: Window) -> "WindowFacts":
        split, items = window.split, window.relevant.items
        head, tail, new = (window.segment(name, items) for name in SEGMENTS)
        return cls(
            start=None if split.cutoff is None else to_datetime(split.cutoff),
            end=None if split.cutoff is None else to_datetime(split.cutoff + split.train.horizon),
            train_events=len(split.train.events.users),
            catalogue=window.items,
            users=window.users,
            new_users=int(np.count_nonzero(window.history == 0)),
            users_with_nothing_relevant=int(np.count_nonzero(window.relevant.lengths == 0)),
            relevant=len(items),
            on_head=int(np.count_nonzero(head)),
            on_tail=int(np.count_nonzero(tail)),
            on_new=int(np.count_nonzero(new)),
            new_items=len(np.unique(items[new])),
        )


@dataclass(frozen=True, eq=False)
class Tested:
    """A window's test users."""

    facts: WindowFacts
    user_ids: pl.Series
    people: Indices
    history: Longs

    @classmethod
    def of(cls, window: Window) -> "Tested":
        split = window.split
        return cls(WindowFacts.of(window), split.user_ids, split.people, window.history)


@dataclass(eq=False)
class Record:
    """One model's results. Each list has an entry per window."""

    about: dict[str, Any]
    readings: dict[str, list[Reading]] = field(default_factory=dict)
    unable: dict[str, str] = field(default_factory=dict)  # metric: why
    curves: dict[str, list[Doubles]] = field(default_factory=dict)  # by kind of averaging
    curve_users: int = 0
    fit_seconds: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    by_diversity: dict[float, "Record"] = field(default_factory=dict)

    def take(self, trial: Trial, metrics: dict[str, Metric]) -> None:
        """Add a window's readings."""
        for name, metric in metrics.items():
            try:
                if name not in self.unable:
                    reading = metric.read(trial)
                    self.readings.setdefault(name, []).append(reading)
            except Unable as error:
                self.unable[name] = str(error)
                self.readings.pop(name, None)

    def trace(self, standings: Standings) -> None:
        """Add a window's ROC curves."""
        self.curve_users += len(standings.irrelevant)
        for averaging in get_args(Averaging):
            self.curves.setdefault(averaging, []).append(standings.curve(averaging))

    @property
    def described(self) -> str:
        if self.about["model"] is None:
            return "Lists that another system made"
        settings = [f"{k}={v}" for k, v in self.about["settings"].items() if v not in (None, "")]
        seconds = [f"(fitted in {np.mean(self.fit_seconds):.2g} s)"] if self.fit_seconds else []
        return " ".join([self.about["model"], *settings, *seconds])
