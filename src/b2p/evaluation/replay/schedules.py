"""The steps of a replay, and at which of them a model is fitted again."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration, format_duration, parse_duration
from b2p.data.splits import ByTime
from b2p.errors import InputError, check_whole

Refit = Duration | int  # a length of time, a number of steps, or "never"

REFITS = (1, "never")
STEPS = 12
_FEWEST_STEPS, _MOST_STEPS = 2, 10_000  # In the first step every schedule has the same lists.


class Schedule(NamedTuple):
    label: str
    every: int | None  # steps from one fit to the next
    updated: bool = True

    def last_fit(self, step: int) -> int:
        return step - step % self.every if self.every else 0


UPDATES_ONLY = Schedule("updates only", None)
FROZEN = Schedule("frozen", None, updated=False)


def schedules_of(refit: Refit | Iterable[Refit], horizon: int) -> list[Schedule]:
    """From the most fits to the fewest, and then the frozen model."""
    asked = refit if isinstance(refit, Iterable) and not isinstance(refit, str) else [refit]
    intervals = {_steps(one, horizon) for one in asked}
    if not intervals:
        raise InputError("name at least one --refit interval, or never")
    refitted = [
        Schedule(f"refit every {format_duration(every * horizon)}", every)
        for every in sorted(filter(None, intervals))
    ]
    return [*refitted, *[UPDATES_ONLY] * (None in intervals), FROZEN]


def plan(
    data: Dataset, cutoff: Instant | None, steps: int | None, horizon: Duration | None
) -> tuple[list[int], int]:
    """When each step starts, and its length."""
    data.state.need_times("a replay")
    if isinstance(cutoff, list | tuple):
        raise InputError("a replay has one cutoff: where its first step starts")
    if steps is not None:
        check_whole(steps, "--steps", _FEWEST_STEPS, _MOST_STEPS)
        return ByTime(cutoff, steps, horizon).plan(data)
    for count in range(STEPS, _FEWEST_STEPS, -1):
        with suppress(InputError):  # What is wrong with any number of steps is raised below.
            cutoffs, length = ByTime(cutoff, count, horizon).plan(data)
            # Unless told otherwise, leave the first fit at least half of the log.
            if cutoff is not None or cutoffs[0] - data.state.start >= count * length:
                return cutoffs, length
    return ByTime(cutoff, _FEWEST_STEPS, horizon).plan(data)


def _steps(refit: object, horizon: int) -> int | None:
    text = str(refit).strip().lower()
    if text == "never":
        return None
    if text.isascii() and text.isdecimal() and len(text) < 7 and int(text):
        return int(text)
    try:
        length = parse_duration(refit if isinstance(refit, timedelta) else text, "--refit")
    except InputError:
        raise InputError(
            f"--refit is a time such as 6h, a number of steps, or never, not {text[:40]!r}"
        ) from None
    if length % horizon:
        raise InputError(
            f"--refit {format_duration(length)} is not a whole number of steps of "
            f"{format_duration(horizon)}; --horizon sets the step"
        )
    return length // horizon
