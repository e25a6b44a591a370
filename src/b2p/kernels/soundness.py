"""One pass over stored histories, which are too large to check with a pass for each rule."""

import numpy as np

from b2p.kernels.arrays import Indices, Longs, Records
from b2p.kernels.compiling import kernel
from b2p.kernels.pairs import UNDATED

_MOST_EVENTS = 2**24  # of a pair: adding 1 to a float32 gets no further


@kernel
def are_sound(
    offsets: Longs, items: Indices, facts: Records, size: int, start: int, latest: int
) -> bool:
    """Whether rows hold rising positions below `size`, with times from `start` to `latest`."""
    sound = True
    for row in range(len(offsets) - 1):
        before = -1
        for at in range(offsets[row], offsets[row + 1]):
            fact = facts[at]
            sound &= (before < items[at]) & (items[at] < size)
            for time in (fact["first"], fact["last"], fact["rated"]):
                sound &= (time == UNDATED) | ((start <= time) & (time <= latest))
            sound &= (fact["first"] <= fact["last"]) & (not np.isinf(fact["rating"]))
            sound &= (fact["count"] >= 1) & (fact["count"] <= _MOST_EVENTS)
            before = items[at]
    return sound
