"""What the kNN and random-walk models share: each item keeps only its nearest neighbours."""

from abc import abstractmethod
from dataclasses import dataclass

from b2p.data.blocks import Block
from b2p.data.dataset import Dataset
from b2p.kernels.arrays import Sparse
from b2p.kernels.neighbours import Similarity
from b2p.models.item_weights import ItemWeights
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.scorer import Scorer
from b2p.ranking.tables import Table, table_of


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
    def similarity(self, block: Block) -> Similarity: ...

    def fit(self, data: Dataset) -> Scorer:
        return ItemWeights(self.name, self._weights(data))

    def _weights(self, data: Dataset) -> Table:
        blocks = data.state.blocks(self._counted)
        rows = [*blocks.stream(lambda own: [own.nearest(self.similarity(own), self.neighbours)])]
        return table_of(rows[0] if len(rows) == 1 else Sparse.stack(rows))

    @property
    def _counted(self) -> bool:
        """Whether X holds each pair's number of events in place of 1."""
        return False
