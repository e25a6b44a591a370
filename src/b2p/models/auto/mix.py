"""The learnt score.

    score(u, i) = Σ_f w_f(u) · feature_f(u, i),    w(u) = Σ_node share(u, node) · W[node]

The nodes lie on a grid of history length and time away, and a user's weights are interpolated
between the four around them, so they change smoothly. New users have a node to themselves.
"""

from dataclasses import dataclass, replace

import numpy as np

from b2p.data.durations import MINUTE
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Indices, Sparse, aligned_zeros
from b2p.kernels.gram import add_weighted_rows
from b2p.kernels.recency import history_weights, place_users
from b2p.models.auto import forecast, habits
from b2p.models.auto.lift import Lift, LiftTables
from b2p.models.infusion import identity
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable, SparseTable, padded

LENGTHS = (1, 4, 30)  # items
AWAYS = (1 / 16, 1, 16)  # steps since the latest event
NODES = 1 + len(LENGTHS) * len(AWAYS)
PERSONAL = ("lift", "recent lift", "ease", "recent ease")
FEATURES = (*forecast.FEATURES, *PERSONAL, *habits.FEATURES)
ITEM = slice(len(forecast.FEATURES))

_KNOTS = np.log(LENGTHS), np.log(AWAYS)
_RECENT = 2.0  # the half-life of recent history, in steps before the user's latest event
EASE_UNIT = 10  # EASE's scores are about a tenth of the other features.
_USUAL = 100  # The forecast is counted from the item at this rank, to compare with other terms.


def weights_of(given: dict[str, float]) -> Floats:
    """The same weights at every node, and zero for the features not named."""
    return np.tile(np.array([given.get(name, 0) for name in FEATURES], np.float32), (NODES, 1))


def nodes_of(queries: Queries) -> tuple[Indices, Floats]:
    """Queries × 4: each one's nodes, and their shares."""
    state, x = queries.state, queries.interest
    return place_users(x.offsets, x.facts, state.latest, state.horizon, *_KNOTS)


@stored("mix")
@dataclass(frozen=True, eq=False)
class Mix(Scorer):
    weights: Floats  # W: nodes × `FEATURES`
    repeat_weights: Floats  # the same, for lists that may hold the user's own items
    ease: DenseTable
    fitted: int  # "now" at the fit
    leading: int  # how many items there were then
    genres: bool
    remarks: tuple[str, ...] = ()
    tail: SparseTable | None = None  # EASE beyond its leading items
    fixed_lift: LiftTables | None = None

    def __post_init__(self) -> None:
        if not self.weights.shape == self.repeat_weights.shape == (NODES, len(FEATURES)):
            raise ValueError("the mix needs a weight for each node and feature")

    def terms(self, queries: Queries) -> list[Term]:
        state, repeats = queries.state, queries.rules.repeats
        weights = self.repeat_weights if repeats else self.weights
        nodes, shares = nodes_of(queries)
        table = state.derived((self, repeats), lambda: forecast_table(state, weights))
        picks = Sparse(np.arange(0, nodes.size + 1, 4), nodes.ravel(), shares.ravel())
        terms = [Term("forecast", table, picks)]
        if len(queries.interest.items):
            own = weights[:, ITEM.stop :].T.take(nodes, axis=1) * shares
            terms += self.personal(queries, own[..., 0] + own[..., 1] + own[..., 2] + own[..., 3])
        return terms

    def personal(self, queries: Queries, weights: Floats) -> list[Term]:
        """The terms that follow the history, for weights of the features past `ITEM` × queries."""
        state, x = queries.state, queries.interest
        half_life, lift = _RECENT * state.horizon, self.lift(state)
        by_lift, by_ease = (
            history_weights(x.offsets, x.facts, half_life, flat, recent)
            for flat, recent in (weights[0:2], weights[2:4] * EASE_UNIT)
        )
        rows = Sparse(x.offsets, lift.rows.take(x.items, mode="clip"), by_lift)
        terms = [Term("lift", table, rows) for table in lift.tables]
        rows = Sparse(x.offsets, x.items, by_ease)
        terms += [Term("ease", table, rows) for table in (self.ease, self.tail) if table]
        if queries.rules.repeats:
            by_habit = weights[len(PERSONAL) :].repeat(x.lengths, axis=1)
            again = (by_habit * habits.habit_features(state, x)).sum(axis=0)
            terms += [Term("repeat", identity(state), Sparse(x.offsets, x.items, again))]
        return terms

    def with_fixed_lift(self, state: State) -> "Mix":
        """For a log of dates or with no times, where new events can be as old as the fit's last.

        Each of those would remake the table. This one stands until the first tick.
        """
        lift = Lift.of(state, self.fitted, self.leading, self.genres)
        return replace(self, fixed_lift=LiftTables(lift.rows, lift.tables))

    def lift(self, state: State) -> LiftTables:
        """It follows the log in ticks: too slow to make for each event, too useful to freeze."""
        tick = max(min(state.horizon // 16, 10 * MINUTE), 1)
        # Short of the latest instant, which on a log of dates is all of today's events.
        until = self.fitted + max(state.now - 1 - self.fitted, 0) // tick * tick
        if self.fixed_lift and until == self.fitted:
            return self.fixed_lift

        def current() -> Lift:
            key = "lift", self.leading, self.genres
            return state.tally(
                key,
                lambda: Lift.of(state, until, self.leading, self.genres),
                usable=lambda lift: lift.holds(state, until),
            )

        return state.derived(("lift", self.fitted, self.leading, self.genres), current)

    def likeness(self, queries: Queries) -> list[Term]:
        weights = np.zeros((len(FEATURES) - ITEM.stop, queries.size), np.float32)
        weights[PERSONAL.index("lift")], weights[PERSONAL.index("ease")] = 0.1, 1
        return self.personal(queries, weights)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks


def forecast_table(state: State, weights: Floats) -> DenseTable:
    """Nodes × items."""
    features = forecast.item_features(state)
    size = features.shape[1]
    table = aligned_zeros(NODES, padded(size))
    add_weighted_rows(np.ascontiguousarray(weights[:, ITEM]), features, table)
    usual = size - min(_USUAL, size)
    for row in table[:, :size]:
        row -= np.partition(row, usual)[usual]
        row += np.float32(1e-3)  # so that this one item's score is not zero, which is no evidence
    return DenseTable(table)
