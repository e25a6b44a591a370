"""Each item's users in step T−1, by the length of history that they began it with."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from b2p.data.backlog import OfUsers
from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.kernels.arrays import Longs, Sparse

_FEW = 2**14  # entries


class ByStratum(NamedTuple):
    """Sums over each stratum's users of the last step."""

    strata: Longs
    sums: "tuple[csr_array[Any], ...]"  # each with a row for each stratum

    def plus(self, other: "ByStratum") -> "ByStratum":
        strata = np.union1d(self.strata, other.strata)
        ours, theirs = (
            Sparse.one_per_row(strata.searchsorted(own).astype(np.int32)).scipy(len(strata)).T
            for own in (self.strata, other.strata)
        )
        pairs = zip(self.sums, other.sums, strict=True)
        return ByStratum(strata, tuple((ours @ a + theirs @ b).tocsr() for a, b in pairs))


def users_by_stratum(state: State) -> ByStratum:
    """Its one sum is strata × items. Do not change it."""
    return state.derived(
        "users by stratum", lambda: state.summed(partial(_users, state.step_start), ByStratum.plus)
    )


def _users(start: int, state: State) -> ByStratum:
    make = partial(Lately, state, start)
    # Without times the step is the whole log, which is too much to keep a second time.
    lately = (
        state.tally("lately", make, lambda kept: kept.floor <= start) if state.timed else make()
    )
    return lately.since(start, len(state.catalogue))


class _Journal(NamedTuple):
    """A row for each history that was added or taken out, with only its late entries."""

    late: Histories
    earlier: Longs  # how many other entries it had
    signs: Longs

    @classmethod
    def of(cls, x: Histories, floor: int, sign: int) -> "_Journal":
        active = x.take(np.flatnonzero(x.marked(x.last >= floor)).astype(np.int32))
        late = active.where(active.last >= floor)
        return cls(late, active.lengths - late.lengths, np.full(late.rows, sign))

    @classmethod
    def stack(cls, parts: list["_Journal"]) -> "_Journal":
        late, earlier, signs = zip(*parts, strict=True)
        return cls(Histories.stack(late), np.concatenate(earlier), np.concatenate(signs))


class Lately(OfUsers):
    """A tally of what users did from `floor` on, which is all that a later step's counts need."""

    def __init__(self, state: State, floor: int) -> None:
        self.floor = floor
        parts = state.parts.stream(lambda part: [_Journal.of(part.interest, floor, 1)])
        self._journal = _Journal.stack([*parts])
        self._most = 2 * len(self._journal.late.items) + _FEW

    def change(self, state: State, removed: Histories, added: Histories) -> bool:
        changes = _Journal.of(removed, self.floor, -1), _Journal.of(added, self.floor, 1)
        self._journal = _Journal.stack([self._journal, *changes])
        return len(self._journal.late.items) <= self._most

    def since(self, start: int, items: int) -> ByStratum:
        late, earlier, signs = self._journal
        strata, rows = np.unique(earlier + late.marked(late.first < start), return_inverse=True)
        weights = signs.astype(np.float32).repeat(late.lengths) * (late.last >= start)
        cells = rows.repeat(late.lengths), late.items
        users = coo_array((weights, cells), (len(strata), items)).tocsr()
        users.eliminate_zeros()
        used = np.flatnonzero(np.diff(users.indptr))
        return ByStratum(strata[used], (users[used],))
