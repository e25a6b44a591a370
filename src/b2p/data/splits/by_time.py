"""Splits by time: the only ones in which no model sees the future."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration, format_duration, format_instant, parse_duration
from b2p.data.events import EventArrays
from b2p.data.reading import parse_instant
from b2p.data.splits.split import Scheme, Split
from b2p.data.state import THIN
from b2p.errors import InputError, check_whole

WINDOWS = 3


def split_at(
    data: Dataset, cutoff: int, horizon: int | None = None, repeats: bool = False
) -> Split:
    """Train on everything before `cutoff`, and test on the step that starts there."""
    data.state.need_times("a split by time")
    horizon, times = horizon or data.horizon, data.events.times
    window = (times >= cutoff) & (times < cutoff + horizon)
    return replace(Split.of(data, data.before(cutoff, horizon), window, repeats), cutoff=cutoff)


@dataclass(frozen=True)
class ByTime(Scheme):
    """Test on windows one horizon long, each after training on all that came before it.

    Args:
        cutoff: Where the first window starts, or where each does. By default the windows are the
            log's last, less any thin trickle of events at its end.
        windows: How many follow one another: by default one from a cutoff, else up to three.
        horizon: By default the dataset's. If that was chosen from the log's pace it is chosen
            again, from the events before the first window.
    """

    cutoff: Instant | Sequence[Instant] | None = None
    windows: int | None = None
    horizon: Duration | None = None

    def __str__(self) -> str:
        return "by time"

    def splits(self, data: Dataset, repeats: bool = False) -> Iterator[Split]:
        cutoffs, horizon = self.plan(data)
        return (split_at(data, cutoff, horizon, repeats) for cutoff in cutoffs)

    def plan(self, data: Dataset) -> tuple[list[int], int]:
        """The cutoffs, earliest first, and the horizon."""
        if data.summed(lambda events: len(events.times)) < 2:
            raise InputError("too little data: one event cannot be split into training and test")
        try:
            data.state.need_times("a split by time")
        except InputError as error:
            raise InputError(f"{error}; --split user needs no times") from None
        if self.windows is not None:
            check_whole(self.windows, "--windows", 1, 10_000)
        if self.horizon is not None or not data.chose_horizon:
            given = self.horizon
            horizon = data.horizon if given is None else parse_duration(given, "--horizon")
            return self._cutoffs(data, horizon), horizon
        known_until = self._given(data)[0] if self.cutoff is not None else data.now
        while True:
            if (chosen := data.horizon_before(known_until)) is None:
                raise InputError("too little data before the first window to choose a --horizon")
            cutoffs = self._cutoffs(data, chosen)
            if cutoffs[0] >= known_until:
                return cutoffs, chosen
            known_until = cutoffs[0]

    def _given(self, data: Dataset) -> list[int]:
        several = isinstance(self.cutoff, Sequence) and not isinstance(self.cutoff, str)
        given: Sequence[Instant] = self.cutoff if several else [self.cutoff]  # type: ignore[assignment, list-item]
        cutoffs = sorted({parse_instant(cutoff) for cutoff in given})
        if not cutoffs or (len(cutoffs) > 1 and self.windows is not None):
            raise InputError("give one cutoff, with or without --windows, or several without")
        return _inside(data, cutoffs)

    def _cutoffs(self, data: Dataset, horizon: int) -> list[int]:
        if self.cutoff is not None:
            cutoffs = self._given(data)
            later = range(1, self.windows or 1)
            return _inside(data, cutoffs + [cutoffs[0] + step * horizon for step in later])
        end, start = _end(data, horizon), data.state.start
        room = (end - start - 1) // horizon
        # Unless told otherwise, leave the first fit at least half of the log.
        count = self.windows or min(WINDOWS, max(room // 2, 1))
        if count > room:
            raise InputError(
                f"too little data: the log spans {format_duration(end - start)}, which leaves "
                f"nothing to train on before {count} × {format_duration(horizon)} of tests; "
                "set a shorter --horizon"
            )
        return [end - back * horizon for back in range(count, 0, -1)]


def _inside(data: Dataset, cutoffs: list[int]) -> list[int]:
    start, latest = data.state.start, data.state.latest
    for cutoff in cutoffs:
        if not start < cutoff <= latest:
            raise InputError(
                f"the cutoff {format_instant(cutoff)} is outside the log, which runs from "
                f"{format_instant(start)} to {format_instant(latest)}"
            )
    return cutoffs


def _end(data: Dataset, horizon: int) -> int:
    """The end of the last step that is not thin. Exports often trail off in stray events."""
    now = data.now

    def by_step(events: EventArrays) -> Counter[int]:
        back, sizes = np.unique(
            (now - 1 - events.times[events.dated]) // horizon, return_counts=True
        )
        return Counter(dict(zip(back.tolist(), sizes.tolist(), strict=True)))

    steps, counts = np.array(sorted(data.summed(by_step).items())).T
    last = steps[np.argmax(counts > THIN * counts.mean())]
    return int(data.now - last * horizon)
