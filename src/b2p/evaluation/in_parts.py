"""A window of a log in parts. Users are judged where they are, and only their figures travel."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl

from b2p.data.histories import Histories
from b2p.data.ratings import has_ratings
from b2p.data.sampling import id_lots
from b2p.data.scattered.dataset import Rows, ScatteredDataset, dataset_of
from b2p.data.scattered.state import Elsewhere, Overview, Partial, Users
from b2p.data.splits import Scheme, Split
from b2p.data.splits.in_parts import Marked, ScatteredSplit, scattered_splits
from b2p.errors import InputError
from b2p.evaluation.candidates import Decoys
from b2p.evaluation.contenders import Fitted, Unable
from b2p.evaluation.diversity import METRICS, variants
from b2p.evaluation.measures import ERRORS, USUAL, Metric, parse_metrics
from b2p.evaluation.readings import Exposure
from b2p.evaluation.records import Record, Tested, WindowFacts
from b2p.evaluation.samples import Sample, pick_samples
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import Window
from b2p.kernels.arrays import Longs
from b2p.metrics.roc import Standings
from b2p.metrics.values import Values
from b2p.models import Auto, Model
from b2p.ranking.predictor import Predictor
from b2p.ranking.scorer import Scorer
from b2p.recommender.in_parts import scorer_of
from b2p.recommender.part_ranking import PartRanking, Prepare

R = TypeVar("R")
Options = tuple[int, float | None, Decoys | None]  # a `Window`'s k, relevant rating and decoys
_Found = list[Values] | Exposure | str  # Text says why a metric cannot be had.

_SUMS = ["users", "new_users", "users_with_nothing_relevant", "relevant"]
_SUMS += ["on_head", "on_tail", "on_new"]


class _Part(NamedTuple):
    """A part's test users: their histories before the window, and what they chose in it."""

    users: Users
    truth: Histories
    new_items: pl.Series

    def split(self, state: Partial, overview: Overview, repeats: bool, cutoff: int | None) -> Split:
        ids = self.users.ids
        train = dataset_of(Rows(ids, Histories.empty(0).as_events()), overview)
        vars(train)["state"] = state
        # A hash tells a user in several windows, whichever part they are in.
        people: Any = (id_lots(ids) * 2**53).astype(np.int64)
        rows = np.arange(len(ids), dtype=np.int32)
        return Split(train, ids, rows, self.truth, self.new_items, people, repeats, cutoff)


class _Observed(NamedTuple):
    """One scorer on some of the users, by metric."""

    people: list[Longs]
    found: dict[str, _Found]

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
                record.readings.setdefault(name, []).append(Values.joined(found).take(order))


def scattered_windows(
    data: ScatteredDataset, scheme: Scheme | Iterable[Split], repeats: bool, options: Options
) -> Iterator["ScatteredWindow"]:
    for split in scattered_splits(data, scheme, repeats):
        yield ScatteredWindow(data, split, repeats, options)


class ScatteredWindow:
    def __init__(
        self, data: ScatteredDataset, split: ScatteredSplit, repeats: bool, options: Options
    ) -> None:
        self.data, self.train, self.cutoff = data, split.train, split.cutoff
        self.repeats, self.options = repeats, options
        state = self.train.state
        _ = state.popularity(), state.mentions, state.people, state.ties  # what metrics read
        whole, common = data.state.common, state.common

        def tested(part: Marked) -> _Part:
            own, overview = dataset_of(part.rows, whole()), common()
            places = overview.catalogue.ids.find(own.catalogue.ids.values)
            train = dataset_of(part.rows.select(part.kept).renumbered(places), overview)
            made = Split.of(own, train, part.test, repeats)
            users = Users(made.user_ids, train.state.histories_of(made.users), Histories.empty(0))
            return _Part(users, made.truth, made.new_items)

        self._parts = split.marked.map(tested).kept()
        self._rated = self._parts.total(lambda part: int((~np.isnan(part.truth.ratings)).sum())) > 0
        self._ranking = PartRanking([], state, repeats)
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
        errors = {name: metric for name, metric in metrics.items() if metric.name in ERRORS}
        predicts = isinstance(scorer, Predictor) and has_ratings(self.train.state)
        if predicts and tuple(metrics) == USUAL:
            errors = parse_metrics(ERRORS)
        self._ranking = PartRanking([scorer, *varied.values()], self.train.state, self.repeats)
        found = self._observe(0, {n: m for n, m in metrics.items() if n not in errors})
        if errors:
            found.found.update(self._errors(scorer, errors, predicts))
        found._replace(found={name: found.found[name] for name in metrics | errors}).add_to(record)
        for at, value in enumerate(varied, 1):
            self._observe(at, METRICS).add_to(record.by_diversity.setdefault(value, Record({})))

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

    def _errors(
        self, scorer: Scorer, errors: dict[str, Metric], predicts: bool
    ) -> dict[str, _Found]:
        """Apart from the rest, since kNN needs everyone's ratings, which may be too many."""
        try:
            ranking = (
                PartRanking([scorer], self.train.state, self.repeats, predicts)
                if predicts
                else None
            )
            return self._observe(0, errors, ranking).found
        except InputError as error:
            return dict.fromkeys(errors, str(error))

    def _observe(
        self, at: int, metrics: dict[str, Metric], ranking: PartRanking | None = None
    ) -> _Observed:
        def observe(window: Window, scorers: list[Scorer]) -> _Observed:
            trial = Trial(Fitted(window, scorers[at]))
            found = {name: _found(metric, trial) for name, metric in metrics.items()}
            return _Observed([window.split.people.astype(np.int64)], found)

        return self._each(observe, _Observed.plus, ranking=ranking)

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
        ranking: PartRanking | None = None,
    ) -> R:
        """The sum over the parts that have test users, or with `empty` over all."""
        options, common, rated = self.options, self.train.state.common, self._rated
        how = self.repeats, self.cutoff

        def on_part(part: _Part, prepared: Prepare) -> list[R]:
            if not (empty or len(part.users.ids)):
                return []
            scorers, state = prepared(part.users)
            window = Window(part.split(state, common(), *how), *options)
            vars(window)["rated"] = rated  # This part's users may happen to have rated nothing.
            return [work(window, scorers)]

        results = (ranking or self._ranking).map(self._parts, on_part)
        return results.total(list, lambda a, b: [add(*a, *b)] if a and b else a + b)[0]


def _found(metric: Metric, trial: Trial) -> _Found:
    apart = "it needs all users in one place, and the log is in parts"
    try:
        found = apart if "pooled" in metric else metric.observe(trial)
    except (Unable, Elsewhere) as error:
        return apart if isinstance(error, Elsewhere) else str(error)
    return [found] if isinstance(found, Values) else found
