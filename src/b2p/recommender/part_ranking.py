"""Rank the users of a log in parts, each where their part is."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from b2p.data.histories import Histories
from b2p.data.memo import Memo
from b2p.data.parts import Parts
from b2p.data.room import check_room
from b2p.data.scattered.state import Elsewhere, Overview, Partial, ScatteredState, Users
from b2p.data.state import State
from b2p.models.bias import predicted
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Scorer

T = TypeVar("T")
R = TypeVar("R")
Prepare = Callable[[Users], tuple[list[Scorer], Partial]]  # and a state in which they can rank

_CROWD_BYTES = 200  # for each pair: as it arrives, joined, and by user and by item


class PartRanking:
    """Tables that sum over all users are derived once, by ranking for some made-up histories.

    A scorer that looks up other users has no such tables. Each task then gets everyone's
    histories from the other parts. With `predicts` the scorers are to predict ratings.
    """

    def __init__(
        self, scorers: list[Scorer], state: ScatteredState, repeats: bool, predicts: bool = False
    ) -> None:
        self._rehearse = partial(_rehearse, repeats=repeats, predicts=predicts)
        self._scorers, self._state = scorers, state
        self._everyone: Parts[list[Users]] | None = None
        try:
            self._rehearse(scorers, state)
        except Elsewhere:
            self._everyone = _gathered(state)
        # Together, since some tables are kept under their scorer.
        self._shared = state.held.shared((scorers, state.derived))

    def map(self, parts: Parts[T], work: Callable[[T, Prepare], R]) -> Parts[R]:
        shared, common, rehearse = self._shared, self._state.common, self._rehearse

        def on_part(part: T, everyone: list[Users]) -> R:
            return work(part, partial(_prepared, *shared(), common(), rehearse, everyone))

        if self._everyone is None:
            return parts.map(lambda part: on_part(part, []))
        return parts.beside(self._everyone).map(lambda pair: on_part(*pair))

    def alone(self, users: Users) -> tuple[list[Scorer], Partial]:
        """In this process, as if there were no others to look up."""
        own = self._scorers, self._state.derived.without(None), self._state.overview
        return _prepared(*own, self._rehearse, [] if self._everyone is None else [users], users)


def _prepared(
    scorers: list[Scorer],
    derived: Memo,
    overview: Overview,
    rehearse: Callable[[list[Scorer], State], None],
    everyone: list[Users],
    users: Users,
) -> tuple[list[Scorer], Partial]:
    state = Partial(overview, users, derived)
    if everyone:
        try:  # An earlier task of this process may have left what is needed in `derived`.
            rehearse(scorers, state)
        except Elsewhere:
            whole = overview.state(Users.joined(everyone))
            whole.derived = derived
            rehearse(scorers, whole)
            derived.drop("interest")
    return scorers, state


def _rehearse(scorers: list[Scorer], state: State, repeats: bool, predicts: bool) -> None:
    size = len(state.catalogue)
    lengths = [min(length, size) for length in (0, 1, 2, 3, size)]
    items = [item for length in lengths for item in range(length)]
    made_up = Histories.empty(len(lengths)).with_items(items, state.latest, lengths)
    queries = Queries.of(state, np.full(len(lengths), -1, np.int32), made_up, Rules(repeats))
    for scorer in scorers:
        if predicts:
            predicted(scorer, queries, made_up.where(made_up.items < 3).binary)
        else:
            scorer.best(queries, 1)


def _gathered(state: ScatteredState) -> Parts[list[Users]]:
    pairs = int(state.sizes[:, 1].sum())

    def send(users: Users) -> Iterator[tuple[int, Users]]:
        check_room(
            f"this model looks up other users, so a task that holds all {pairs:,} interactions",
            _CROWD_BYTES * pairs,
            "use fewer events, or a model that scores from one history (see docs/spark.md)",
        )
        yield 0, users

    return state.held.exchange(send, 1)
