"""The state of a log whose users are divided among parts."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
import polars as pl

from b2p.data.blocks import Block, regrouped
from b2p.data.catalogue import Catalogue
from b2p.data.clock import Clock
from b2p.data.histories import Histories
from b2p.data.ids import Ids
from b2p.data.memo import Memo
from b2p.data.parts import Parts, plus
from b2p.data.state import State
from b2p.errors import InputError
from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.kernels.pairs import UNDATED

R = TypeVar("R")


class Elsewhere(InputError):
    """Something asked for all users' histories at once, and they are in no one place."""


def elsewhere(*_: object) -> NoReturn:
    raise Elsewhere("this needs every user's history in one process, and the log is in parts")


class Users(NamedTuple):
    """What one part holds."""

    ids: pl.Series
    histories: Histories
    anonymous: Histories

    @classmethod
    def of(cls, state: State) -> "Users":
        return cls(state.users.values, state.histories, state.anonymous)

    @classmethod
    def joined(cls, parts: list["Users"]) -> "Users":
        ids, histories, anonymous = zip(*parts, strict=True)
        return cls(pl.concat(ids), Histories.stack(histories), Histories.stack(anonymous))


class Overview(NamedTuple):
    """What all parts have in common."""

    catalogue: Catalogue
    clock: Clock
    min_rating: float | None

    def state(self, users: Users) -> State:
        ids, *rows = users
        return State(Ids(ids), self.catalogue, rows[0], rows[1], self.clock, self.min_rating)

    def without_users(self) -> State:
        return self.state(Users(pl.Series(dtype=pl.Int64), Histories.empty(0), Histories.empty(0)))


class Partial(State):
    """Some of the users, with the tables that were derived from them all.

    It refuses to derive more, since what it summed would be only its own share.
    """

    histories = anonymous = property(elsewhere)

    @property
    def parts(self) -> Parts[State]:
        elsewhere()

    def __init__(self, overview: Overview, users: Users, derived: Memo) -> None:
        catalogue, clock, min_rating = overview
        super().__init__(Ids(users.ids), catalogue, *users[1:], clock, min_rating)
        self.derived = derived


class ScatteredState(Partial):
    """It holds no user. Whatever it derives is summed over the parts, where they are."""

    def __init__(self, overview: Overview, held: Parts[Users]) -> None:
        super().__init__(overview, Users.of(overview.without_users()), Memo())
        self.overview, self.held = overview, held
        self.common = held.shared(overview)
        self._blocks: dict[bool, Parts[Block]] = {}

    @property
    def parts(self) -> Parts[State]:
        common = self.common
        return self.held.map(lambda users: common().state(users))

    def summed(self, work: Callable[[State], R], add: Callable[[R, R], R] = plus) -> R:
        return self.parts.total(work, add)

    def blocks(self, counts: bool = False) -> Parts[Block]:
        if counts not in self._blocks:
            common = self.common
            self._blocks[counts] = regrouped(self.parts, lambda: common().without_users(), counts)
        return self._blocks[counts]

    def histories_of(self, users: Indices) -> Histories:
        elsewhere()

    def popularity(self, since: int = UNDATED) -> Longs:
        return self._sum(("popularity", since), lambda part: part.popularity(since))

    def decayed(self, half_lives: tuple[float, ...]) -> Doubles:
        return self._sum(("decayed", half_lives), lambda part: part.decayed(half_lives))

    @property
    def born(self) -> Longs:
        return self.derived("born", lambda: self.parts.total(lambda part: part.born, np.minimum))

    @cached_property
    def sizes(self) -> Longs:
        """The rows and the entries: of the users' histories, and of the rows with no user."""
        return self.held.total(lambda part: np.array([(x.rows, len(x.items)) for x in part[1:]]))

    def _sum(self, key: Any, work: Callable[[State], R]) -> R:
        return self.derived(key, lambda: self.summed(work))
