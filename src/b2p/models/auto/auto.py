"""The default model."""

import math
import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.data.durations import DAY, SECOND, format_duration, parse_duration
from b2p.data.sampling import on_sample
from b2p.errors import InputError
from b2p.kernels.arrays import Floats
from b2p.kernels.products import blas_threads
from b2p.kernels.threads import over_ranges, thread_count
from b2p.models.auto import forecast, habits
from b2p.models.auto.guard import Finding
from b2p.models.auto.lessons import Lessons
from b2p.models.auto.mix import FEATURES, Mix, weights_of
from b2p.models.auto.reach import Reach
from b2p.models.auto.steps import STEPS, Step, earlier_splits
from b2p.models.auto.variety import Variety
from b2p.models.model import Model
from b2p.models.settings import Span, setting
from b2p.ranking.scorer import Scorer

_SMALL = 1_000_000  # events
# What a log too short to learn from gets, and what thin evidence is shrunk toward.
PRIOR = {
    "trend 1": 1.0,
    "lift": 0.5,
    "ease": 0.5,
    "had it": 2.0,
    "how often": 0.5,
    "how lately": 0.3,
}
PARTS = {
    "momentum": tuple(name for name in forecast.TRENDS if name != "trend 1"),
    "age": ("age",),
    "strata": ("light users", "heavy users"),
    "lift": ("lift", "recent lift"),
    "genres": (),
    "ease": ("ease", "recent ease"),
    "recency": ("recent lift", "recent ease"),
    "habits": habits.FEATURES[1:],
    "guard": (),
}


@dataclass(frozen=True, kw_only=True)
class Auto(Model):
    """score(u, i) = Σ_f w_f(history length, time away) · feature_f(u, i)

    The features are a forecast of each item's popularity, what the users of the history's items
    are turning to now, and EASE. The weights are learnt from the log's own earlier steps, and
    lean on a simple model wherever that backtests better.
    """

    name = "auto"

    budget: Span | None = setting(
        None,
        "About how long the fit may take: seconds, or a time like 2m. It then learns from as "
        f"many earlier steps as there is time for. By default, from {STEPS}, or fewer on a "
        "large log.",
    )
    diversity: float = setting(
        0.0,
        "The share of the top 20, from the bottom up, that goes to items which the user may like "
        "and few others are shown. More gives up accuracy for coverage; rank 1 is kept.",
        at_most=1,
    )
    explore: float = setting(
        0.0,
        "The share of each list that goes to items with no events yet, chosen by their genres.",
        at_most=1,
    )
    without: str = setting("", f"Parts to leave out, between commas: {', '.join(PARTS)}.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for part in self._dropped - PARTS.keys():
            raise InputError(f"without takes any of {', '.join(PARTS)}, not {part!r}")

    def fit(self, data: Dataset) -> Scorer:
        mix = data.remembered((self.name, self.budget, self.without), lambda: self._learn(data))
        return Variety(mix, self.diversity, self.explore) if self.diversity or self.explore else mix

    def _learn(self, data: Dataset) -> Mix:
        began, reach = time.monotonic(), Reach.of(data.state)
        key = self.name, "genres" in self._dropped
        mix = data.remembered(key, lambda: self._untrained(data, reach))
        teach = partial(self._teach, reach, self._seconds - (time.monotonic() - began))
        weights, repeat_weights, notes = on_sample(data, reach.share, teach)
        return replace(mix, weights=weights, repeat_weights=repeat_weights, remarks=notes)

    def _teach(
        self, reach: Reach, seconds: float, data: Dataset
    ) -> tuple[Floats, Floats, tuple[str, ...]]:
        """The weights without repeats and with, and how they came about."""
        key = self.name, self.budget, "genres" in self._dropped
        fresh, again = data.remembered(key, lambda: self._replay(data, reach, seconds))
        dropped = [name for part in self._dropped for name in PARTS[part]]
        with_habits = ~np.isin(FEATURES, dropped)
        used = with_habits & ~np.isin(FEATURES, habits.FEATURES)
        prior = weights_of(PRIOR) * used
        findings: list[Finding] = []
        with progress.waiting("Learning the mix and backtesting it"), blas_threads(thread_count()):
            weights = fresh.learn(prior, used)
            if fresh.enough and "guard" not in self._dropped:
                weights, findings = fresh.check(weights, prior, used)
            repeat_weights = again.learn(
                np.where(used, weights, weights_of(PRIOR) * with_habits), with_habits
            )
        return weights, repeat_weights, _story(data, fresh, findings, reach.share)

    def _replay(self, data: Dataset, reach: Reach, seconds: float) -> tuple[Lessons, Lessons]:
        """The lessons without repeats and with."""
        began, lessons, steps = time.monotonic(), (Lessons(), Lessons()), reach.steps(STEPS)
        repeated = bool((data.interest.last > data.interest.first).any())
        splits = earlier_splits(replace(data, memo=None), steps)

        def replay(first: int, at: int, _: int) -> dict[bool, Lessons]:
            if (split := splits[first + at]()) is None:
                return {}
            then = self._untrained(split.train, reach, sampled=True)
            return {
                kind: Lessons.of(Step.of(split, then, kind, 1 + reach.tail))
                for kind in {False, repeated}
            }

        # Much of a step runs on one thread, but each holds a copy of the log.
        at_once = 2 if reach.tail or len(data.events.items) <= _SMALL else 1
        starts = range(0, len(splits), at_once)
        for first in progress.track(starts, "Replaying earlier steps", len(starts)):
            count = min(first + at_once, len(splits))
            with blas_threads(count - first):
                both = over_ranges(partial(replay, first), count - first, 1)
            for taught in both:
                for repeats, more in taught.items():
                    lessons[repeats].add(more)
            # One more round must fit in, and the backtest takes about a third of the steps' time.
            if (time.monotonic() - began) * (4 / 3 + at_once / count) > seconds:
                break
        return lessons

    def _untrained(self, data: Dataset, reach: Reach = Reach(), sampled: bool = False) -> Mix:  # noqa: B008
        (head, tail), genres = reach.ease(data, sampled), "genres" not in self._dropped
        priors = weights_of(PRIOR), weights_of(PRIOR)
        mix = Mix(*priors, head, data.now, len(data.catalogue), genres, tail=tail)
        coarse = (data.state.latest - data.state.start) % DAY == 0  # dates, or no times
        return mix.with_fixed_lift(data.state) if coarse else mix

    @property
    def _dropped(self) -> set[str]:
        return set(self.without.replace(",", " ").split())

    @property
    def _seconds(self) -> float:
        if isinstance(self.budget, str):
            return parse_duration(self.budget, "budget") / SECOND
        return math.inf if self.budget is None else self.budget


def _story(
    data: Dataset, lessons: Lessons, findings: list[Finding], share: float
) -> tuple[str, ...]:
    """What was chosen and how it backtested, in plain words."""
    timed, steps = data.state.timed, len(lessons.choices)
    mix = f"{'a popularity forecast' if timed else 'all-time popularity'} with personal evidence"
    story = (
        [] if timed else ["The log has no times that vary, so nothing in the model follows time."]
    )
    if not lessons.enough:
        return (
            *story,
            f"Mixing {mix} by the usual weights: there is too little to learn them from.",
        )
    source = "items held out at random"
    if timed:
        source = f"{steps} earlier step{'s' * (steps > 1)} of {format_duration(data.horizon)}"
    if share < 1:
        source += f", on {100 * share:.2g}% of the users"
    story += [f"Mixing {mix}, by weights learnt from {source}."]
    if findings:
        story += [
            f"Backtest on {len(lessons.trials)} of them, each with weights learnt without it:"
        ]
    return (*story, *(f"  {finding.text(data.horizon)}" for finding in findings))
