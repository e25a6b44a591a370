"""Popularity that fades."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from b2p.data.dataset import Dataset
from b2p.data.durations import HOUR, SECOND
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.data.tallies import Births
from b2p.errors import InputError
from b2p.kernels.arrays import Doubles
from b2p.kernels.pairs import UNDATED
from b2p.models.item_vector import ItemVector, as_evidence
from b2p.models.model import Model
from b2p.models.settings import Range, Span, setting, span_length
from b2p.ranking.scorer import Scorer

_HALF_LIFE = 0.5


@dataclass(frozen=True, kw_only=True)
class Trending(Model):
    """score(i) = Σ_{u ∈ U_i} 2^(−age(u, i) / half_life)

    Each user counts once, by their latest event with the item. Age runs to the log's latest event.
    Two other formulas fade an item by its own age, from the catalogue's date of publication or
    else its first event:

        hacker-news:  max(|U_i| − 1, 0)^0.8 / (hours since publication + 2)^1.8
        reddit:       log10(max(|U_i|, 1)) + seconds from the newest publication to this / 45000
    """

    name = "trending"

    half_life: Span = setting(
        _HALF_LIFE,
        "How long an event takes to lose half its weight: a number of steps, or a time like 6h.",
        at_least=1e-6,
        tune=Range(0.01, 30.0, log=True),
    )
    formula: Literal["exponential", "hacker-news", "reddit"] = setting(
        "exponential", "Only the exponential one has a half-life."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.formula != "exponential" and self.half_life != _HALF_LIFE:
            raise InputError(f"the {self.formula} formula has no half_life; set one or the other")

    def fit(self, data: Dataset) -> Scorer:
        data.state.need_times(self.name)
        if self.formula == "exponential":
            return DecayedCounts(span_length(self.half_life, data.horizon))
        return AgedVotes(self.formula)


@stored("decayed counts")
@dataclass(frozen=True)
class DecayedCounts(ItemVector):
    source = "trending"

    half_life: int

    def vector(self, state: State) -> Doubles:
        totals: Doubles = state.decayed((self.half_life,))[:, :, 0].sum(axis=1)
        return totals


@stored("aged votes")
@dataclass(frozen=True)
class AgedVotes(ItemVector):
    source = "trending"

    formula: Literal["hacker-news", "reddit"]

    def vector(self, state: State) -> NDArray[Any]:
        votes = state.popularity()
        dates = state.catalogue.frame["published"].fill_null(Births.NEVER).to_numpy()
        # An item that has events is out, whatever the catalogue says.
        published = np.where(dates <= state.now, dates, state.born)
        out = published <= state.now
        if self.formula == "hacker-news":
            hours = np.maximum(state.now - published, 0) / HOUR
            return np.where(out, np.maximum(votes - 1, 0) ** 0.8 / (hours + 2) ** 1.8, 0)
        # Counted from 1970, the time would leave float32 too few digits for the votes.
        seconds = (published - published.max(where=out, initial=UNDATED)) / SECOND
        return as_evidence(np.log10(np.maximum(votes, 1)) + seconds / 45_000, out)
