"""The users, items and histories that a state holds, and how events change them."""

import numpy as np
import polars as pl

from b2p.data.backlog import Backlog
from b2p.data.catalogue import Catalogue
from b2p.data.clock import Clock, extremes
from b2p.data.events import EventArrays
from b2p.data.histories import Histories
from b2p.data.ids import Id, Ids
from b2p.data.ledger import Ledger
from b2p.data.memo import Memo
from b2p.data.pacing import Pace
from b2p.errors import InputError
from b2p.kernels.arrays import Indices, Longs
from b2p.kernels.pairs import UNDATED, Events


class Holdings:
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
        self._catalogue, self._backlog = catalogue, Backlog()
        self._ledger, self._anonymous = Ledger(histories), Ledger(anonymous)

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

    def add(self, users: list[Id], items: list[Id], events: Events) -> None:
        """Take in events, whose users (-1 for none) and items are positions in these ids.

        If this is interrupted the state is still sound, though it may hold part of the batch.
        """
        size = len(self.items)
        try:
            self._add(users, items, events)
        except BaseException:
            self._ledger.reach(len(self.users))
            self._backlog.clear()
            raise
        finally:
            self._changed(urgent=len(self.items) > size)

    def erase(self, user: int) -> None:
        """Drop a user's id and history. The last user takes their position."""
        old = self._ledger.take(np.array([user], np.int32))
        self.users.remove(user)
        self._ledger.remove(user)
        self.erasures += 1
        self._backlog.tallies.pop("births", None)  # A minimum cannot be taken back.
        self._backlog.note(old, Histories.empty(1))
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
            nobody = Histories.empty(0)
            self._backlog.note(nobody, nobody)  # Tallies grow with the catalogue.
        finally:
            self.catch_up()

    def _changed(self, urgent: bool) -> None:
        self.derived.drop("interest")  # Tallies are made from it, so it may never lag.
        self.lagging = True
        if urgent or self.due:
            self.catch_up()

    def _add(self, user_ids: list[Id], item_ids: list[Id], events: Events) -> None:
        users, items, times, ratings = events
        users = np.append(self.users.add_all(user_ids), np.int32(-1))[users]
        items = self.items.add_all(item_ids)[items]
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

    def _replace(self, ledger: Ledger, rows: Indices, lengths: Longs, events: EventArrays) -> None:
        old = ledger.take(np.where(rows < ledger.rows, rows, np.int32(-1)))
        new = old.with_events(lengths, events)
        ledger.put(rows, new)
        self._backlog.note(old, new, anonymous=ledger is self._anonymous)
