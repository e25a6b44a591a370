"""Events as arrays of positions."""

from typing import NamedTuple

import numpy as np
import polars as pl

from b2p.kernels.arrays import Floats, Indices, Longs, Mask
from b2p.kernels.pairs import UNDATED, by_group


class EventArrays(NamedTuple):
    """Grouped by user, in their first order within each. Rows with no user come first, as -1."""

    users: Indices
    items: Indices
    times: Longs  # UNDATED where unknown
    ratings: Floats  # NaN where there is none

    @classmethod
    def of(cls, frame: pl.DataFrame, users: Indices, items: Indices) -> "EventArrays":
        """From the reader's frame, given the positions of its ids."""
        order = by_group(users, int(users.max(initial=-1)) + 1)
        times, ratings = np.full(len(users), UNDATED), np.full(len(users), np.nan, np.float32)
        if "timestamp" in frame.columns:
            times = frame["timestamp"].fill_null(UNDATED).to_numpy()[order]
        if "rating" in frame.columns:
            ratings = frame["rating"].to_numpy()[order]
        return cls(users[order], items[order], times, ratings)

    def select(self, rows: Mask | slice) -> "EventArrays":
        return EventArrays(self.users[rows], self.items[rows], self.times[rows], self.ratings[rows])

    def apart(self) -> tuple["EventArrays", "EventArrays"]:
        """The rows with no user, and the others."""
        count = int(np.searchsorted(self.users, np.int32(0)))
        return self.select(slice(count)), self.select(slice(count, None))

    @property
    def dated(self) -> Mask:
        return self.times > UNDATED
