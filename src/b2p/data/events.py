"""Events as arrays of positions."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from b2p.kernels.arrays import Floats, Indices, Longs, Mask, offsets_of
from b2p.kernels.pairs import UNDATED, Events, audiences, group_by_user
from b2p.kernels.positions import counts_of, looked_up
from b2p.kernels.threads import over_ranges, thread_count

_USERS = 2**16  # for a thread, at the least, since each reads all the events


class EventArrays(NamedTuple):
    """Grouped by user, in their first order within each. Rows with no user come first, as -1."""

    users: Indices
    items: Indices
    times: Longs  # UNDATED where unknown
    ratings: Floats  # NaN where there is none

    @classmethod
    def ungrouped(cls, frame: pl.DataFrame, users: Indices, items: Indices) -> Events:
        """The columns of the reader's frame, given the positions of its ids."""
        if "timestamp" in frame.columns:
            times = frame["timestamp"].fill_null(UNDATED).to_numpy(writable=True)
        else:
            times = np.full(len(users), UNDATED)
        if "rating" in frame.columns:
            return users, items, times, frame["rating"].to_numpy(writable=True)
        return users, items, times, np.full(len(users), np.nan, np.float32)

    @classmethod
    def of(cls, frame: pl.DataFrame, users: Indices, items: Indices) -> "EventArrays":
        events = cls.ungrouped(frame, users, items)
        counts = np.roll(counts_of(users, int(users.max(initial=-1)) + 2), 1)
        grouped = np.repeat(np.arange(-1, len(counts) - 1, dtype=np.int32), counts)
        ratings = np.full_like(events[3], np.nan) if "rating" in frame.columns else events[3]
        out = grouped, np.empty_like(items), np.empty_like(events[2]), ratings
        cursors, share = offsets_of(counts), max(-(-len(counts) // thread_count()), _USERS)
        over_ranges(partial(group_by_user, events, cursors, out), len(counts), share)
        return cls(*out)

    def select(self, rows: Mask | slice) -> "EventArrays":
        at = rows if isinstance(rows, slice) else np.flatnonzero(rows)
        return EventArrays(self.users[at], self.items[at], self.times[at], self.ratings[at])

    def of_present(self, users: pl.Series) -> tuple[pl.Series, "EventArrays"]:
        """Those of the users who have an event, and the events with positions among them."""
        present = np.zeros(len(users) + 1, np.bool_)  # The last entry is for -1.
        present[self.users] = True
        places = np.cumsum(present, dtype=np.int32) - 1
        places[-1] = -1
        return users.filter(present[:-1]), self._replace(users=looked_up(places, self.users))

    def renumbered(self, places: Indices) -> "EventArrays":
        """With item i at `places[i]`."""
        return self._replace(items=looked_up(places, self.items))

    def audiences(self, step_start: int, items: int) -> tuple[Longs, Longs]:
        """Each item's distinct users: in the last step, and ever."""
        return audiences(*self[:3], step_start, items), audiences(*self[:3], UNDATED, items)

    def apart(self) -> tuple["EventArrays", "EventArrays"]:
        """The rows with no user, and the others."""
        count = int(np.searchsorted(self.users, np.int32(0)))
        return self.select(slice(count)), self.select(slice(count, None))

    def runs(self) -> tuple[Indices, Longs]:
        """The distinct users, and how many events each has."""
        if len(self.users) == 1:
            return self.users, np.ones(1, np.int64)
        return np.unique(self.users, return_counts=True)

    @property
    def dated(self) -> Mask:
        return self.times > UNDATED
