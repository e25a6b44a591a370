"""From chunks in any order to a dataset in parts, with the notes that a whole read would give."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Unpack

import numpy as np
import polars as pl

from b2p.data.dataset import Instant, catalogue_of, check_min_rating, late_note, on_topics
from b2p.data.durations import Duration, format_instant, parse_duration
from b2p.data.events import EventArrays
from b2p.data.ids import Ids, id_order
from b2p.data.parts import Parts
from b2p.data.reading import Events, Note, ReadOptions, Source, parse_instant
from b2p.data.reading.items import merge_items
from b2p.data.reading.strays import STRAY, believable, by_day, days_of, has_silence
from b2p.data.sampling import id_lots, lots
from b2p.data.scattered.dataset import Census, Rows, ScatteredDataset
from b2p.errors import InputError, NoEventsError
from b2p.kernels.arrays import Longs
from b2p.kernels.pairs import UNDATED


class _About(NamedTuple):
    """What the chunks said besides their events."""

    notes: tuple[Note, ...]
    hints: pl.DataFrame | None  # titles and genres in the events' own rows
    kinds: pl.DataFrame  # no rows, and the columns and types that would hold every chunk's

    @classmethod
    def of(cls, chunks: list[Events]) -> "_About":
        about = cls((), None, pl.DataFrame(schema={"user_id": pl.Int64, "item_id": pl.Int64}))
        for chunk in chunks:
            about = about.plus(cls(chunk.notes, chunk.items, chunk.frame.clear()))
        return about

    def plus(self, other: "_About") -> "_About":
        notes: dict[str, Note] = {}
        for note in self.notes + other.notes:  # The first one's places stand for them all.
            first = notes.get(key := note.reason.split(" (")[0], Note(0, note.reason, False))
            notes[key] = Note(first.rows + note.rows, first.reason, note.left_out)
        hints = [frame for frame in (self.hints, other.hints) if frame is not None]
        merged = merge_items(_stacked(hints).rename({"item_id": "item"})) if hints else None
        return _About(tuple(notes.values()), merged, _stacked([self.kinds, other.kinds]))


class _Received(NamedTuple):
    rows: Rows  # Its items are positions in `items`.
    items: pl.Series
    about: _About

    @classmethod
    def of(cls, chunks: list[Events]) -> "_Received":
        about = _About.of(chunks)
        frame = _stacked([about.kinds, *(chunk.frame for chunk in chunks)])
        (users, user_rows), (items, item_rows) = map(Ids.encode, frame[:, :2])
        rows = Rows(users.values, EventArrays.of(frame, user_rows, item_rows))
        return cls(rows, items.values, about)


class _Window(NamedTuple):
    """Times outside `low` up to `high` are blanked, and events from `end` on are left out."""

    low: int
    high: int
    end: int

    def applied(self, rows: Rows) -> tuple[Rows, Longs]:
        """And how many events were blanked and left out."""
        times = rows.events.times
        strays = rows.events.dated & ((times < self.low) | (times >= self.high))
        if strays.any():
            times = np.where(strays, UNDATED, times)
            rows = Rows(rows.users, rows.events._replace(times=times))
        late = times >= self.end
        return rows.select(~late) if late.any() else rows, np.array([strays.sum(), late.sum()])


def scatter(
    chunks: Parts[Iterator[Events]],
    count: int,
    items: Source | None = None,
    *,
    horizon: Duration | None = None,
    now: Instant | None = None,
    min_rating: float | None = None,
    **options: Unpack[ReadOptions],
) -> ScatteredDataset:
    """As `Dataset.read`, with the users divided among `count` parts by a hash of their id."""
    step = None if horizon is None else parse_duration(horizon, "--horizon")
    moment = None if now is None else parse_instant(now, options.get("date_order"))
    received = chunks.exchange(lambda part: _by_user(part, count), count).map(_Received.of).kept()
    about, days, highest = received.total(
        lambda part: (part.about, days_of(_dated(part.rows)), _highest(part.rows)),
        lambda a, b: (a[0].plus(b[0]), _distinct(a[1], b[1]), np.fmax(a[2], b[2])),
    )
    if min_rating is not None:
        rated = "rating" in about.kinds.columns
        check_min_rating(pl.DataFrame({"rating": highest} if rated else {}), min_rating)
    window = _Window(*_believable(received, days), -UNDATED if moment is None else moment)

    def used(part: _Received) -> tuple[pl.Series, Longs]:
        rows, changed = window.applied(part.rows)
        had = np.bincount(rows.events.items, minlength=len(part.items)) > 0
        return part.items.filter(had).cast(about.kinds["item_id"].dtype), changed

    seen, (strays, late) = received.total(used, lambda a, b: (_distinct(a[0], b[0]), a[1] + b[1]))
    if seen.is_empty():
        if late:
            raise InputError(f"no event is before --now ({format_instant(window.end)})")
        raise NoEventsError("the log has no usable events")
    notes = about.notes + (Note(int(strays), STRAY, left_out=False),) * bool(strays)
    notes += (late_note(int(late), window.end),) if late else ()
    found = Ids(seen.gather(id_order(seen)))
    catalogue, on_items = catalogue_of(found, about.hints, items, options)
    known, kind = received.shared(catalogue.ids.values), about.kinds["user_id"].dtype

    def numbered(part: _Received) -> Rows:
        rows = window.applied(part.rows)[0].renumbered(Ids(known()).find(part.items))
        return Rows(rows.users.cast(kind), rows.events)

    rows = received.map(numbered)
    census = Census.of(rows, len(catalogue))
    data = ScatteredDataset.arranged(rows, catalogue, census, moment, step, min_rating)
    notes += on_items + on_topics(data)
    return ScatteredDataset(data.rows, data.overview, data.census, data.chose_horizon, notes)


def _by_user(chunks: Iterable[Events], count: int) -> Iterator[tuple[int, Events]]:
    for chunk in chunks:
        frame = chunk.frame
        yield 0, Events(frame.clear(), chunk.notes, chunk.items)
        places = id_lots(frame["user_id"])
        if frame["user_id"].has_nulls():  # Such rows could go anywhere, but always to the same.
            spread = id_lots(frame["item_id"])
            if "timestamp" in frame.columns:
                spread = (spread + lots(frame["timestamp"].fill_null(0).to_numpy())) % 1
            places = np.where(frame["user_id"].is_null().to_numpy(), spread, places)
        keyed = frame.with_columns(part=(places * count).astype(np.int32))
        for (to,), own in keyed.partition_by("part", include_key=False, as_dict=True).items():
            yield to, Events(own, (), None)


def _believable(received: Parts[_Received], days: pl.Series) -> tuple[int, int]:
    """Only a log with a long silence has its instants counted, each in the part for its hash."""
    if not has_silence(days):
        return believable([])
    count = received.count

    def send(part: _Received) -> Iterator[tuple[int, Longs]]:
        times = _dated(part.rows).to_numpy()
        places = (lots(times) * count).astype(np.int32)
        return ((int(to), times[places == to]) for to in np.unique(places))

    def daily(parts: list[Longs]) -> list[pl.DataFrame]:
        return [by_day(pl.Series(np.concatenate(parts)))] if parts else []

    return believable(received.exchange(send, count).total(daily))


def _dated(rows: Rows) -> pl.Series:
    return pl.Series(rows.events.times[rows.events.dated])


def _highest(rows: Rows) -> float:
    return float(np.fmax.reduce(rows.events.ratings, initial=np.nan))


def _distinct(one: pl.Series, other: pl.Series) -> pl.Series:
    return pl.concat([one, other]).unique()


def _stacked(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Where some hold ids as numbers and some as text, all become text."""
    return pl.concat(frames, how="diagonal_relaxed")
