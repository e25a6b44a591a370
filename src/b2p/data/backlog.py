"""A state's tallies, and the changes that they have yet to follow."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from b2p.data.histories import Histories
from b2p.data.tallies import Tally

if TYPE_CHECKING:
    from b2p.data.state import State

# Changes wait for the next reader. Past so many entries, tallies are made anew instead.
_MOST, _PER_CHANGE = 2**22, 200


class OfRatings:
    """A tally whose changes come whole. The others' lack what was rated too low to be interest."""


class OfUsers:
    """A tally whose changes lack the rows that have no user."""


class Backlog:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget the tallies too, since they can no longer catch up."""
        self.tallies: dict[Hashable, Tally] = {}
        self._changes: list[tuple[Histories, Histories, bool]] = []
        self._entries = 0

    def note(self, old: Histories, new: Histories, anonymous: bool = False) -> None:
        self._entries += max(len(old.items), len(new.items)) + _PER_CHANGE
        if self._entries > _MOST or not self.tallies:
            self.clear()
        else:
            self._changes.append((old, new, anonymous))

    def work_off(self, state: "State") -> None:
        """Tallies that cannot follow the changes are dropped."""
        if self._changes:
            kept, changes = self.tallies, self._changes
            self.clear()  # first, so that an interruption leaves no tally half changed
            *both, anonymous = zip(*changes, strict=True)
            seen = [Histories.stack(rows) for rows in both]
            liked = known = [rows.liked(state.min_rating) for rows in seen]
            if any(anonymous):
                users = np.flatnonzero(~np.repeat(anonymous, [old.rows for old in both[0]]))
                known = [rows.take(users.astype(np.int32)) for rows in liked]

            def follows(tally: Tally) -> bool:
                own = known if isinstance(tally, OfUsers) else liked
                return tally.change(state, *(seen if isinstance(tally, OfRatings) else own))

            self.tallies = {name: tally for name, tally in kept.items() if follows(tally)}
