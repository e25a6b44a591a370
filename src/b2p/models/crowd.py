"""Everyone's history, by user and by item, for the models that look up other users when asked.

It is a tally of the live state, and so is never saved. It knows rows by their contents, and not
whose they are.
"""

from typing import Self

import numpy as np
import polars as pl

from b2p.data.backlog import OfRatings
from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.kernels.arrays import Indices, Longs, Sparse, grown, written
from b2p.kernels.holders import Ragged, enter_rows, find_rows, moments, stamps_of, strike_row
from b2p.kernels.weighted_means import Side

# Changed rows pile up at the end. Past these shares, starting again is the quicker way.
_PER_CHANGE, _STALE, _FEW = 1 / 256, 1 / 2, 2**14


class Crowd:
    """The users with at least two items of interest. One item relates no item to another."""

    def __init__(self, state: State) -> None:
        x, self.stamps = self._stamped(state, self._everyone(state))
        # Short histories first, which lets a search stop early; among them, ties' winners first.
        order = np.lexsort((-self.stamps, x.lengths))
        matrix = x.scipy(len(state.catalogue))[order]
        self._rows, holders = Sparse.of(matrix), Sparse.of(matrix.T)
        self.stamps = self.stamps[order]
        self.size = self.ordered = len(order)
        self.roots = np.sqrt(self._rows.lengths, dtype=np.float32)
        self.holders = Ragged.of(holders)._replace(stops=holders.offsets[1:].copy())
        self._limits, self._end = self.holders.stops.copy(), len(holders.columns)
        self._built, self._waiting, self._sound = len(holders.columns), 0, True
        self._changes: list[tuple[Histories, Histories]] = []

    @classmethod
    def of(cls, state: State) -> Self:
        key, make = cls.__name__, lambda: cls(state)
        return state.derived(key, lambda: state.tally(key, make, lambda kept: kept._follow(state)))

    @property
    def rows(self) -> Ragged:
        """Those that were replaced are still here, but are no item's holder."""
        return Ragged.of(self._rows._replace(offsets=self._rows.offsets[: self.size + 1]))

    def find(self, rows: Sparse, stamps: Longs) -> Indices:
        return find_rows(rows, stamps, self.rows, self.stamps, self.holders)

    def change(self, state: State, removed: Histories, added: Histories) -> bool:
        """Only noted: while `state.derived` holds this crowd, other threads may be searching it."""
        self._changes.append((removed, added))
        self._waiting += len(removed.items) + len(added.items) + 1
        stale = self._rows.offsets[self.size] - self._built
        few = self._waiting <= _FEW + _PER_CHANGE * self._built
        return bool(few and stale <= _FEW + _STALE * self._built)

    def _follow(self, state: State) -> bool:
        """Take in the changes. False if it must be made anew."""
        if self._sound and (changes := self._changes):
            self._changes, self._waiting, self._sound = [], 0, False  # in case it is interrupted
            self._sound = self._apply(state, *map(Histories.stack, zip(*changes, strict=True)))
        return self._sound

    def _apply(self, state: State, removed: Histories, added: Histories) -> bool:
        # First the new rows, since one of several changes may remove what an earlier one added.
        self._append(*self._stamped(state, self._counted(added)), len(state.catalogue))
        gone, stamps = self._stamped(state, self._counted(removed))
        for at in range(len(stamps)):
            (row,) = self.find(
                gone._replace(offsets=gone.offsets[at : at + 2]), stamps[at : at + 1]
            )
            if row < 0:
                return False
            strike_row(self.rows, int(row), self.holders)
        return True

    def _everyone(self, state: State) -> Histories:
        return self._counted(state.interest)

    def _counted(self, x: Histories) -> Histories:
        return x.take(np.flatnonzero(x.lengths > 1).astype(np.int32))

    def _stamped(self, state: State, x: Histories) -> tuple[Sparse, Longs]:
        return x.binary, stamps_of(x.binary, x.facts, _item_hashes(state))

    def _append(self, new: Sparse, stamps: Longs, items: int) -> None:
        first, self.size, old = self.size, self.size + len(stamps), self._rows
        used = old.offsets[first]
        self._rows = Sparse(
            written(old.offsets, first + 1, used + new.offsets[1:]),
            written(old.columns, used, new.columns),
            written(old.values, used, new.values),
        )
        self.stamps = written(self.stamps, first, stamps)
        self.roots = written(self.roots, first, np.sqrt(new.lengths))
        self._make_room(np.bincount(new.columns, minlength=items))
        enter_rows(self.rows, first, self.holders)

    def _make_room(self, entrants: Longs) -> None:
        """An item whose holders have no room for so many more moves to the end."""
        starts, stops, columns, values = self.holders
        starts, stops, self._limits = (
            grown(a, len(entrants)) for a in (starts, stops, self._limits)
        )
        for item in np.flatnonzero(stops + entrants > self._limits):
            own, start = slice(starts[item], stops[item]), self._end
            size = stops[item] - starts[item]
            self._end += (size + entrants[item]) * 5 // 4 + 4
            columns, values = (
                written(grown(a, self._end, 0.25), start, a[own]) for a in (columns, values)
            )
            starts[item], stops[item], self._limits[item] = start, start + size, self._end
        self.holders = Ragged(starts, stops, columns, values)


class Raters(Crowd, OfRatings):
    """Every rating, low ones too. A rating with no user is a row of its own."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._of_users = moments(self.rows, np.arange(self.size))
        self._of_items = moments(self.holders, np.arange(len(state.catalogue)))

    @property
    def users(self) -> Side:
        return Side(self.rows, *self._of_users, self.stamps)

    def items(self, state: State) -> Side:
        stamps = state.catalogue.derived("stamps", lambda: -state.catalogue.id_places.astype("i8"))
        return Side(self.holders, *self._of_items, stamps)

    def asking(self, state: State, seen: Histories) -> tuple[Sparse, Longs]:
        """These histories' ratings, and the stamps that they would have here."""
        return self._stamped(state, _rated(seen))

    def _apply(self, state: State, removed: Histories, added: Histories) -> bool:
        first = self.size
        if not super()._apply(state, removed, added):
            return False
        new = moments(self.rows, np.arange(first, self.size))
        self._of_users = (
            written(self._of_users[0], first, new[0]),
            written(self._of_users[1], first, new[1]),
        )
        touched = np.union1d(removed.items, added.items).astype(np.int64)
        means, norms = (grown(part, len(state.catalogue), 0.25) for part in self._of_items)
        means[touched], norms[touched] = moments(self.holders, touched)
        self._of_items = means, norms
        return True

    def _everyone(self, state: State) -> Histories:
        rated, anonymous = self._counted(state.histories), state.anonymous
        return Histories.stack([rated, self._counted(anonymous)]) if anonymous.rows else rated

    def _counted(self, x: Histories) -> Histories:
        x = _rated(x)
        return x._replace(offsets=np.unique(x.offsets))

    def _stamped(self, state: State, x: Histories) -> tuple[Sparse, Longs]:
        rows = Sparse(x.offsets, x.items, x.ratings.copy())
        return rows, stamps_of(rows, x.facts, _item_hashes(state))


def _rated(x: Histories) -> Histories:
    rated = ~np.isnan(x.ratings)
    return x if rated.all() else x.where(rated)


def _item_hashes(state: State) -> Longs:
    catalogue = state.catalogue
    return catalogue.derived(
        "id hashes",
        lambda: catalogue.frame["item_id"].cast(pl.String).hash().to_numpy().astype("i8"),
    )
