"""New events and items for a state: all checked first, so that a bad batch changes nothing."""

import math
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, Unpack, cast

import numpy as np
import polars as pl

from b2p.data.durations import DAY, YEAR, from_datetime
from b2p.data.events import EventArrays
from b2p.data.ids import Id, Ids, id_text
from b2p.data.reading import Note, ReadOptions, Source, read_events, read_items
from b2p.data.state import State
from b2p.kernels.arrays import Floats, Indices, Longs
from b2p.kernels.pairs import UNDATED

Record = Mapping[str, Any]
Incoming = Source | Record | Sequence[Record]

_FEW = 32  # Up to so many plain records skip the reader, whose start alone takes a millisecond.
_FIELDS = {"user_id", "item_id", "timestamp", "rating"}


class Batch(NamedTuple):
    """Events whose users and items are positions in the two lists of ids."""

    user_ids: list[Id]
    item_ids: list[Id]
    users: Indices  # -1 for none
    items: Indices
    times: Longs  # UNDATED if not given
    ratings: Floats
    described: pl.DataFrame | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def read(
        cls, events: Incoming | None, items: Incoming | None, **options: Unpack[ReadOptions]
    ) -> "Batch":
        batch = _from_records(events) if events is None or not any(options.values()) else None
        if batch is None:
            assert events is not None
            log = read_events(_source(events), strays=False, **options)
            (user_ids, users), (item_ids, rows) = map(Ids.encode, log.frame[:, :2])
            _, _, times, ratings = EventArrays.ungrouped(log.frame, users, rows)
            ids = user_ids.listed, item_ids.listed
            batch = cls(*ids, users, rows, times, ratings, log.items, log.notes)
        if items is None:
            return batch
        return batch._replace(described=read_items(_source(items), **options))

    def apply(self, state: State) -> tuple[Note, ...]:
        """Change the state, and say which rows were not taken as they came."""
        times, notes = self._times(state)
        if len(times):
            users = np.array([*map(state.users.add, self.user_ids), -1], np.int32)[self.users]
            items = np.array([*map(state.items.add, self.item_ids)], np.int32)[self.items]
            order = users.argsort(kind="stable")
            state.add(EventArrays(users[order], items[order], times[order], self.ratings[order]))
        if self.described is not None:
            for item in self.described["item_id"]:
                state.items.add(item)
            state.describe(self.described)
        return self.notes + notes

    def _times(self, state: State) -> tuple[Longs, tuple[Note, ...]]:
        if not state.timed:  # The model knows nothing of time, and one date would outweigh all.
            return np.full(len(self.times), state.latest), ()
        times = np.where(self.times == UNDATED, state.now, self.times)
        # Judged against the calendar and not the batch, so that batching cannot matter.
        today = max(time.time_ns() // 1000, state.now)
        strays = (times > today + DAY) | (times < min(state.start - 10 * YEAR, 11 * YEAR))
        if not (count := int(np.count_nonzero(strays))):
            return times, ()
        note = Note(count, "have a date far from the rest, which is ignored", left_out=False)
        return np.where(strays, UNDATED, times), (note,)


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
    return pl.DataFrame({name: _column([row.get(name) for row in records]) for name in names})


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
    return Batch(users, items, rows, rows, np.array(times, np.int64), np.array(ratings, np.float32))


def _plain_id(value: Any) -> bool:
    return type(value) is int or (type(value) is str and id_text(value) != "")


def _plain_instant(value: Any) -> int | None:
    if value is None:
        return UNDATED
    if type(value) is int and 10**9 <= value < 10**10:
        return value * 10**6
    if type(value) is str and value[4:5] == "-":
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if type(value) is datetime:
        return from_datetime(value if value.tzinfo else value.replace(tzinfo=UTC))
    return None
