"""Popularity that fades."""

from dataclasses import dataclass

from b2p.data.dataset import Dataset
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Doubles
from b2p.models.item_vector import ItemVector
from b2p.models.model import Model
from b2p.models.settings import Range, Span, setting, span_length
from b2p.ranking.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class Trending(Model):
    """score(i) = Σ_{u ∈ U_i} 2^(−age(u, i) / half_life)

    Each user counts once, by their latest event with the item. Age runs to the log's latest event.
    """

    name = "trending"

    half_life: Span = setting(
        0.5,
        "How long an event takes to lose half its weight: a number of steps, or a time like 6h.",
        at_least=1e-6,
        tune=Range(0.01, 30.0, log=True),
    )

    def fit(self, data: Dataset) -> Scorer:
        data.state.need_times(self.name)
        return DecayedCounts(span_length(self.half_life, data.horizon))


@stored("decayed counts")
@dataclass(frozen=True)
class DecayedCounts(ItemVector):
    source = "trending"

    half_life: int

    def vector(self, state: State) -> Doubles:
        totals: Doubles = state.decayed((self.half_life,))[:, :, 0].sum(axis=1)
        return totals
