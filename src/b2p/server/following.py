"""Keep a recommender level with the log."""

import logging
from datetime import datetime
from typing import Any

from b2p.data.durations import to_datetime
from b2p.errors import InputError
from b2p.recommender import Recommender
from b2p.store.marks import included, with_position
from b2p.store.records import Kind, Record, Stretch, events_frame, merged_items
from b2p.store.store import Store

_FEW = 32  # events, which `update` takes as dicts in a tenth of the time that a frame needs


class Follower:
    """A recommender, and how much of the log it includes. One thread at a time may move it."""

    def __init__(self, recommender: Recommender, store: Store) -> None:
        self.recommender, self._store = recommender, store
        self.position = included(recommender.marks, store.identity)
        self.forgotten = 0
        self.last_erasure = 0  # the position of the last that took a user out of this recommender

    def catch_up(self, end: int | None = None) -> None:
        for stretch in self._store.read(self.position, end):
            self._apply(stretch)

    def take(self, stretch: Stretch) -> None:
        """Reach the end of a stretch that is at hand, reading only what others wrote before it."""
        self.catch_up(stretch.start)
        if stretch.start == self.position:
            self._apply(stretch)
        else:
            self.catch_up(stretch.end)

    def marked(self) -> Recommender:
        """The recommender, ready to be saved or refitted."""
        recommender = self.recommender
        recommender.marks |= with_position(recommender.marks, self._store.identity, self.position)
        return recommender

    def _apply(self, stretch: Stretch) -> None:
        # An erased user's earlier events are blank, so any that are left come after the erasure.
        if erased := stretch.erased:
            users = self._store.digests.among(self.recommender.user_ids, erased)
            if known := self.recommender.forget(users):
                self.forgotten += known
                self.last_erasure = stretch.of(Kind.ERASURE)[-1].position
        if len(events := stretch.of(Kind.EVENT)) > 4 * _FEW:
            self.recommender.update(events_frame(events))
        else:
            for start in range(0, len(events), _FEW):
                self.recommender.update([*map(_row, events[start : start + _FEW])])
        if items := merged_items(stretch.of(Kind.ITEM)):
            self._describe(items)
        self.position = stretch.end

    def _describe(self, items: list[dict[str, Any]]) -> None:
        """What suited the model of its day, such as a vector's size, must not stop a later one."""
        try:
            self.recommender.update(items=items)
        except InputError as error:
            if any("vector" in item for item in items):
                self._describe([{k: v for k, v in i.items() if k != "vector"} for i in items])
                logging.getLogger("b2p.server").warning("Left out vectors in the log: %s", error)
            elif len(items) > 1:
                for item in items:
                    self._describe([item])
            else:
                logging.getLogger("b2p.server").warning("Left out a change to an item: %s", error)


def _row(event: Record) -> dict[str, Any]:
    moment: datetime | None = None if event.time is None else to_datetime(event.time)
    ids = {"user_id": event.user_id, "item_id": event.item_id}
    return {**ids, "timestamp": moment, "rating": event.rating}
