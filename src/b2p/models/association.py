"""Association rules: people who had this also had that."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from b2p.data.blocks import Block
from b2p.data.dataset import Dataset
from b2p.data.stored import stored
from b2p.kernels.arrays import Doubles, Floats, Sparse
from b2p.kernels.like_minded import holders_items
from b2p.kernels.neighbours import Similarity
from b2p.models.crowd import Crowd
from b2p.models.neighbourhood import Neighbourhood
from b2p.models.settings import Range, setting
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import SparseTable, Table

Context = Literal["each", "latest", "all"]

_SUPPORT = {"probability": 1, "lift": 5}


@dataclass(frozen=True, kw_only=True)
class Association(Neighbourhood):
    """P(i | j) = |U_i ∩ U_j| / |U_j|,  lift = P(i | j) / P(i),  P(i) = |U_i| / |U|

    Each item j keeps its strongest rules. The basket is the user's history, or the one that comes
    with a request; `similar` gives the rules of one item.
    """

    name = "association"

    measure: Literal["probability", "lift"] = setting(
        "probability",
        "Lift favours the items that go with j and with little else, and probability popular ones.",
        tune=("probability", "lift"),
    )
    min_support: int | None = setting(
        None,
        "The fewest users that a rule rests on. By default 1 for probability, and 5 for lift.",
        at_least=1,
        tune=Range(1, 100, log=True),
    )
    context: Context = setting(
        "each",
        "each: the mean of the rules of the basket's items. latest: those of its latest item. "
        "all: U_j is the users who have the whole basket, which suits a short one.",
        tune=("each", "latest"),
    )

    def similarity(self, block: Block) -> Similarity:
        users = block.users.astype(np.float64)
        chance = self._chance(users, block.active)
        return Similarity(block.xt, block.x, users, chance, 0.0, float(self._support))

    def fit(self, data: Dataset) -> Scorer:
        chance = self._chance(data.state.interactions.astype(np.float64), data.state.active)
        return Rulebook(self._weights(data), self.context, self._support, chance.astype(np.float32))

    def _chance(self, users: Doubles, active: int) -> Doubles:
        return users / max(active, 1) if self.measure == "lift" else np.ones(len(users))

    @property
    def _support(self) -> int:
        return self.min_support or _SUPPORT[self.measure]


@stored("rulebook")
@dataclass(frozen=True, eq=False)
class Rulebook(Scorer):
    rules: Table
    context: Context
    support: int
    chance: Floats  # what P(i | j) is divided by

    def terms(self, queries: Queries) -> list[Term]:
        x = queries.interest
        lengths = x.lengths
        if self.context == "each":
            counted = np.ones(len(x.items), np.bool_)
        elif self.context == "latest":  # A request's items are all equally late.
            latest = np.maximum.reduceat(x.last, x.offsets[:-1][lengths > 0])
            counted = x.last == latest.repeat(lengths[lengths > 0])
        else:
            counted = (lengths == 1).repeat(lengths)
        rows = Sparse(x.offsets, x.items, counted.astype(np.float32))
        shares = (1 / np.maximum(x.marked(counted), 1)).astype(np.float32)
        terms = [Term("association", self.rules, rows, shares)]
        if self.context == "all" and (lengths > 1).any():
            terms += [self._of_baskets(queries, x.where(~counted).binary)]
        return terms

    def likeness(self, queries: Queries) -> list[Term]:
        return self.terms(queries)

    def batch_size(self, items: int) -> int:
        return 1024 if self.context == "all" else super().batch_size(items)

    def _of_baskets(self, queries: Queries, baskets: Sparse) -> Term:
        """Baskets are too many to fit rules for, so their users are looked up."""
        crowd = Crowd.of(queries.state)
        offsets, items, shares = holders_items(baskets, crowd.rows, crowd.holders, self.support)
        chance = self.chance.take(items, mode="clip") * (items < len(self.chance))
        scores = np.divide(shares, chance, out=np.zeros_like(shares), where=chance > 0)
        rows = Sparse.one_per_row(np.arange(queries.size, dtype=np.int32))
        return Term("association", SparseTable(Sparse(offsets, items, scores)), rows)
