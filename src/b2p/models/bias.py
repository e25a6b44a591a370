"""The bias model, on which the other rating models build and fall back."""

from dataclasses import dataclass

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.histories import Histories
from b2p.data.ratings import need_ratings, rating_totals
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Indices, Sparse, offsets_of
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.predictor import Predictor
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable

DAMPING = 5.0


def damping_setting() -> float:
    return setting(
        DAMPING,
        "α: each bias is shrunk as if by so many more ratings at the mean.",
        tune=Range(0.1, 50.0, log=True),
    )


@dataclass(frozen=True, kw_only=True)
class Bias(Model):
    """r(u, i) = μ + b_i + b_u,  b_i = Σ(r − μ) / (|U_i| + α),  b_u = Σ(r − μ − b_i) / (|I_u| + α)

    An unknown user or item adds 0. With no damping and no user biases it is the item's mean rating.
    """

    name = "bias"

    damping: float = damping_setting()
    users: bool = setting(True, "Whether to add the user's bias b_u.")

    def fit(self, data: Dataset) -> Scorer:
        need_ratings(data.state, self.name)
        return LiveBiases(self.damping, self.users)


@dataclass(frozen=True, eq=False)
class Biases(Scorer):
    """μ and b_i as they stood at one time. A user's bias comes from the history in the query."""

    mean: float
    table: DenseTable  # b_i, and a row of ones
    damping: float
    users: bool

    @classmethod
    def of(cls, state: State, damping: float, users: bool) -> "Biases":
        totals = rating_totals(state)
        mean = float(totals.sums.sum() / max(totals.counts.sum(), 1))
        excess = (totals.sums - mean * totals.counts) * (totals.counts > 0)
        items = excess / np.maximum(totals.counts + damping, 1)
        return cls(mean, DenseTable.of(np.stack([items, np.ones_like(items)])), damping, users)

    def of_items(self, items: Indices) -> Floats:
        """b_i; 0 for -1 and for newer items."""
        known = self.table.values[0]
        return np.where((items >= 0) & (items < len(known)), known.take(items, mode="clip"), 0)

    def of_users(self, seen: Histories) -> Floats:
        """μ + b_u for each row."""
        if not self.users:
            return np.full(seen.rows, self.mean, np.float32)
        offsets, _, excess = self._less_items(seen)
        counts = np.diff(offsets)
        sums = np.bincount(np.arange(seen.rows).repeat(counts), excess, seen.rows)
        biases = (sums - self.mean * counts) / np.maximum(counts + self.damping, 1)
        return (self.mean + biases).astype(np.float32)

    def at(self, seen: Histories, items: Sparse) -> Floats:
        """μ + b_i + b_u for each entry of `items`, which has a row for each of `seen`."""
        return self.of_users(seen).repeat(items.lengths) + self.of_items(items.columns)

    def residuals(self, seen: Histories) -> Sparse:
        """r − μ − b_i − b_u, on the entries that have a rating."""
        rated = self._less_items(seen)
        return rated._replace(values=rated.values - self.of_users(seen).repeat(rated.lengths))

    def predict(self, queries: Queries, items: Sparse) -> Floats:
        return self.at(queries.seen, items)

    def terms(self, queries: Queries) -> list[Term]:
        weights = np.ones((queries.size, 2), np.float32)
        weights[:, 1] = self.of_users(queries.seen)
        rows = np.tile(np.arange(2, dtype=np.int32), queries.size)
        picks = Sparse(np.arange(0, len(rows) + 1, 2), rows, weights.ravel())
        return [Term("bias", self.table, picks)]

    def _less_items(self, seen: Histories) -> Sparse:
        offsets, items, ratings = seen.offsets, seen.items, seen.ratings
        if not (rated := ~np.isnan(ratings)).all():
            offsets, items, ratings = offsets_of(rated)[offsets], items[rated], ratings[rated]
        return Sparse(offsets, items, ratings - self.of_items(items))


@stored("live biases")
@dataclass(frozen=True)
class LiveBiases(Scorer):
    """The biases of the queries' own state, so that they follow updates."""

    damping: float = DAMPING
    users: bool = True

    def now(self, state: State) -> Biases:
        return state.derived(self, lambda: Biases.of(state, self.damping, self.users))

    def terms(self, queries: Queries) -> list[Term]:
        return self.now(queries.state).terms(queries)

    def predict(self, queries: Queries, items: Sparse) -> Floats:
        return self.now(queries.state).predict(queries, items)


def predicted(scorer: Scorer, queries: Queries, items: Sparse) -> Floats:
    """Any scorer's ratings: within the log's scale, and the bias model's where it has none."""
    need_ratings(queries.state, "predicting ratings")
    ratings = (scorer if isinstance(scorer, Predictor) else LiveBiases()).predict(queries, items)
    if (gaps := np.isnan(ratings)).any():
        ratings = np.where(gaps, LiveBiases().predict(queries, items), ratings)
    totals = rating_totals(queries.state)
    return ratings.clip(totals.lowest, totals.highest).astype(np.float32, copy=False)
