"""A dataset whose users are divided among parts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from b2p.data.catalogue import Catalogue, inverse
from b2p.data.clock import Clock, extremes
from b2p.data.dataset import Dataset
from b2p.data.durations import DAY
from b2p.data.events import EventArrays
from b2p.data.horizon import SAMPLE, horizon_from
from b2p.data.ids import Ids, id_order
from b2p.data.item_order import numbering
from b2p.data.parts import Parts
from b2p.data.reading import Note
from b2p.data.room import EVENT_BYTES, check_room
from b2p.data.sampling import of_lengths, on_sample, sampled_rows
from b2p.data.scattered.state import Overview, ScatteredState, Users, elsewhere
from b2p.kernels.arrays import Indices, Longs, Mask
from b2p.kernels.pairs import UNDATED

R = TypeVar("R")


class Rows(NamedTuple):
    """All the events of some users, whose positions are in `users`."""

    users: pl.Series
    events: EventArrays

    def select(self, kept: Mask) -> "Rows":
        """Users who are left with no event drop out."""
        return Rows(*self.events.select(kept).of_present(self.users))

    def renumbered(self, places: Indices) -> "Rows":
        return Rows(self.users, self.events.renumbered(places))

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        """With the users in order of id, as in a dataset that was read whole."""
        ids = pl.concat([part.users for part in parts])
        order, first, users = id_order(ids), 0, []
        places = inverse(order)
        for part in parts:
            own = np.append(places[first : first + len(part.users)], np.int32(-1))
            users.append(own[part.events.users])
            first += len(part.users)
        columns = zip(*(part.events[1:] for part in parts), strict=True)
        everyone = np.concatenate(users)
        at = everyone.argsort(kind="stable")
        rest = (np.concatenate(column)[at] for column in columns)
        return cls(ids.gather(order), EventArrays(everyone[at], *rest))


class Census(NamedTuple):
    events: Longs  # of each item
    born: Longs  # each item's earliest time
    users: int
    dated: int
    latest: int

    @classmethod
    def of(cls, rows: Parts[Rows], items: int) -> "Census":
        def count(part: Rows) -> "Census":
            events, born = part.events, np.full(items, -UNDATED)
            np.minimum.at(born, events.items, np.where(events.dated, events.times, -UNDATED))
            each, dated = np.bincount(events.items, minlength=items), int(events.dated.sum())
            return cls(each, born, len(part.users), dated, extremes(events.times)[1])

        return rows.total(count, cls._plus)

    def _plus(self, other: "Census") -> "Census":
        events, born = self.events + other.events, np.minimum(self.born, other.born)
        users, dated = self.users + other.users, self.dated + other.dated
        return Census(events, born, users, dated, max(self.latest, other.latest))

    @property
    def start(self) -> int:
        return min(int(self.born.min()), self.latest)


class ScatteredDataset(Dataset):
    """Models fit on it as on any dataset, but get `Elsewhere` if they ask for all its events."""

    events = users = property(elsewhere)
    rows: Parts[Rows]
    overview: Overview
    census: Census

    def __init__(
        self,
        rows: Parts[Rows],
        overview: Overview,
        census: Census,
        chose_horizon: bool = False,
        notes: tuple[Note, ...] = (),
    ) -> None:
        catalogue, clock, min_rating = overview
        vars(self).update(rows=rows, overview=overview, census=census, catalogue=catalogue)
        vars(self).update(now=clock.now, horizon=clock.horizon, min_rating=min_rating)
        vars(self).update(chose_horizon=chose_horizon, notes=notes)

    @classmethod
    def arranged(
        cls,
        rows: Parts[Rows],
        catalogue: Catalogue,
        census: Census,
        now: int | None,
        horizon: int | None,
        min_rating: float | None,
    ) -> "ScatteredDataset":
        """With the clock and the order of items that the same log would have in memory."""
        end, size = census.latest + 1 if now is None else now, len(catalogue)
        step = horizon or (chosen_horizon(rows, census) if census.start < census.latest else DAY)
        order = numbering(catalogue, *rows.total(lambda p: p.events.audiences(end - step, size)))
        places, clock = rows.shared(inverse(order)), Clock(census.start, census.latest, end, step)
        return cls(
            rows.map(lambda part: part.renumbered(places())),
            Overview(catalogue.in_order(order), clock, min_rating),
            census._replace(events=census.events[order], born=census.born[order]),
            chose_horizon=horizon is None,
        )

    def before(self, cutoff: int, horizon: int | None = None) -> "ScatteredDataset":
        return self.of_rows(rows_before(self.rows, cutoff), cutoff, horizon)

    def of_rows(
        self, rows: Parts[Rows], now: int | None = None, horizon: int | None = None
    ) -> "ScatteredDataset":
        """As `select`, from what is left of each part."""
        census = Census.of(rows, len(self.catalogue))
        catalogue, kept = self.catalogue.as_of(now, census.events > 0)
        places = rows.shared(np.cumsum(kept, dtype=np.int32) - 1)
        return self.arranged(
            rows.map(lambda part: part.renumbered(places())),
            catalogue,
            census._replace(events=census.events[kept], born=census.born[kept]),
            now,
            horizon or self.horizon,
            self.min_rating,
        )

    def summed(self, work: Callable[[EventArrays], R]) -> R:
        return self.rows.total(lambda part: work(part.events))

    def horizon_before(self, time: int) -> int | None:
        rows = rows_before(self.rows, time)
        census = Census.of(rows, len(self.catalogue))
        return chosen_horizon(rows, census) if census.start < census.latest else None

    @cached_property
    def datasets(self) -> Parts[Dataset]:
        """Each part as a dataset with all the items."""
        common = self.rows.shared(self.overview)
        return self.rows.map(lambda part: dataset_of(part, common()))

    @cached_property
    def state(self) -> ScatteredState:
        held = self.datasets.map(lambda part: Users.of(part.state))
        return ScatteredState(self.overview, held.kept())

    @property
    def size(self) -> str:
        events, users = int(self.census.events.sum()), self.census.users
        return f"{events:,} events, {users:,} users, {len(self.catalogue):,} items"


def dataset_of(rows: Rows, overview: Overview) -> Dataset:
    catalogue, clock, min_rating = overview
    return Dataset(rows.events, Ids(rows.users), catalogue, clock.now, clock.horizon, min_rating)


def rows_before(rows: Parts[Rows], time: int) -> Parts[Rows]:
    return rows.map(lambda part: part.select(part.events.dated & (part.events.times < time)))


def chosen_horizon(rows: Parts[Rows], census: Census) -> int:
    """`choose_horizon`, from every so many events of each part."""
    stride = census.dated // SAMPLE + 1

    def ages(part: Rows) -> list[tuple[int, tuple[Indices, Longs]]]:
        dated = np.flatnonzero(part.events.dated)[::stride]
        return [(0, (part.events.items[dated], part.events.times[dated]))]

    def choose(samples: list[tuple[Indices, Longs]]) -> int:
        items, times = (np.concatenate(column) for column in zip(*samples, strict=True))
        return horizon_from(items, times, stride, census.born, census.start, census.latest)

    return rows.exchange(ages, 1).total(choose)


@on_sample.register
def _(data: ScatteredDataset, share: float, work: Callable[[Dataset], R]) -> R:
    """The sample is gathered in one task, and the work is done there."""
    events = int(min(share, 1) * data.census.events.sum())
    common = data.rows.shared(data.overview)

    def send(part: Rows) -> Iterator[tuple[int, Rows]]:
        check_room(
            f"this model is fitted in one process, which for {events:,} events",
            EVENT_BYTES * events,
            "use fewer events, or a model that is fitted part by part (see docs/sizing.md)",
        )
        yield 0, part if share >= 1 else part.select(sampled_rows(*part, share))

    def gathered(parts: list[Rows]) -> R:
        whole = dataset_of(Rows.joined(parts), common())
        return on_sample(replace(whole, catalogue=Catalogue(whole.catalogue.frame)), share, work)

    return data.rows.exchange(send, 1).total(gathered)


@of_lengths.register
def _(data: ScatteredDataset, kept: Mask) -> Dataset:
    parts = data.datasets.map(lambda part: of_lengths(part, kept))
    rows = parts.map(lambda part: Rows(part.users.values, part.events))
    return ScatteredDataset(rows, data.overview, data.census)
