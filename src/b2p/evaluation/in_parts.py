"""A window of a log in parts. Users are judged where they are, and only their figures travel."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from b2p.data.histories import Histories
from b2p.data.sampling import id_lots
from b2p.data.scattered.dataset import Rows, ScatteredDataset, dataset_of
from b2p.data.scattered.state import Elsewhere, Overview, Partial, Users
from b2p.data.splits import Split
from b2p.evaluation.candidates import Decoys
from b2p.evaluation.contenders import Fitted, Unable
from b2p.evaluation.diversity import METRICS, variants
from b2p.evaluation.measures import Exposure, Metric
from b2p.evaluation.records import Record, Tested, WindowFacts
from b2p.evaluation.samples import Sample, pick_samples
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import Window
from b2p.kernels.arrays import Longs
from b2p.metrics.roc import Standings
from b2p.metrics.values import Values
from b2p.models import Auto, Model
from b2p.ranking.scorer import Scorer
from b2p.recommender.in_parts import ranking_in_parts, scorer_of

R = TypeVar("R")
Options = tuple[int, float | None, Decoys | None]  # a `Window`'s k, relevant rating and decoys

_SUMS = ["users", "new_users", "users_with_nothing_relevant", "relevant"]
_SUMS += ["on_head", "on_tail", "on_new"]


class _Part(NamedTuple):
    """A part's test users: their histories before the window, and what they chose in it."""

    users: Users
    truth: Histories
    new_items: pl.Series

    def split(self, state: Partial, overview: Overview, repeats: bool) -> Split:
        ids = self.users.ids
        train = dataset_of(Rows(ids, Histories.empty(0).as_events()), overview)
        vars(train)["state"] = state
        # A hash tells a user in several windows, whichever part they are in.
        people: Any = (id_lots(ids) * 2**53).astype(np.int64)
        rows = np.arange(len(ids), dtype=np.int32)
        return Split(train, ids, rows, self.truth, self.new_items, people, repeats, train.now)


class _Observed(NamedTuple):
    """One scorer on some of the users, by metric. Text says why a metric cannot be had."""

    people: list[Longs]
    found: dict[str, list[Values] | Exposure | str]

    def plus(self, other: "_Observed") -> "_Observed":
        found = {}
        for name, ours in self.found.items():
            theirs = other.found[name]
            if isinstance(ours, Exposure) and isinstance(theirs, Exposure):
                ours = ours.plus(theirs)
            elif isinstance(ours, list) and isinstance(theirs, list):
                ours = ours + theirs
            found[name] = theirs if isinstance(theirs, str) else ours
        return _Observed(self.people + other.people, found)

    def add_to(self, record: Record) -> None:
        order = np.concatenate(self.people).argsort()
        for name, found in self.found.items():
            if isinstance(found, str) or name in record.unable:
                record.unable.setdefault(name, str(found))
                record.readings.pop(name, None)
            elif isinstance(found, Exposure):
                record.readings.setdefault(name, []).append(found.shared())
            else:
                x, weights, root = Values.joined(found)
                values = Values(x[order], None if weights is None else weights[order], root)
                record.readings.setdefault(name, []).append(values)


@dataclass(eq=False)
class ScatteredWindow:
    data: ScatteredDataset
    cutoff: int
    horizon: int
    repeats: bool
    options: Options

    def __post_init__(self) -> None:
        self.train = self.data.before(self.cutoff, self.horizon)
        state, cutoff, repeats = self.train.state, self.cutoff, self.repeats
        _ = state.popularity(), state.mentions, state.people, state.ties  # what metrics read
        whole, common = self.data.state.common, state.common

        def split(rows: Rows) -> _Part:
            data, overview, times = dataset_of(rows, whole()), common(), rows.events.times
            places = overview.catalogue.ids.find(data.catalogue.ids.values)
            earlier = rows.select(rows.events.dated & (times < cutoff)).renumbered(places)
            train = dataset_of(earlier, overview)
            inside = (times >= cutoff) & (times < cutoff + overview.clock.horizon)
            made = Split.of(data, train, inside, repeats)
            users = Users(made.user_ids, train.state.histories_of(made.users), Histories.empty(0))
            return _Part(users, made.truth, made.new_items)

        self._parts = self.data.rows.map(split).kept()
        self._prepared = ranking_in_parts([], state, repeats)
        self.tested, self._lead = self._census()

    def judge(
        self, model: Model, record: Record, metrics: dict[str, Metric], diversities: list[float]
    ) -> None:
        started = time.perf_counter()
        scorer = scorer_of(self.train, model)
        record.fit_seconds.append(time.perf_counter() - started)
        record.notes = list(scorer.notes)
        varied = {}
        if isinstance(model, Auto) and diversities:
            varied = dict(variants(model, scorer, diversities))
        records = [record, *(record.by_diversity.setdefault(v, Record({})) for v in varied)]
        self._prepared = ranking_in_parts(
            [scorer, *varied.values()], self.train.state, self.repeats
        )
        for at, own in enumerate(records):
            self._observe(at, METRICS if at else metrics).add_to(own)

    def samples(self) -> list[Sample]:
        whole = self.data.state.common
        return self._on_lead(lambda window, _: pick_samples(window, whole().catalogue))

    def detail(
        self, label: str, record: Record, samples: list[Sample], scores: int
    ) -> list[Sample]:
        """The latest model's curves and sample lists, from one part's users: a random sample."""
        whole = self.data.state.common

        def gather(window: Window, scorers: list[Scorer]) -> tuple[Standings, list[Sample]]:
            trial = Trial(Fitted(window, scorers[0]))
            for sample in samples:
                sample.add(label, window, whole().catalogue, trial.lists)
            return trial.sampled_standings(scores), samples

        standings, filled = self._on_lead(gather)
        record.trace(standings)
        return filled

    def _census(self) -> tuple[Tested, int]:
        """Who is tested, and the first user of the part with the most that is relevant."""

        def census(window: Window, _: list[Scorer]) -> list[tuple[Tested, pl.Series]]:
            items = np.unique(window.relevant.items)
            ids = pl.concat([window.state.catalogue.ids.values, window.split.new_items])
            return [(Tested.of(window), ids.gather(items[window.segment("new", items)]))]

        parts, new = zip(*self._each(census, lambda a, b: a + b, empty=True), strict=True)
        sums = {name: sum(getattr(part.facts, name) for part in parts) for name in _SUMS}
        events, items = int(self.train.census.events.sum()), pl.concat(new).n_unique()
        facts: WindowFacts = replace(parts[0].facts, **sums, train_events=events, new_items=items)
        people = np.concatenate([part.people for part in parts])
        order, lead = people.argsort(), max(parts, key=lambda part: part.facts.relevant)
        ids = pl.concat([part.user_ids for part in parts]).gather(order)
        history = np.concatenate([part.history for part in parts])[order]
        return Tested(facts, ids, people[order], history), int(lead.people.max(initial=0))

    def _observe(self, at: int, metrics: dict[str, Metric]) -> _Observed:
        def observe(window: Window, scorers: list[Scorer]) -> _Observed:
            trial = Trial(Fitted(window, scorers[at]))
            found = {name: _found(metric, trial) for name, metric in metrics.items()}
            return _Observed([window.split.people.astype(np.int64)], found)

        return self._each(observe, _Observed.plus)

    def _on_lead(self, work: Callable[[Window, list[Scorer]], R]) -> R:
        lead = self._lead

        def only(window: Window, scorers: list[Scorer]) -> list[R]:
            return [work(window, scorers)] if lead in window.split.people else []

        return self._each(only, lambda a, b: a + b)[0]

    def _each(
        self,
        work: Callable[[Window, list[Scorer]], R],
        add: Callable[[R, R], R],
        empty: bool = False,
    ) -> R:
        """The sum over the parts that have test users, or with `empty` over all."""
        prepared, options, common = self._prepared, self.options, self.train.state.common
        repeats = self.repeats

        def on_part(part: _Part) -> list[R]:
            if not (empty or len(part.users.ids)):
                return []
            scorers, state = prepared(part.users)
            return [work(Window(part.split(state, common(), repeats), *options), scorers)]

        return self._parts.total(on_part, lambda a, b: [add(*a, *b)] if a and b else a + b)[0]


def _found(metric: Metric, trial: Trial) -> list[Values] | Exposure | str:
    apart = "it needs all users in one place, and the log is in parts"
    try:
        found = apart if "pooled" in metric else metric.observe(trial)
    except (Unable, Elsewhere) as error:
        return apart if isinstance(error, Elsewhere) else str(error)
    return [found] if isinstance(found, Values) else found
