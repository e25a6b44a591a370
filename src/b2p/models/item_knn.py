"""Item-based nearest neighbours: the paper's ItemKNN-CF and ItemKNN-Hybrid."""

from dataclasses import dataclass

import numpy as np

from b2p.data.blocks import Block
from b2p.data.dataset import Dataset
from b2p.kernels.arrays import Doubles, Sparse
from b2p.kernels.neighbours import Similarity
from b2p.models.neighbourhood import Neighbourhood
from b2p.models.rating_knn import (
    RankBy,
    limits_of,
    min_neighbours_setting,
    min_similarity_setting,
    rank_by_setting,
    with_ratings,
)
from b2p.models.settings import Range, setting
from b2p.ranking.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class ShrunkCosine(Neighbourhood):
    """s(i, j) = x_i · x_j / (‖x_i‖ ‖x_j‖ + shrink)"""

    shrink: float = setting(
        20.0,
        "Damps the similarity of items with few users; 0 is the plain cosine.",
        tune=Range(1.0, 1000.0, log=True),
    )
    counts: bool = setting(
        False,
        "Compare items by how many events each user had with them, not only by who had any.",
        tune=(False, True),
    )
    min_similarity: float = min_similarity_setting()

    def similarity(self, block: Block) -> Similarity:
        xt, x, squares = self._features(block)
        norms = np.sqrt(squares)
        return Similarity(xt, x, norms, norms, self.shrink, floor=self.min_similarity)

    def _features(self, block: Block) -> tuple[Sparse, Sparse, Doubles]:
        """With a row for each item, with a column for each, and each one's squared length."""
        return block.xt, block.x, block.squares

    @property
    def _counted(self) -> bool:
        return self.counts


@dataclass(frozen=True, kw_only=True)
class ItemKNN(ShrunkCosine):
    """s(i, j) = x_i · x_j / (‖x_i‖ ‖x_j‖ + shrink)

    x_i is item i's column of X. Each item keeps its most similar neighbours, and a user's scores
    are the sum over their history. Ratings are predicted from the most similar of the items that
    the user rated, with s taken over ratings less each item's mean m:

        r(u, i) = m_i + Σ_j s(i, j) (r_uj − m_j) / Σ_j s(i, j)
    """

    name = "item-knn"

    min_neighbours: int = min_neighbours_setting()
    rank_by: RankBy = rank_by_setting()

    def fit(self, data: Dataset) -> Scorer:
        limits = limits_of(self.neighbours, self.min_neighbours, self.min_similarity, self.shrink)
        return with_ratings(data, super().fit(data), self.name, limits, self.rank_by)


@dataclass(frozen=True, kw_only=True)
class HybridKNN(ShrunkCosine):
    """s(i, j) = z_i · z_j / (‖z_i‖ ‖z_j‖ + shrink),  z_i = [x_i, w v_i]

    item-knn on each item's users stacked with its classes, so an item with no events has
    neighbours too. With no metadata it is item-knn.
    """

    name = "hybrid-knn"

    metadata_weight: float = setting(
        1.0,
        "w: a shared class counts as much as w² shared users.",
        at_most=1e6,
        tune=Range(0.05, 20.0, log=True),
    )

    def _features(self, block: Block) -> tuple[Sparse, Sparse, Doubles]:
        catalogue, weight = block.state.catalogue, np.float32(self.metadata_weight)
        vt = catalogue.classes.transposed(len(catalogue.genres))
        z = Sparse.stack([block.x, vt._replace(values=weight * vt.values)])
        squares = block.squares + float(weight) ** 2 * catalogue.classes.lengths
        return z.transposed(len(catalogue)), z, squares
