"""What the kNN and random-walk models share: each item keeps only its nearest neighbours."""

from abc import abstractmethod
from dataclasses import dataclass

from b2p.data.dataset import Dataset
from b2p.kernels.neighbours import Similarity, nearest
from b2p.models.item_weights import ItemWeights
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.scorer import Scorer
from b2p.ranking.tables import table_of


@dataclass(frozen=True, kw_only=True)
class Neighbourhood(Model):
    """score(u, j) = Σ_{i ∈ I_u} s(i, j),  over the items i that have j as a neighbour"""

    neighbours: int = setting(
        100,
        "How many of its most similar items each item keeps.",
        at_least=1,
        tune=Range(10, 1000, log=True),
    )

    @abstractmethod
    def similarity(self, data: Dataset) -> Similarity: ...

    def fit(self, data: Dataset) -> Scorer:
        return ItemWeights(self.name, table_of(nearest(self.similarity(data), self.neighbours)))
