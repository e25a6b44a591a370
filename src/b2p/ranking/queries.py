"""Who is asking, and what they may be shown."""

from typing import NamedTuple

import numpy as np

from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.kernels.arrays import Indices, Longs, Mask, Sparse
from b2p.kernels.lanes import LANES, blocks_for


class Arrangement(NamedTuple):
    """What `ranking.arrangement` does to a scorer's lists."""

    pins: Indices  # These come first.
    moves: dict[int, float]  # Each of these items has its rank divided by its factor.
    cap: int  # the most items of one genre; 0 for any number
    genres: Sparse  # items × the genres that are capped
    offset: int  # how many ranks the page skips


class Rules(NamedTuple):
    """What may be listed. Rules select among scores and never change one."""

    repeats: bool = False
    allowed: Longs | None = None  # `item_bits` of the items that may be listed; None for all
    arrangement: Arrangement | None = None


class Queries(NamedTuple):
    """A row per request. A new user is an empty row, so cold start is no special case."""

    state: State
    users: Indices  # positions, or -1
    seen: Histories
    interest: Histories  # `seen`, less what was rated too low
    rules: Rules
    any_item: bool = False  # Given items are to be scored, and they may be the queries' own.

    @classmethod
    def of(cls, state: State, users: Indices, seen: Histories, rules: Rules) -> "Queries":
        return cls(state, users, seen, seen.liked(state.min_rating), rules)

    @classmethod
    def of_users(cls, state: State, users: Indices, rules: Rules = Rules()) -> "Queries":  # noqa: B008
        return cls.of(state, users, state.histories_of(users), rules)

    @property
    def size(self) -> int:
        return len(self.users)

    @property
    def first_rows(self) -> Sparse:
        """As a term's rows, these give every query the table's first."""
        return Sparse.one_per_row(np.zeros(self.size, np.int32))

    def take(self, rows: Indices) -> "Queries":
        seen, interest = self.seen.take(rows), self.interest.take(rows)
        return self._replace(users=self.users[rows], seen=seen, interest=interest)

    def under(self, rules: Rules) -> "Queries":
        return self._replace(rules=rules)


def item_bits(items: Mask) -> Longs:
    """A bit for each item, a block to an entry."""
    whole = np.zeros(blocks_for(len(items)) * LANES, np.bool_)
    whole[: len(items)] = items
    return np.packbits(whole, bitorder="little").view(f"<u{LANES // 8}").astype(np.int64)
