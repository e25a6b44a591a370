"""Fit every model on each window, and keep its readings."""

import logging
import time
from dataclasses import dataclass

import polars as pl

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.data.durations import format_instant
from b2p.data.summary import remarks
from b2p.errors import InputError
from b2p.evaluation.contenders import Contender, Fitted, Given
from b2p.evaluation.diversity import METRICS, variants
from b2p.evaluation.entrants import Entrant, Entrants
from b2p.evaluation.in_parts import ScatteredWindow
from b2p.evaluation.measures import ERRORS, USUAL, Metric, parse_metrics
from b2p.evaluation.records import Record, Tested
from b2p.evaluation.samples import Sample, pick_samples
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import Window
from b2p.models import Model
from b2p.models.auto.auto import Auto

_CURVE_SCORES = 2**23  # for each model and window: a fraction of a second
_log = logging.getLogger("b2p")


@dataclass
class Run:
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
