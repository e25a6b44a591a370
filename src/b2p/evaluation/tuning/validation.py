"""The windows on which settings are chosen. Nothing from the first test window on is in them.

A log with no times gets random splits instead.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import psutil
import xxhash

from b2p.data.dataset import Dataset
from b2p.data.durations import format_duration, format_instant
from b2p.data.splits import ByRating, ByTime, Split
from b2p.data.splits.by_time import WINDOWS
from b2p.errors import InputError, check_whole
from b2p.evaluation.evaluating import evaluate
from b2p.evaluation.result import Evaluation
from b2p.memory import memory_limit
from b2p.models import Model
from b2p.recommender.fitting import check_dataset
from b2p.report.numbers import counted

# Of the machine's memory, for what trials leave to later ones. A fit itself plans on half.
REMEMBERED_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Validation:
    past: Dataset  # the log as it stood when the first test window began
    splits: list[Split]
    k: int
    ceiling: float  # in bytes: when the process is larger, the splits forget

    @classmethod
    def before(
        cls, test: ByTime, data: Dataset, windows: int | None, k: int, repeats: bool
    ) -> "Validation":
        check_dataset(data, "tuning")
        if windows is not None:
            check_whole(windows, "--validation-windows", 1, 100)
        divided = _by_time if data.state.timed else _at_random
        past, parts = divided(test, data, windows, repeats)
        splits = [replace(part, train=part.train.remembering()) for part in parts]
        return cls(past, splits, k, _resident() + REMEMBERED_SHARE * memory_limit())

    def evaluate(self, models: Mapping[str, Model], metrics: list[str]) -> Evaluation:
        return evaluate(
            self.past,
            models,
            baseline=None,
            split=self._within_memory(),
            k=self.k,
            metrics=metrics,
            details=False,
        )

    def forget(self) -> None:
        for split in self.splits:
            assert split.train.memo is not None
            split.train.memo.clear()

    @property
    def fingerprint(self) -> str:
        """Of all that a trial can see."""
        past, digest = self.past, xxhash.xxh3_128()
        for array in (*past.events, *past.catalogue.classes):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def __str__(self) -> str:
        step = self.past.horizon
        if self.splits[0].cutoff is None:
            return (
                f"{counted(len(self.splits), 'random split')} {ByRating()}, as the log has no times"
            )
        start, end = self.splits[0].train.now, self.splits[-1].train.now + step
        windows = f"{counted(len(self.splits), 'window')} of {format_duration(step)}"
        return f"{windows}, {format_instant(start)} to {format_instant(end)}"

    def _within_memory(self) -> Iterator[Split]:
        for split in self.splits:
            if _resident() > self.ceiling:
                self.forget()
            yield split


def _by_time(
    test: ByTime, data: Dataset, windows: int | None, repeats: bool
) -> tuple[Dataset, Iterable[Split]]:
    cutoffs, horizon = test.plan(data)
    past = data.before(cutoffs[0], horizon)
    try:
        return past, ByTime(windows=windows).splits(past, repeats)
    except InputError as error:
        start = format_instant(cutoffs[0])
        raise InputError(f"cannot validate before the tests at {start}: {error}") from None


def _at_random(
    test: ByTime, data: Dataset, windows: int | None, repeats: bool
) -> tuple[Dataset, Iterable[Split]]:
    """The test is that of `evaluate --split rating`. Each draw takes a fifth of what it leaves."""
    if test != ByTime():
        data.state.need_times("--windows" if test.cutoff is None else "--cutoff")
    past = next(ByRating().splits(data, repeats)).train
    draws = (ByRating(seed=seed) for seed in range(1, (windows or WINDOWS) + 1))
    return past, (next(draw.splits(past, repeats)) for draw in draws)


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)
