"""New events and items for a state: all checked first, so that a bad batch changes nothing."""

import math
import os
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple, Unpack, cast

import numpy as np
import polars as pl

from b2p.data.durations import DAY, YEAR, format_duration, format_instant, wall_clock
from b2p.data.events import EventArrays
from b2p.data.ids import Id, Ids, id_text, without_missing
from b2p.data.instants import plain_instant
from b2p.data.reading import Note, ReadOptions, Source, read_events
from b2p.data.reading.items import read_catalogue
from b2p.data.state import State
from b2p.data.summary import note_text
from b2p.errors import NoEventsError
from b2p.kernels.arrays import Longs
from b2p.kernels.pairs import UNDATED, Events

Record = Mapping[str, Any]
Incoming = Source | Record | Sequence[Record]

_FEW = 32  # Up to so many plain records skip the reader, whose start alone takes a millisecond.
_LIVE = 30 * DAY  # A model whose log ends this near today serves today's visitors.
_LEAP = 10  # steps
_FIELDS = {"user_id", "item_id", "timestamp", "rating"}


class Batch(NamedTuple):
    """Events whose users and items are positions in the two lists of ids."""

    user_ids: list[Id]
    item_ids: list[Id]
    events: Events  # A time is UNDATED if it was not given.
    from_file: bool = False
    hints: pl.DataFrame | None = None  # titles and genres in the events' own rows
    items: pl.DataFrame | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls, events: Incoming | None, items: Incoming | None, **options: Unpack[ReadOptions]
    ) -> "Batch":
        batch = _from_records(events) if events is None or not any(options.values()) else None
        if batch is None:
            assert events is not None
            batch = cls._through_reader(events, options)
        if items is None:
            return batch
        described, notes = read_catalogue(_source(items), **options)
        return batch._replace(items=described, notes=(*batch.notes, *map(note_text, notes)))

    @classmethod
    def _through_reader(cls, events: Incoming, options: ReadOptions) -> "Batch":
        try:
            log = read_events(_source(events), strays=False, **options)
        except NoEventsError as error:
            return cls.read(None, None)._replace(notes=(f"Nothing to add: {error}.",))
        (user_ids, users), (item_ids, items) = map(Ids.encode, log.frame[:, :2])
        first = events[0] if isinstance(events, list | tuple) else events
        return cls(
            user_ids.listed,
            item_ids.listed,
            EventArrays.ungrouped(log.frame, users, items),
            from_file=isinstance(first, str | os.PathLike),
            hints=log.items,
            notes=tuple(map(note_text, log.notes)),
        )

    def apply(self, state: State) -> tuple[str, ...]:
        """Change the state, and say what was not taken as it came."""
        users, items, given, ratings = self.events
        notes = self.notes
        if self.items is not None:
            state.catalogue.check(self.items)
        if len(given):
            times, on_times = _times(given, state)
            notes += on_times
            if self.from_file and state.timed and (given == UNDATED).all():
                notes += ("The events have no times, so they count as now (see --time-col).",)
            if self.from_file and state.min_rating is not None and np.isnan(ratings).all():
                notes += ("The events have no ratings, so all are interest (see --rating-col).",)
            state.add(self.user_ids, self.item_ids, (users, items, times, ratings))
        for described, overwrite in ((self.hints, False), (self.items, True)):
            if described is not None:
                state.describe(described, overwrite)
        return notes


def present(state: State) -> int:
    """When an event with no time happens."""
    wall = wall_clock()
    return wall if not state.timed or 0 < wall - state.now < _LIVE else state.now


def _times(given: Longs, state: State) -> tuple[Longs, tuple[str, ...]]:
    """When the events count as having happened, judged so that batching cannot matter."""
    if not state.timed:  # The model knows nothing of time, and one date would outweigh all.
        return np.full(len(given), state.latest), ()
    wall, missing = wall_clock(), given == UNDATED
    # A day allows for local times read as UTC. A log that is itself in the future has no calendar.
    limit = wall + DAY if state.now <= wall + DAY else state.now + YEAR
    strays = ~missing & ((given > limit) | (given < min(state.start - 10 * YEAR, 11 * YEAR)))
    times = np.where(strays, UNDATED, given)
    notes = []
    if count := int(np.count_nonzero(strays)):
        reason = "have a date far from the rest, which is ignored"
        notes += [note_text(Note(count, reason, left_out=False))]
    if missing.any():
        # Each follows all that came before it, as it would have if sent alone.
        now = present(state)
        earlier = missing.cumsum() - missing
        times = np.where(
            missing, np.maximum.accumulate(np.maximum(times + 1 - earlier, now)) + earlier, times
        )
    if (latest := int(times.max())) - state.now > _LEAP * state.horizon:
        notes += [
            f"Now moves on by {format_duration(latest - state.now)}, to {format_instant(latest)}."
        ]
    return times, tuple(notes)


def _records(events: Incoming | None) -> Sequence[Record] | None:
    if isinstance(events, Mapping):
        return [events]
    if isinstance(events, list | tuple) and all(isinstance(row, Mapping) for row in events):
        return events
    return None


def _source(incoming: Incoming) -> Source:
    records = _records(incoming)
    if records is None:
        return cast(Source, incoming)
    names = dict.fromkeys(name for record in records for name in record)
    # NaN is how pandas leaves a cell blank. As a rating it is an error, which the reader names.
    columns = {name: [row.get(name) for row in records] for name in names}
    return pl.DataFrame(
        {
            name: _column(v if name == "rating" else without_missing(v))
            for name, v in columns.items()
        }
    )


def _column(values: list[Any]) -> pl.Series:
    """Values of mixed types become text, which every parser accepts."""
    if len({type(value) for value in values if value is not None}) > 1 or any(
        isinstance(value, datetime) or (isinstance(value, int) and abs(value) >= 2**63)
        for value in values
    ):
        values = [
            "|".join(map(str, v)) if isinstance(v, list) else v if v is None else str(v)
            for v in values
        ]
    return pl.Series(values, strict=False)


def _from_records(events: Incoming | None) -> Batch | None:
    """A few events whose every value is beyond doubt; None leaves them to the reader."""
    if isinstance(events, pl.DataFrame) and events.height <= _FEW:
        events = events.to_dicts()
    records = [] if events is None else _records(events)
    if records is None or len(records) > _FEW:
        return None
    users: list[Any] = []
    items: list[Any] = []
    times, ratings = [], []
    for record in records:
        user, item, rating = record.get("user_id"), record.get("item_id"), record.get("rating")
        instant = _plain_instant(record.get("timestamp"))
        plain = _plain_id(user) and _plain_id(item) and instant is not None
        rated = rating is None or (type(rating) in (int, float) and abs(rating) < 1e30)
        if not (plain and rated and record.keys() <= _FIELDS):
            return None
        users.append(user)
        items.append(item)
        times.append(instant)
        ratings.append(math.nan if rating is None else rating)
    rows = np.arange(len(records), dtype=np.int32)
    arrays = rows, rows, np.array(times, np.int64), np.array(ratings, np.float32)
    return Batch(users, items, arrays)


def _plain_id(value: Any) -> bool:
    return type(value) is int or (type(value) is str and id_text(value) != "")


def _plain_instant(value: Any) -> int | None:
    if value is None:
        return UNDATED
    # Other numbers may be dates or a spreadsheet's days, which only a whole column shows.
    seconds = type(value) is int and 10**9 <= value < 10**10
    if seconds or isinstance(value, date) or (type(value) is str and value[4:5] == "-"):
        return plain_instant(value)
    return None
