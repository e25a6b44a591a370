"""Choose the length of a step from a log's pace."""

import numpy as np

from b2p.data.durations import DAY, HOUR, YEAR
from b2p.kernels.arrays import Indices, Longs

STEPS = (HOUR, DAY, 7 * DAY, 30 * DAY, 90 * DAY, YEAR)
ENOUGH_EVENTS = 1000  # Fewer in a step, and its counts are mostly noise.
FEWEST_STEPS = 4
SAMPLE = 200_000  # events, which is plenty for two medians


def choose_horizon(items: Indices, times: Longs) -> int:
    """The step over which popularity is steady, lengthened until it holds enough events.

    An item's typical age when it is chosen says how fast the catalogue turns over: hours for
    news, weeks for programmes. A step is at most a quarter of that, and at most a week unless
    events are scarce. `times` are the dated ones, and they vary.
    """
    start, end = int(times.min()), int(times.max())
    born = np.full(items.max() + 1, end)
    np.minimum.at(born, items, times)
    stride = len(times) // SAMPLE + 1
    return horizon_from(items[::stride], times[::stride], stride, born, start, end)


def horizon_from(
    items: Indices, times: Longs, stride: int, born: Longs, start: int, end: int
) -> int:
    """`choose_horizon` from one event in `stride`, each item's first time, and the log's span."""
    # Early in a log every item looks young, so only the later half of the events tells.
    middle = int(np.median(times))
    later = times >= middle
    age = np.median(times[later] - born[items[later]])
    pace = stride * np.count_nonzero(later) / max(end - middle, 1)

    dates_only = not ((times - start) % DAY).any()
    steps = [step for step in STEPS if step >= DAY or not dates_only]
    steps = [step for step in steps if step * FEWEST_STEPS <= end - start] or steps[:1]
    steady = max((step for step in steps if step <= min(age / 4, 7 * DAY)), default=steps[0])
    full = min((step for step in steps if step * pace >= ENOUGH_EVENTS), default=steps[-1])
    return max(steady, full)
