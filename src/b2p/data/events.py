"""Events as arrays of positions."""

from typing import NamedTuple

import numpy as np
import polars as pl

from b2p.kernels.arrays import Floats, Indices, Longs, Mask, offsets_of
from b2p.kernels.pairs import UNDATED, group_by_user


class EventArrays(NamedTuple):
    """Grouped by user, in their first order within each. Rows with no user come first, as -1."""

    users: Indices
    items: Indices
    times: Longs  # UNDATED where unknown
    ratings: Floats  # NaN where there is none

    @classmethod
    def of(cls, frame: pl.DataFrame, users: Indices, items: Indices) -> "EventArrays":
        """From the reader's frame, given the positions of its ids."""
        size = len(users)
        times, ratings = np.full(size, UNDATED), np.full(size, np.nan, np.float32)
        counts = np.bincount(users + 1, minlength=1)
        grouped = np.repeat(np.arange(-1, len(counts) - 1, dtype=np.int32), counts)
        out = grouped, np.empty_like(items), np.empty_like(times), ratings
        if "timestamp" in frame.columns:
            times = frame["timestamp"].fill_null(UNDATED).to_numpy(writable=True)
        if "rating" in frame.columns:
            ratings = frame["rating"].to_numpy(writable=True)
        group_by_user((users, items, times, ratings), offsets_of(counts), out)
        return cls(*out)

    def select(self, rows: Mask | slice) -> "EventArrays":
        at = rows if isinstance(rows, slice) else np.flatnonzero(rows)
        return EventArrays(self.users[at], self.items[at], self.times[at], self.ratings[at])

    def apart(self) -> tuple["EventArrays", "EventArrays"]:
        """The rows with no user, and the others."""
        count = int(np.searchsorted(self.users, np.int32(0)))
        return self.select(slice(count)), self.select(slice(count, None))

    @property
    def dated(self) -> Mask:
        return self.times > UNDATED
