"""All-time popularity."""

from dataclasses import dataclass

from b2p.data.dataset import Dataset
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Longs
from b2p.models.item_vector import ItemVector
from b2p.models.model import Model
from b2p.ranking.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class Popularity(Model):
    """score(i) = |U_i|

    The number of distinct users of each item. A row with no user counts as one.
    """

    name = "popularity"

    def fit(self, data: Dataset) -> Scorer:
        return Counts()


@stored("counts")
@dataclass(frozen=True)
class Counts(ItemVector):
    source = "popularity"

    def vector(self, state: State) -> Longs:
        return state.popularity()
