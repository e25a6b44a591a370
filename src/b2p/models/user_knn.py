"""User-based nearest neighbours."""

from dataclasses import dataclass

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.stored import stored
from b2p.kernels.arrays import Sparse
from b2p.kernels.closest import Limits
from b2p.kernels.like_minded import neighbours_items
from b2p.models.crowd import Crowd
from b2p.models.model import Model
from b2p.models.rating_knn import (
    RankBy,
    limits_of,
    min_neighbours_setting,
    min_similarity_setting,
    rank_by_setting,
    with_ratings,
)
from b2p.models.settings import Range, setting
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import SparseTable


@dataclass(frozen=True, kw_only=True)
class UserKNN(Model):
    """score(u, i) = Σ_{v ∈ N(u)} s(u, v) x_vi,  s(u, v) = x_u · x_v / (‖x_u‖ ‖x_v‖ + shrink)

    N(u) holds the most similar of the users who have an item that u lacks. Of two who tie, the one
    who was active later wins. Ratings are predicted from the most similar users who rated the
    item, with s taken over ratings less each user's mean m:

        r(u, i) = m_u + Σ_v s(u, v) (r_vi − m_v) / Σ_v s(u, v)

    Nothing is fitted: neighbours are looked up in the live histories.
    """

    name = "user-knn"

    neighbours: int = setting(
        100,
        "The most users that a list, or a predicted rating, draws on.",
        at_least=1,
        tune=Range(10, 1000, log=True),
    )
    shrink: float = setting(
        0.0,
        "Damps the similarity of users with few items; 0 is the plain cosine.",
        tune=Range(0.0, 50.0),
    )
    min_similarity: float = min_similarity_setting()
    min_neighbours: int = min_neighbours_setting(tune=Range(1, 10))
    rank_by: RankBy = rank_by_setting()

    def fit(self, data: Dataset) -> Scorer:
        limits = limits_of(self.neighbours, self.min_neighbours, self.min_similarity, self.shrink)
        return with_ratings(data, LikeMinded(limits), self.name, limits, self.rank_by)


@stored("like-minded")
@dataclass(frozen=True)
class LikeMinded(Scorer):
    limits: Limits

    def terms(self, queries: Queries) -> list[Term]:
        crowd = Crowd.of(queries.state)
        scores = neighbours_items(
            queries.interest.binary,
            crowd.rows,
            crowd.holders,
            crowd.roots,
            crowd.stamps[: crowd.size],
            crowd.ordered,
            self.limits._replace(most=min(self.limits.most, crowd.size + 1)),
        )
        rows = Sparse.one_per_row(np.arange(queries.size, dtype=np.int32))
        return [Term("user-knn", SparseTable(scores), rows)]

    def likeness(self, queries: Queries) -> list[Term]:
        return self.terms(queries)

    def batch_size(self, items: int) -> int:
        return 256  # A query is much work, and its scores are a row of the batch's table.
