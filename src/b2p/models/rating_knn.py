"""Predicted ratings from the nearest items or users, which item-knn and user-knn share."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.ratings import has_ratings, need_ratings
from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Sparse
from b2p.kernels.closest import Limits
from b2p.kernels.holders import Ragged, moments
from b2p.kernels.weighted_means import Side, weighted_means
from b2p.models.crowd import Raters
from b2p.models.item_vector import as_evidence
from b2p.models.settings import Range, setting
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable

RankBy = Literal["interest", "rating"]

_ROUNDING = 1e-6  # A smaller similarity may be what rounding left of zero.
_BATCH_CELLS = 2**21  # Ranking by rating takes a table of queries × items.

stored("neighbour limits")(Limits)


def min_similarity_setting() -> float:
    return setting(
        0.0, "The least similarity of a neighbour, which must also be positive.", at_most=1
    )


def min_neighbours_setting(tune: Range | None = None) -> int:
    help = "With fewer neighbours, a rating is predicted by the bias model."
    return setting(1, help, at_least=1, tune=tune)


def rank_by_setting() -> RankBy:
    return setting(
        "interest",
        "What lists are ordered by. interest: the sum of similarities. rating: the predicted "
        "rating, which favours obscure items and is much slower.",
    )


def limits_of(most: int, fewest: int, floor: float, shrink: float) -> Limits:
    return Limits(most, fewest, max(floor, _ROUNDING), shrink)


def with_ratings(data: Dataset, lists: Scorer, name: str, limits: Limits, by: RankBy) -> Scorer:
    """`lists`, which on a log with ratings predicts them too."""
    if by == "rating":
        need_ratings(data.state, f"{name} with rank_by=rating")
    return RatingKNN(lists, name, limits, by) if has_ratings(data.state) else lists


@stored("rating knn")
@dataclass(frozen=True, eq=False)
class RatingKNN(Scorer):
    """Similarities are worked out from the live ratings when asked for, so none is stored."""

    lists: Scorer
    source: str  # item-knn or user-knn
    limits: Limits
    by: RankBy

    def predict(self, queries: Queries, items: Sparse) -> Floats:
        state, crowd = queries.state, Raters.of(queries.state)
        ratings, stamps = crowd.asking(state, queries.seen)
        own, limits = Ragged.of(ratings), self.limits
        users = np.arange(queries.size, dtype=np.int32).repeat(items.lengths)
        if self.source == "user-knn":
            asking = Side(own, *moments(own, np.arange(queries.size)), stamps)
            selves, pairs = crowd.find(ratings, stamps), (users, items.columns)
            limits = limits._replace(most=min(limits.most, crowd.size + 1))
            by_item = crowd.holders
            return weighted_means(asking, selves, by_item, crowd.users, by_item, pairs, limits)
        side, order = crowd.items(state), items.columns.argsort(kind="stable")
        selves, pairs = (
            np.arange(len(side.stamps), dtype="i4"),
            (items.columns[order], users[order]),
        )
        limits = limits._replace(most=min(limits.most, len(selves)))
        predictions = np.empty(len(order), np.float32)
        predictions[order] = weighted_means(side, selves, crowd.rows, side, own, pairs, limits)
        return predictions

    def terms(self, queries: Queries) -> list[Term]:
        if self.by == "interest":
            return self.lists.terms(queries)
        size, rows = len(queries.state.catalogue), np.arange(queries.size, dtype=np.int32)
        every = np.tile(np.arange(size, dtype=np.int32), queries.size)
        scores = self.score(queries, Sparse.ones(np.arange(queries.size + 1) * size, every))
        table = DenseTable.of(scores.reshape(queries.size, size))
        return [Term(self.source, table, Sparse.one_per_row(rows))]

    def score(self, queries: Queries, items: Sparse) -> Floats:
        if self.by == "interest":
            return self.lists.score(queries, items)
        ratings = self.predict(queries, items)
        return as_evidence(ratings, ~np.isnan(ratings))

    def likeness(self, queries: Queries) -> list[Term]:
        return self.lists.likeness(queries)

    def batch_size(self, items: int) -> int:
        if self.by == "interest":
            return self.lists.batch_size(items)
        return max(_BATCH_CELLS // items, 1)
