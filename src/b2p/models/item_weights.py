"""The scorer of item-to-item models: scores = XB."""

from dataclasses import dataclass

from b2p.data.stored import stored
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import Table


@stored("item weights")
@dataclass(frozen=True, eq=False)
class ItemWeights(Scorer):
    source: str
    weights: Table  # B: row j holds what item j says for every other
    remarks: tuple[str, ...] = ()

    def terms(self, queries: Queries) -> list[Term]:
        return [Term(self.source, self.weights, queries.interest.binary)]

    def likeness(self, queries: Queries) -> list[Term]:
        return self.terms(queries)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks
