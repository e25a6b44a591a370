"""What each of some users has interacted with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from b2p.data.events import EventArrays
from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Indices, Longs, Mask, Records, Sparse, offsets_of
from b2p.kernels.pairs import FACTS, UNDATED, copy_rows, in_rows, merge, row_offsets
from b2p.kernels.threads import over_ranges

_ROWS = 2**14  # for a thread at a time


@stored("histories")
class Histories(NamedTuple):
    """One row per user and one entry per distinct item, sorted by item: X, with its facts."""

    offsets: Longs
    items: Indices
    facts: Records

    @classmethod
    def empty(cls, rows: int) -> "Histories":
        return cls(np.zeros(rows + 1, np.int64), np.empty(0, np.int32), np.empty(0, FACTS))

    @classmethod
    def blank(cls, offsets: Longs) -> "Histories":
        """Rows for a kernel to fill."""
        return cls(offsets, np.empty(size := offsets[-1], np.int32), np.empty(size, FACTS))

    @classmethod
    def stack(cls, parts: Sequence["Histories"]) -> "Histories":
        """The rows of them all."""
        offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
        items = np.concatenate([part.items for part in parts])
        return cls(offsets, items, np.concatenate([part.facts for part in parts]))

    def with_items(self, items: list[int], time: int, lengths: Sequence[int] = ()) -> "Histories":
        """The one row, or row r the next `lengths[r]`, gains items all seen at one time."""
        size = len(items)
        times, ratings = np.full(size, time), np.full(size, np.nan, np.float32)
        positions = np.array(items, np.int32)
        return self.with_events(
            np.array(lengths or [size]), EventArrays(positions, positions, times, ratings)
        )

    def with_events(self, lengths: Longs, events: EventArrays) -> "Histories":
        """Row r gains the next `lengths[r]` events, whoever their user is."""
        offsets, room = offsets_of(lengths), len(self.items) + len(events.items)
        items, facts = np.empty(room, np.int32), np.empty(room, FACTS)

        def add(start: int, stop: int) -> tuple[int, Longs]:
            at, rows = self.offsets[start] + offsets[start], slice(start, stop + 1)
            old, (_, added, times, ratings) = self.offsets[rows], events
            return at, merge(
                old,
                self.items,
                self.facts,
                offsets[rows],
                added,
                times,
                ratings,
                items[at:],
                facts[at:],
            )

        ends, size = [np.zeros(1, np.int64)], 0
        for at, part in over_ranges(add, self.rows, _ROWS):
            if at > size:  # Repeated pairs left a gap.
                items[size : size + part[-1]] = items[at : at + part[-1]]
                facts[size : size + part[-1]] = facts[at : at + part[-1]]
            ends.append(size + part[1:])
            size += part[-1]
        return Histories(np.concatenate(ends), items[:size], facts[:size])

    def as_events(self) -> EventArrays:
        """Events that give these rows. Those between a pair's first and last are spread evenly."""
        counts = self.counts.astype(np.int64)
        starts, pairs = offsets_of(counts), np.repeat(np.arange(len(counts)), counts)
        first, last, rated = self.first, self.last, self.facts["rated"]
        gaps = np.where(first > UNDATED, last - first, 0) // np.maximum(counts - 1, 1)
        times = last[pairs] - (starts[1:][pairs] - 1 - np.arange(len(pairs))) * gaps[pairs]
        times[starts[:-1]] = first
        ratings, has = np.full(len(pairs), np.nan, np.float32), ~np.isnan(self.ratings)
        at = np.where(rated == last, starts[1:] - 1, starts[:-1] + (rated > first))[has]
        times[at], ratings[at] = rated[has], self.ratings[has]
        users = np.repeat(np.arange(self.rows, dtype=np.int32), np.diff(starts[self.offsets]))
        return EventArrays(users, self.items[pairs], times, ratings)

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Longs:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def first(self) -> Longs:
        return self.facts["first"]

    @property
    def last(self) -> Longs:
        return self.facts["last"]

    @property
    def counts(self) -> Floats:
        return self.facts["count"]

    @property
    def ratings(self) -> Floats:
        """The latest rating, or NaN."""
        return self.facts["rating"]

    @property
    def binary(self) -> Sparse:
        return Sparse.ones(self.offsets, self.items)

    def take(self, rows: Indices) -> "Histories":
        """The given rows; -1 is an empty one."""
        taken = Histories.blank(row_offsets(self.offsets, self.offsets[1:], rows))
        copy_rows(*self, rows, *taken)
        return taken

    def between(self, start: int, stop: int) -> "Histories":
        """A run of rows, without a copy."""
        offsets = self.offsets[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return Histories(offsets - offsets[0], self.items[entries], self.facts[entries])

    def marked(self, entries: Mask) -> Longs:
        """How many of each row's entries are marked."""
        return np.diff(offsets_of(entries)[self.offsets])

    def where(self, entries: Mask) -> "Histories":
        """The same rows with only the marked entries."""
        kept = np.flatnonzero(entries)
        return Histories(offsets_of(entries)[self.offsets], self.items[kept], self.facts.take(kept))

    def shared_with(self, other: "Histories") -> Mask:
        """Which entries the same row of `other` has too."""
        return in_rows(self.offsets, self.items, other.offsets, other.items)

    def liked(self, min_rating: float | None) -> "Histories":
        """The entries that count as interest: all but those rated below `min_rating`."""
        return self if min_rating is None else self.where(~(self.ratings < np.float32(min_rating)))
