"""Where a log stands in time."""

from dataclasses import dataclass

import numpy as np

from b2p.kernels.arrays import Longs
from b2p.kernels.pairs import UNDATED


@dataclass(frozen=True)
class Clock:
    start: int  # the earliest time; UNDATED if there are no times
    latest: int
    now: int
    horizon: int


def extremes(times: Longs) -> tuple[int, int]:
    """The earliest and the latest that are dated; UNDATED if none is."""
    latest = np.maximum.reduce(times, initial=UNDATED)
    return int(np.minimum.reduce(times, initial=latest, where=times > UNDATED)), int(latest)
