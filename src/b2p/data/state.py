"""What is known of users and items, apart from any model's weights."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from b2p.data.blocks import Block
from b2p.data.catalogue import Catalogue, inverse
from b2p.data.events import EventArrays
from b2p.data.histories import Histories
from b2p.data.ids import Id, Ids
from b2p.data.ledger import Ledger
from b2p.data.memo import Memo
from b2p.data.pacing import Pace
from b2p.data.parts import Held, Lazy, Parts
from b2p.data.tallies import Audiences, Births, Decayed, Tally
from b2p.errors import InputError
from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.kernels.pairs import UNDATED, Events

T = TypeVar("T", bound=Tally)
R = TypeVar("R")

THIN = 0.1  # A step with under this share of the average step's interactions says too little.
# Changes wait for the next reader. Past so many entries, tallies are made anew instead.
_BACKLOG, _PER_CHANGE = 2**22, 200
_PART = 2**24  # pairs. A pass takes more in parts, which bounds what it allocates on the way.


@dataclass(frozen=True)
class Clock:
    start: int  # the earliest time; UNDATED if there are no times
    latest: int
    now: int
    horizon: int


class State:
    """Many threads may read it at once. Whatever changes it needs it to itself."""

    def __init__(
        self,
        users: Ids,
        catalogue: Catalogue,
        histories: Histories,
        anonymous: Histories,  # a row for each event that has no user
        clock: Clock,
        min_rating: float | None,
    ) -> None:
        self.users, self.items, self.min_rating = users, catalogue.ids, min_rating
        self.start, self.latest = clock.start, clock.latest
        self.now, self.horizon = clock.now, clock.horizon
        self.derived = Memo()  # forgets all at each change, unless `pace` holds it back
        self.pace: Pace | None = None
        self.lagging = False
        self.erasures = 0  # Each moves a user to another position.
        self._catalogue, self._ledger, self._anonymous = (
            catalogue,
            Ledger(histories),
            Ledger(anonymous),
        )
        self._tallies: dict[Hashable, Tally] = {}
        self._changes: list[tuple[Histories, Histories]] = []
        self._backlog = 0

    def copy(self) -> "State":
        """One that can change without this one. They share what neither changes."""
        catalogue = Catalogue(self.catalogue.frame)
        parts = self.histories, self.anonymous, self.clock, self.min_rating
        return State(Ids(self.users.values), catalogue, *parts)

    def frozen(self) -> "State":
        """Only the items, and what has been derived so far. It cannot derive more of users."""
        nobody = Ids(self.users.values.clear()), self.catalogue, Histories.empty(0)
        state = State(*nobody, Histories.empty(0), self.clock, self.min_rating)
        state.derived = self.derived.without("interest")
        return state

    @property
    def clock(self) -> Clock:
        return Clock(self.start, self.latest, self.now, self.horizon)

    @property
    def timed(self) -> bool:
        return self.start < self.latest

    def need_times(self, what: str) -> None:
        if self.start == UNDATED:
            raise InputError(f"{what} needs a time column, and the log has none (see --time-col)")
        if not self.timed:
            raise InputError(f"{what} needs times that vary, and all events are at one instant")

    @property
    def catalogue(self) -> Catalogue:
        if len(self._catalogue) < len(self.items):
            key = "catalogue", len(self.items)
            self._catalogue = self.derived(key, lambda: self._catalogue.grown(self.items))
        return self._catalogue

    @property
    def histories(self) -> Histories:
        """After a change it is a copy of them all, so a pass over everyone should use `parts`."""
        return self._ledger.whole

    def histories_of(self, users: Indices) -> Histories:
        """-1 is a user with none."""
        return self._ledger.take(users)

    @property
    def anonymous(self) -> Histories:
        return self._anonymous.whole

    @property
    def interest(self) -> Histories:
        """X: every user's history, less what they rated too low."""
        if not self._ledger.at_hand:
            return self.histories.liked(self.min_rating)
        return self.derived("interest", lambda: self.histories.liked(self.min_rating))

    @property
    def audience(self) -> Iterator[Histories]:
        """All that counts toward popularity: the users, and the rows with no user."""
        return self.parts.stream(
            lambda part: (part.interest, part.anonymous.liked(part.min_rating))
        )

    @property
    def parts(self) -> Parts["State"]:
        """States that divide the users among them, each with all the items and the same clock."""
        offsets = self._ledger.offsets
        if offsets[-1] <= _PART:
            return Held([self if self._ledger.at_hand else self.between(0, len(self.users))])
        cuts = offsets.searchsorted(np.arange(0, offsets[-1], _PART // 2)).tolist()
        edges = sorted({*cuts, len(offsets) - 1})
        return Lazy([partial(self.between, *rows) for rows in pairwise(edges)])

    def summed(self, work: Callable[["State"], R]) -> R:
        """`work(self)`, for work whose results add up over users who may be held elsewhere."""
        return work(self)

    def between(self, start: int, stop: int) -> "State":
        """A run of the users. The first run has the rows with no user."""
        users, rows = Ids(self.users.values[start:stop]), self._ledger.between(start, stop)
        anonymous = Histories.empty(0) if start else self.anonymous
        return State(users, self.catalogue, rows, anonymous, self.clock, self.min_rating)

    def blocks(self, counts: bool = False) -> Parts[Block]:
        """X for item × item products: ones, or with `counts` each pair's number of events."""
        return Held([Block.whole(self, counts)])

    def popularity(self, since: int = UNDATED) -> Longs:
        """Each item's distinct users since a time."""

        return self.derived(("popularity", since), lambda: self._audiences(since).since(since))

    @property
    def interactions(self) -> Longs:
        """The sums of X's columns: `popularity` without the rows that have no user."""

        def count(part: State) -> Longs:
            return np.bincount(part.interest.items, minlength=len(part.catalogue))

        return self.derived("interactions", lambda: self.parts.total(count))

    @property
    def mentions(self) -> Longs:
        """As `popularity`, but with those who rated the item too low."""

        def count(part: State) -> Longs:
            size, both = len(part.catalogue), (part.histories, part.anonymous)
            return np.add(*(np.bincount(x.items, minlength=size) for x in both))

        return self.derived("mentions", lambda: self.parts.total(count))

    @property
    def people(self) -> int:
        """The users, and one more for each row with no user."""
        return self.derived("people", lambda: self.summed(_people))

    @property
    def active(self) -> int:
        """How many users have shown interest in any item."""
        return self.parts.total(lambda part: int(np.count_nonzero(part.interest.lengths)))

    @property
    def born(self) -> Longs:
        """The time of each item's first event; the far future if it has had none."""
        return self.derived("born", lambda: self.tally("births", lambda: Births(self)).times.copy())

    def decayed(self, half_lives: tuple[float, ...]) -> Doubles:
        """Items × `strata.BROAD` × half-lives: users, weighted by the age of their latest event."""

        def totals() -> Doubles:
            tally = self.tally(("decayed", half_lives), lambda: Decayed(self, half_lives))
            # Taking a row out again can leave a rounding error behind.
            return np.maximum(tally.totals, 0) * (self.popularity() > 0)[:, None, None]

        return self.derived(("decayed", half_lives), totals)

    @property
    def step_start(self) -> int:
        """When step T−1 began: one horizon ago, or 2, 4, 8… if so little happened since."""

        def widen() -> int:
            if not self.timed:
                return UNDATED
            usual = self.popularity().sum() * min(1, self.horizon / (self.latest - self.start))
            start = self.now - self.horizon
            while start > self.start and self.popularity(start).sum() <= THIN * usual:
                start -= self.now - start
            return start

        return self.derived("step start", widen)

    @property
    def ties(self) -> tuple[Indices, Indices]:
        """The items by last-step popularity, all-time popularity and id; and each one's place."""

        def sort() -> tuple[Indices, Indices]:
            recent = self.popularity(self.step_start)
            order = popular_first(self.catalogue, recent, self.popularity())
            return order, inverse(order)

        return self.derived("ties", sort)

    def tally(
        self, key: Hashable, make: Callable[[], T], usable: Callable[[T], bool] = lambda _: True
    ) -> T:
        """`make()`, kept up to date from then on. Call it from inside a `derived` computation."""
        if self._changes:
            kept, changes = self._tallies, self._changes
            self._forget()  # first, so that an interruption leaves no tally half changed
            removed, added = (
                Histories.stack(rows).liked(self.min_rating) for rows in zip(*changes, strict=True)
            )
            self._tallies = {name: t for name, t in kept.items() if t.change(self, removed, added)}
        if key not in self._tallies or not usable(cast(T, self._tallies[key])):
            self._tallies[key] = make()
        return cast(T, self._tallies[key])

    def add(self, users: list[Id], items: list[Id], events: Events) -> None:
        """Take in events, whose users (-1 for none) and items are positions in these ids.

        If this is interrupted the state is still sound, though it may hold part of the batch.
        """
        size = len(self.items)
        try:
            self._add(users, items, events)
        except BaseException:
            self._ledger.reach(len(self.users))
            self._forget()
            raise
        finally:
            self._changed(urgent=len(self.items) > size)

    def erase(self, user: int) -> None:
        """Drop a user's id and history. The last user takes their position."""
        old = self._ledger.take(np.array([user], np.int32))
        self.users.remove(user)
        self._ledger.remove(user)
        self.erasures += 1
        self._tallies.pop("births", None)  # A minimum cannot be taken back.
        self._note(old, Histories.empty(1))
        self._changed(urgent=False)

    @property
    def due(self) -> bool:
        """Whether what is derived lags the events, and there is time to `catch_up`."""
        return self.lagging and (self.pace is None or self.pace.allows(self.derived.seconds))

    def catch_up(self) -> None:
        self.derived.clear()
        self.lagging = False

    def describe(self, items: pl.DataFrame, overwrite: bool) -> None:
        """Take in items with their titles and genres."""
        try:
            for item in items["item_id"]:
                self.items.add(item)
            self._catalogue = self.catalogue.described(items, overwrite)
            self._note(Histories.empty(0), Histories.empty(0))  # Tallies grow with the catalogue.
        finally:
            self.catch_up()

    def _changed(self, urgent: bool) -> None:
        self.derived.drop("interest")  # Tallies are made from it, so it may never lag.
        self.lagging = True
        if urgent or self.due:
            self.catch_up()

    def _add(self, user_ids: list[Id], item_ids: list[Id], events: Events) -> None:
        users, items, times, ratings = events
        users = np.array([*map(self.users.add, user_ids), -1], np.int32)[users]
        items = np.array([*map(self.items.add, item_ids)], np.int32)[items]
        start, latest = extremes(times)
        if latest != UNDATED:
            self.start, self.latest = min(self.start, start), max(self.latest, latest)
            self.now = max(self.now, self.latest + 1)
        at = users.argsort(kind="stable")
        anonymous, known = EventArrays(users[at], items[at], times[at], ratings[at]).apart()
        if size := len(anonymous.users):
            rows = np.arange(size, dtype=np.int32) + np.int32(self._anonymous.rows)
            self._replace(self._anonymous, rows, np.ones(size, np.int64), anonymous)
        if len(known.users):
            self._replace(self._ledger, *known.runs(), known)

    def _forget(self) -> None:
        self._tallies, self._changes, self._backlog = {}, [], 0

    def _audiences(self, since: int) -> Audiences:
        if since == UNDATED:
            return self.tally("audiences", lambda: Audiences(self, self.now - self.horizon))
        return self.tally(
            "audiences",
            lambda: Audiences(self, since),
            # It must reach back far enough, and not be mostly out of date.
            usable=lambda kept: since - 64 * self.horizon < kept.floor <= since,
        )

    def _replace(self, ledger: Ledger, rows: Indices, lengths: Longs, events: EventArrays) -> None:
        old = ledger.take(np.where(rows < ledger.rows, rows, np.int32(-1)))
        new = old.with_events(lengths, events)
        ledger.put(rows, new)
        self._note(old, new)

    def _note(self, old: Histories, new: Histories) -> None:
        self._backlog += max(len(old.items), len(new.items)) + _PER_CHANGE
        if self._backlog > _BACKLOG or not self._tallies:
            self._forget()
        else:
            self._changes.append((old, new))


def _people(state: State) -> int:
    return len(state.users) + state.anonymous.rows


def popular_first(catalogue: Catalogue, recent: NDArray[Any], ever: Longs) -> Indices:
    return np.lexsort((catalogue.id_places, -ever, -recent)).astype(np.int32)


def extremes(times: Longs) -> tuple[int, int]:
    """The earliest and the latest that are dated; UNDATED if none is."""
    latest = np.maximum.reduce(times, initial=UNDATED)
    return int(np.minimum.reduce(times, initial=latest, where=times > UNDATED)), int(latest)
