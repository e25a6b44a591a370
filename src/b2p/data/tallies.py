"""Counts that add up over users, and so can follow a change without a pass over everyone."""

from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from b2p.data import strata
from b2p.data.histories import Histories
from b2p.kernels.arrays import Doubles, Longs, grown
from b2p.kernels.decay import SHARES, add_decayed, note_earliest
from b2p.kernels.pairs import UNDATED
from b2p.kernels.positions import counts_of
from b2p.kernels.threads import over_ranges, thread_count

if TYPE_CHECKING:
    from b2p.data.state import State

_ENTRIES, _THREADS = 2**20, 4  # Each thread reads all the entries, so more would gain little.


class Tally(Protocol):
    def change(self, state: "State", removed: Histories, added: Histories) -> bool:
        """Follow rows that were replaced. False if the tally cannot, and must be made anew."""


class Audiences:
    """Each item's users: ever, and since any time from `floor` on."""

    def __init__(self, state: "State", floor: int) -> None:
        self.floor = floor
        self._ever = np.zeros(0, np.int64)
        self._recent = np.zeros((3, 0), np.int64)  # time, item, and +1 or -1
        for x in state.audience:
            self.change(state, Histories.empty(0), x)

    def change(self, state: "State", removed: Histories, added: Histories) -> bool:
        size, journal = len(state.catalogue), [self._recent]
        self._ever = grown(self._ever, size)
        for x, sign in ((removed, -1), (added, 1)):
            self._ever += sign * counts_of(x.items, size)
            at = np.flatnonzero(x.last >= self.floor)
            journal.append(np.stack([x.last[at], x.items[at], np.full(len(at), sign)]))
        self._recent = np.concatenate(journal, axis=1)
        return self._recent.shape[1] <= 2 * int(self._ever.sum())

    def since(self, time: int) -> Longs:
        if time == UNDATED:
            return self._ever.copy()
        times, items, signs = self._recent
        return np.bincount(items, signs * (times >= time), len(self._ever)).astype(np.int64)


class Decayed:
    """`totals[item, stratum, h]`: users who count for less as their latest event with it ages.

    The strata are `strata.BROAD`, by each user's history length now.
    """

    def __init__(self, state: "State", half_lives: tuple[float, ...]) -> None:
        self._half_lives, self._clock = np.array(half_lives, np.float64), state.latest
        self.totals: Doubles = np.zeros((0, len(strata.BROAD), len(half_lives)))
        for x in state.audience:
            self.change(state, Histories.empty(0), x)

    def change(self, state: "State", removed: Histories, added: Histories) -> bool:
        if self._clock != state.latest:
            fading = np.exp2((self._clock - state.latest) / self._half_lives)
            self.totals *= np.tile(fading, (len(strata.BROAD), 1))
        self.totals = grown(self.totals, len(state.catalogue))
        self._clock = state.latest
        for x, sign in ((removed, -1), (added, 1)):
            groups = (np.searchsorted(strata.BROAD, x.lengths, "right") - 1).astype(np.int32)
            threads = min(thread_count(), _THREADS) if len(x.items) > _ENTRIES else 1
            add = partial(add_decayed, *x, groups, self._clock, self._half_lives, sign, self.totals)
            over_ranges(add, SHARES, -(-SHARES // threads))
        return True


class Births:
    """The time of each item's first dated event."""

    NEVER = 2**62

    def __init__(self, state: "State") -> None:
        self.times: Longs = np.zeros(0, np.int64)
        self._firsts: Longs = np.zeros(0, np.int64)  # how many pairs began at that very time
        for x in state.audience:
            self.change(state, Histories.empty(0), x)

    def change(self, state: "State", removed: Histories, added: Histories) -> bool:
        size = len(state.catalogue)
        before = np.append(self.times, np.full(size - len(self.times), self.NEVER))
        self.times = before.copy()
        note_earliest(added.items, added.facts, self.times)
        if state.min_rating is None:
            return True
        # A lower rating can take back the very event that was first.
        self._firsts = grown(self._firsts, size) * (self.times == before)
        for x, sign in ((removed, -1), (added, 1)):
            self._firsts += sign * counts_of(x.items[x.first == self.times[x.items]], size)
        return bool(((self._firsts > 0) | (self.times == self.NEVER)).all())
