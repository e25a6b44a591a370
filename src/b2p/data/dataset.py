"""An event log, ready for models."""

from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Self, TypeVar, Unpack, cast

import numpy as np
import polars as pl

from b2p.data.catalogue import Catalogue, inverse
from b2p.data.clock import Clock, extremes
from b2p.data.durations import DAY, Duration, format_instant, parse_duration
from b2p.data.events import EventArrays
from b2p.data.histories import Histories
from b2p.data.horizon import choose_horizon
from b2p.data.ids import Ids, id_order, like
from b2p.data.item_order import numbering
from b2p.data.memo import Memo
from b2p.data.reading import Note, ReadOptions, Source, parse_instant, read_events
from b2p.data.reading.items import read_catalogue
from b2p.data.scattered.chunks import check_readable_whole
from b2p.data.state import State
from b2p.data.summary import Summary, remarks
from b2p.errors import InputError
from b2p.kernels.arrays import Mask
from b2p.kernels.pairs import UNDATED
from b2p.kernels.positions import counts_of

T = TypeVar("T")
Instant = str | date | int | float


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Events, users and items, with the moment and the step that models are fitted for.

    Users are in order of id. Items are in order of popularity, the last step's first, so that
    "the leading items" are a prefix and ranking meets the likely winners first.
    """

    events: EventArrays
    users: Ids
    catalogue: Catalogue
    now: int
    horizon: int
    min_rating: float | None = None
    chose_horizon: bool = False
    notes: tuple[Note, ...] = ()
    memo: Memo | None = None

    @classmethod
    def read(
        cls,
        events: Source,
        items: Source | None = None,
        *,
        horizon: Duration | None = None,
        now: Instant | None = None,
        min_rating: float | None = None,
        **options: Unpack[ReadOptions],
    ) -> "Dataset":
        """Read a log from files, globs, or a pandas, Polars or Arrow frame.

        Args:
            events: One row per interaction: user, item, and optionally time and rating.
            items: One row per item, with any of its title, genres, description, tags and vector.
            horizon: The length of a step, such as "24h". By default, chosen from the log's pace.
            now: The moment to fit for; later events are left out. By default, just after the last.
            min_rating: Lower ratings keep an item out of a user's lists, but show no interest.
            options: Column names, separator and the like, where they are not recognised.
        """
        step = None if horizon is None else parse_duration(horizon, "--horizon")
        moment = None if now is None else parse_instant(now, options.get("date_order"))
        check_readable_whole(events, options)
        log = read_events(events, **options)
        frame, notes = log.frame, log.notes
        if min_rating is not None:
            check_min_rating(frame, min_rating)
        if moment is not None and "timestamp" in frame.columns:
            frame = frame.filter((pl.col("timestamp") < moment).fill_null(True))
            if frame.is_empty():
                raise InputError(f"no event is before --now ({format_instant(moment)})")
            if late := log.frame.height - frame.height:
                notes += (late_note(late, moment),)

        found, item_rows = Ids.encode(frame["item_id"])
        with ThreadPoolExecutor(1) as beside:  # Each side mostly keeps one core busy.
            described = beside.submit(catalogue_of, found, log.items, items, options)
            users, user_rows = Ids.encode(frame["user_id"])
            arrays = EventArrays.of(frame, user_rows, item_rows)
        catalogue, on_items = described.result()
        data = cls._arranged(arrays, users, catalogue, moment, step)
        return replace(data, min_rating=min_rating, notes=notes + on_items + on_topics(data))

    from_frame = read

    @classmethod
    def of_state(cls, state: State) -> Self:
        """A log that gives this state again, with all that it has taken in since it was read."""
        order = id_order(state.users.values)
        parts = state.anonymous.as_events(), state.histories_of(order).as_events()
        parts[0].users[:] = -1
        columns: Any = zip(*parts, strict=True)
        events = EventArrays._make(map(np.concatenate, columns))
        users, catalogue = Ids(state.users.values.gather(order)), Catalogue(state.catalogue.frame)
        data = cls._arranged(events, users, catalogue, state.now, state.horizon)
        return replace(data, min_rating=state.min_rating)

    @classmethod
    def _arranged(
        cls,
        events: EventArrays,
        users: Ids,
        catalogue: Catalogue,
        now: int | None,
        horizon: int | None,
    ) -> Self:
        if now is None:
            now = int(events.times.max(initial=UNDATED)) + 1
        step = horizon or DAY
        if horizon is None:
            dated = events if events.dated.all() else events.select(events.dated)
            if len(dated.times) and np.ptp(dated.times):
                step = choose_horizon(dated.items, dated.times)
        order = numbering(catalogue, *events.audiences(now - step, len(catalogue)))
        events, catalogue = events.renumbered(inverse(order)), catalogue.in_order(order)
        return cls(events, users, catalogue, now, step, chose_horizon=horizon is None)

    def select(self, rows: Mask, *, now: int | None = None, horizon: int | None = None) -> Self:
        """The dataset that these events alone would have given, with nothing of the others.

        Items that have no event in it stay if they were published before `now`, or, with no
        `now`, always.
        """
        users, events = self.events.select(rows).of_present(self.users.values)
        used = counts_of(events.items, len(self.catalogue)) > 0
        catalogue, kept = self.catalogue.as_of(now, used)
        events = events.renumbered(np.cumsum(kept, dtype=np.int32) - 1)
        data = self._arranged(events, Ids(users), catalogue, now, horizon or self.horizon)
        return replace(data, min_rating=self.min_rating, memo=None if self.memo is None else Memo())

    def before(self, cutoff: int, horizon: int | None = None) -> Self:
        """The dataset as it stood at `cutoff`. Undated events may be later, so they are out."""
        earlier = self.events.dated & (self.events.times < cutoff)
        return self.select(earlier, now=cutoff, horizon=horizon)

    def of_users(self, users: Mask) -> Self:
        """Only these users' events, with every user and item still at the same position."""
        rows = np.where(users, np.arange(len(users), dtype=np.int32), np.int32(-1))
        histories, nobody = self.state.histories.take(rows), Histories.empty(0)
        events = self.events.select(np.append(users, False).take(self.events.users))
        data = replace(self, events=events, memo=None if self.memo is None else Memo())
        parts = histories, nobody, self.state.clock, self.min_rating
        vars(data)["state"] = State(self.users, self.catalogue, *parts)
        return data

    def summed(self, work: Callable[[EventArrays], T]) -> T:
        """`work(self.events)`, for work whose results add up over events that may be elsewhere."""
        return work(self.events)

    def horizon_before(self, time: int) -> int | None:
        """The one that the earlier events would choose; None if their times do not vary."""
        earlier = self.events.dated & (self.events.times < time)
        times = self.events.times[earlier]
        return choose_horizon(self.events.items[earlier], times) if np.ptp(times) else None

    def remembering(self) -> Self:
        """The same dataset, keeping what one fit computes and the next can use, for tuning."""
        return replace(self, memo=Memo())

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, reused if the dataset is `remembering`. Do not change what it returns."""
        return compute() if self.memo is None else self.memo(key, compute)

    @cached_property
    def state(self) -> State:
        anonymous, known = self.events.apart()
        size, times = len(anonymous.users), self.events.times
        lengths = counts_of(known.users, len(self.users))
        return State(
            self.users,
            self.catalogue,
            Histories.empty(len(self.users)).with_events(lengths, known),
            Histories.empty(size).with_events(np.ones(size, np.int64), anonymous),
            Clock(*extremes(times), self.now, self.horizon),
            self.min_rating,
        )

    @property
    def interest(self) -> Histories:
        """X, the users × items matrix that top-k models learn from."""
        return self.state.interest

    def summary(self) -> Summary:
        """How large and how cold the log is. It prints itself."""
        return Summary.of(self.state, remarks(self.state, self.notes, self.chose_horizon))

    @property
    def size(self) -> str:
        events, users, items = len(self.events.users), len(self.users), len(self.catalogue)
        return f"{events:,} events, {users:,} users, {items:,} items"

    def __repr__(self) -> str:
        return f"Dataset({self.size})"


def catalogue_of(
    found: Ids, hints: pl.DataFrame | None, items: Source | None, options: ReadOptions
) -> tuple[Catalogue, tuple[Note, ...]]:
    """From the log's items, what its own rows say of them, and the items file."""
    described, notes = (None, ()) if items is None else read_catalogue(items, **options)
    if described is None and hints is not None:
        described = hints.filter(found.find(hints["item_id"]) >= 0)
    catalogue, matched = _catalogue(found.values, described)
    if not matched:
        raise InputError(
            f"no item of the events is in the items file: the events have ids such as "
            f"{found.values.min()!r}, the items file {catalogue.ids.values[-1]!r} (see --item-col)"
        )
    return catalogue, notes


def late_note(rows: int, now: int) -> Note:
    return Note(rows, f"are at or after {format_instant(now)}", left_out=True)


def on_topics(data: Dataset) -> tuple[Note, ...]:
    catalogue = data.catalogue
    if not len(catalogue.topics):
        return ()
    reason = (
        f"give an item text but no genres, so {len(catalogue.topics)} common words and tags "
        "stand in for genres"
    )
    return (Note(int((catalogue.frame["topics"].list.len() > 0).sum()), reason, left_out=False),)


def check_min_rating(frame: pl.DataFrame, min_rating: float) -> None:
    if "rating" not in frame.columns:
        raise InputError("--min-rating needs a rating column, and the log has none (--rating-col)")
    if np.isnan(min_rating) or not (frame["rating"] >= min_rating).fill_null(True).any():
        highest = cast(float, frame["rating"].max())
        raise InputError(
            f"no rating reaches --min-rating {min_rating:g}; the highest is {highest:g}"
        )


def _catalogue(seen: pl.Series, described: pl.DataFrame | None) -> tuple[Catalogue, bool]:
    """The log's items and then the items file's others; and whether the two have any in common."""
    if described is None:
        return Catalogue(seen.to_frame()), True
    described = described.with_columns(like(described["item_id"], seen))
    seen = like(seen, described["item_id"])
    frame = seen.to_frame().join(
        described, on="item_id", how="full", coalesce=True, maintain_order="left_right"
    )
    return Catalogue(frame), frame.height < len(seen) + described.height
