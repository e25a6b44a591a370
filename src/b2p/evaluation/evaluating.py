"""Fit every model on every split, and take its readings."""

import logging
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from b2p import progress
from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration, format_duration, format_instant
from b2p.data.reading import Source, scan_lists
from b2p.data.scattered.dataset import ScatteredDataset
from b2p.data.splits import ByTime, Scheme, Split, scheme_named
from b2p.data.summary import remarks
from b2p.errors import InputError, check_whole
from b2p.evaluation.candidates import Decoys
from b2p.evaluation.contenders import Contender, Fitted, Given
from b2p.evaluation.diversity import DIVERSITIES, METRICS, checked_diversities, variants
from b2p.evaluation.entrants import Entrant, Entrants, Named, entrants_of
from b2p.evaluation.in_parts import ScatteredWindow
from b2p.evaluation.measures import ERRORS, USUAL, Metric, parse_metrics
from b2p.evaluation.records import Record, Tested
from b2p.evaluation.result import WHOLE_CATALOGUE, Evaluation, Setup
from b2p.evaluation.samples import Sample, pick_samples
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import Window
from b2p.metrics.hits import LONGEST_LIST
from b2p.models import Model
from b2p.models.auto.auto import Auto
from b2p.report.numbers import counted

_FEW_USERS = 300
_CURVE_SCORES = 2**23  # for each model and window: a fraction of a second

_log = logging.getLogger("b2p")


def evaluate(
    data: Dataset,
    models: Named | Iterable[Named] | Mapping[str, Named] | None = None,
    *,
    lists: Source | Mapping[str, Source] | None = None,
    baseline: Named | None = "trending",
    split: str | Scheme | Iterable[Split] = "time",
    cutoff: Instant | list[Instant] | None = None,
    windows: int | None = None,
    horizon: Duration | None = None,
    k: int = 20,
    metrics: str | Iterable[str] = USUAL,
    decoys: int | Decoys | None = None,
    relevant_rating: float | None = None,
    repeats: bool = False,
    details: bool = True,
    diversities: Iterable[float] | None = None,
) -> Evaluation:
    """Compare models on the last steps of a log, each fitted on what came before.

    Args:
        models: Models or their names, or a dict of them by label. The verdict is about the first.
            By default, the default model, trending, popularity, b2p and ease.
        lists: Another system's lists for one window, as a file or frame, or a dict by label.
        baseline: The label to compare the others with, or a model to add for that.
        split: "time", "rating", "user" or "item"; one of `ByTime` and its kin; or ready splits.
        cutoff, windows, horizon: As in `ByTime`.
        metrics: Names, with options after colons. The verdict rests on the first for accuracy.
        decoys: Rank the test items among this many others, not in the whole catalogue.
        relevant_rating: Test items rated lower are irrelevant. By default, the data's `min_rating`.
        repeats: Lists may hold items that the user has, and choosing one again is a hit.
        details: Also gather the ROC curves and sample lists that the report shows.
        diversities: The settings on the diversity curve of an `auto` model, which takes no more
            fits. By default several, or none without `details`.
    """
    check_dataset(data, "evaluate")
    check_whole(k, "k", 1, LONGEST_LIST)
    measures = parse_metrics(metrics)
    entrants = entrants_of(models, _read(lists), baseline, data.state.timed)
    scheme = _scheme(split, bool(entrants.given), cutoff=cutoff, windows=windows, horizon=horizon)
    threshold = threshold_of(data, relevant_rating)
    decoys = decoys if decoys is None or isinstance(decoys, Decoys) else Decoys(decoys)
    if decoys and entrants.given:
        raise InputError("--lists does not go with --decoys: a file cannot rank other items")

    if diversities is None:
        diversities = DIVERSITIES if details else ()
    # Decoys are ranked by their scores, which diversity does not change.
    run = _Run(
        data, entrants, measures, details, [] if decoys else checked_diversities(diversities)
    )
    step = end = 0
    if isinstance(data, ScatteredDataset):
        if entrants.given or not isinstance(scheme, ByTime):
            raise InputError("a log in parts takes only splits by time, and no --lists")
        cutoffs, step = scheme.plan(data)
        for start in cutoffs:
            run.add(ScatteredWindow(data, start, step, repeats, (int(k), threshold, decoys)))
        end = cutoffs[-1] + step
    else:
        for part in scheme.splits(data, repeats) if isinstance(scheme, Scheme) else scheme:
            run.add(Window(part, int(k), threshold, decoys))
            repeats = part.repeats
            if part.cutoff is not None:
                step, end = part.train.horizon, part.cutoff + part.train.horizon
            del part  # before the next is made
    run.check()
    if isinstance(scheme, ByTime) and step:
        run.notes += time_notes(data, scheme, step, end)
        if (users := sum(part.facts.users for part in run.tested)) < _FEW_USERS:
            run.notes.append(
                f"Only {counted(users, 'user')} came in the tests; more --windows or a longer "
                "--horizon would narrow the intervals."
            )
    setup = Setup(
        data=data.size,
        split=str(scheme) if isinstance(scheme, Scheme) else "as given",
        horizon=format_duration(step) if step else None,
        k=int(k),
        candidates=str(decoys or WHOLE_CATALOGUE),
        decoys=decoys.count if decoys else None,
        relevant_rating=threshold,
        repeats=repeats,
    )
    return Evaluation(
        setup, entrants, run.tested, run.records, run.failures, run.samples, run.notes
    )


@dataclass
class _Run:
    """Windows come one at a time and models one at a time, so memory holds one fit."""

    data: Dataset
    entrants: Entrants
    metrics: dict[str, Metric]
    details: bool
    diversities: list[float]

    def __post_init__(self) -> None:
        self.records = {label: Record(self.entrants.about(label)) for label in self.entrants.all}
        self.notes = list(remarks(self.data.state, self.data.notes, chose_horizon=False))
        self.tested: list[Tested] = []
        self.failures: dict[str, str] = {}
        self.samples: list[Sample] = []
        self.first_bug: Exception | None = None

    def add(self, window: Window | ScatteredWindow) -> None:
        tested = Tested.of(window) if isinstance(window, Window) else window.tested
        if not tested.facts.relevant:
            cutoff = window.split.cutoff if isinstance(window, Window) else window.cutoff
            which = "A split" if cutoff is None else f"The window from {format_instant(cutoff)}"
            self.notes.append(f"{which} is left out: no user chose a relevant item in it.")
            return
        if self.tested and self.entrants.given:
            raise InputError("lists from a file were made at one moment, and fit only one window")
        self.tested.append(tested)
        if self.details:
            self.samples = (
                pick_samples(window, self.data.catalogue)
                if isinstance(window, Window)
                else window.samples()
            )
        for label in list(self.records):
            try:
                with progress.waiting(f"Window {len(self.tested)}: {label}"):
                    self._judge(label, self.entrants.all[label], window)
            except Exception as error:  # Whatever went wrong, the other models' results stand.
                said = str(error).strip().partition("\n")[0]
                known = isinstance(error, InputError)
                self.failures[label] = said if known else f"{type(error).__name__}: {said}"
                if not known and label == self.entrants.asked[0]:
                    self.first_bug = error
                del self.records[label]
                _log.debug("%s failed", label, exc_info=True)

    def check(self) -> None:
        if not self.tested:
            raise InputError(
                "too little data: no user chose a relevant item in the test part "
                "(see --horizon, --cutoff and --repeats)"
            )
        asked = [self.records[label] for label in self.entrants.asked if label in self.records]
        if not asked:
            label = self.entrants.asked[0]
            if self.first_bug:  # With no results to lose, the traceback is worth more.
                raise self.first_bug
            raise InputError(f"{label} cannot be evaluated: {self.failures[label]}")
        if not any(record.readings for record in asked):
            label = next(label for label in self.entrants.asked if label in self.records)
            metric, why = next(iter(self.records[label].unable.items()))
            raise InputError(f"{label} has no {metric}: {why}")

    def _judge(self, label: str, entrant: Entrant, window: Window | ScatteredWindow) -> None:
        record, started = self.records[label], time.perf_counter()
        if isinstance(window, ScatteredWindow):
            assert isinstance(entrant, Model)
            window.judge(entrant, record, self.metrics, self.diversities)
            if self.details:
                self.samples = window.detail(label, record, self.samples, _CURVE_SCORES)
            return
        contender: Contender
        if isinstance(entrant, pl.LazyFrame):
            contender = Given(window, entrant)
        else:
            contender = Fitted(window, entrant.fit(window.split.train))
            record.fit_seconds.append(time.perf_counter() - started)
            if isinstance(entrant, Auto) and self.diversities:
                for value, scorer in variants(entrant, contender.scorer, self.diversities):
                    varied = record.by_diversity.setdefault(value, Record({}))
                    varied.take(Trial(Fitted(window, scorer)), METRICS)
        trial = Trial(contender)
        record.take(trial, self.metrics)
        if tuple(self.metrics) == USUAL and contender.predicts:
            record.take(trial, parse_metrics(ERRORS))
        record.notes = list(contender.notes)
        if self.details:
            record.trace(trial.sampled_standings(_CURVE_SCORES))
            for sample in self.samples:
                sample.add(label, window, self.data.catalogue, trial.lists)


def _read(lists: Source | Mapping[str, Source] | None) -> dict[str, pl.LazyFrame]:
    if lists is None:
        return {}
    sources = lists if isinstance(lists, Mapping) else {"lists": lists}
    return {str(label): scan_lists(source) for label, source in sources.items()}


def _scheme(
    split: str | Scheme | Iterable[Split], given_lists: bool, **options: object
) -> Scheme | Iterable[Split]:
    options = {key: value for key, value in options.items() if value is not None}
    if options and not isinstance(split, str):
        raise InputError(f"with a split of your own, {next(iter(options))} goes in the split")
    scheme = scheme_named(split, **options) if isinstance(split, str) else split
    if given_lists and isinstance(scheme, ByTime) and scheme.cutoff is None:
        raise InputError("--lists needs --cutoff: the moment at which the lists were made")
    return scheme


def check_dataset(data: object, taker: str) -> None:
    if not isinstance(data, Dataset):
        raise InputError(f"{taker} takes a Dataset: make one with b2p.Dataset.read or .from_frame")


def threshold_of(data: Dataset, relevant_rating: float | None) -> float | None:
    if relevant_rating is None:
        return data.min_rating
    if not isinstance(relevant_rating, int | float | np.number):
        raise InputError(f"--relevant-rating is a number, not {relevant_rating!r}")
    if not data.summed(lambda events: int((events.ratings >= relevant_rating).sum())):
        raise InputError(
            f"the log has no rating that reaches --relevant-rating {relevant_rating:g}"
        )
    return float(relevant_rating)


def time_notes(data: Dataset, scheme: ByTime, step: int, end: int) -> list[str]:
    notes = []
    if data.chose_horizon and scheme.horizon is None:
        notes.append(
            f"Chose a horizon of {format_duration(step)} from the log's pace before the first "
            "window; --horizon sets another."
        )
    if scheme.cutoff is None and (later := data.summed(lambda e: int((e.times >= end).sum()))):
        notes.append(
            f"The log trails off: its {later:,} events from {format_instant(end)} on are too "
            "few for a window, and are left out."
        )
    if end - data.now > step / 2:
        notes.append(f"The log ends {format_duration(end - data.now)} before the last window does.")
    return notes
