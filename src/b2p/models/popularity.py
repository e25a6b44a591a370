"""Popularity, over all time or a recent period."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from b2p.data.dataset import Dataset
from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.data.tallies import Audiences
from b2p.kernels.arrays import Longs
from b2p.kernels.pairs import UNDATED
from b2p.models.item_vector import ItemVector, as_evidence
from b2p.models.model import Model
from b2p.models.settings import Range, Span, setting, span_length
from b2p.ranking.scorer import Scorer

Form = Literal["count", "probability", "rank", "quantile"]


@dataclass(frozen=True, kw_only=True)
class Popularity(Model):
    """score(i) = |U_i|

    The number of distinct users of each item, ever or in a recent period. A row with no user
    counts as one. Every form of the score gives the same order.
    """

    name = "popularity"

    score: Form = setting(
        "count",
        "count: the item's users. probability: their share of all users. rank: 1 + the number of "
        "items with fewer users, but some. quantile: that rank, from 0 for the least popular to 1.",
    )
    period: Span | None = setting(
        None,
        "Count only so far back: a number of steps, or a time like 7d. By default, all time.",
        at_least=1e-6,
        tune=Range(0.02, 100.0, log=True),
    )

    def fit(self, data: Dataset) -> Scorer:
        if self.period is None:
            return Counts(self.score)
        data.state.need_times("a period of popularity")
        return Counts(self.score, span_length(self.period, data.horizon))


@stored("counts")
@dataclass(frozen=True)
class Counts(ItemVector):
    source = "popularity"

    form: Form = "count"
    period: int | None = None

    def vector(self, state: State) -> NDArray[Any]:
        since = UNDATED if self.period is None else state.now - self.period
        counts = state.summed(lambda part: self._counts(part, since))
        if self.form == "count":
            return counts
        if self.form == "probability":
            return counts / max(state.summed(self._active), 1)
        fewer = np.sort(counts[counts > 0]).searchsorted(counts)
        if self.form == "rank":
            return (fewer + 1) * (counts > 0)
        quantiles = fewer / fewer.max() if fewer.any() else np.ones(len(counts))
        return as_evidence(quantiles, counts > 0)

    def _active(self, state: State) -> int:
        return state.tally(("active", self.period), lambda: Active(state, self.period)).users

    def _counts(self, state: State, since: int) -> Longs:
        if (period := self.period) is None:
            return state.popularity()
        # The state's own tally reaches back only as far as its last step needs.
        audiences = state.tally(
            ("audiences", period),
            lambda: Audiences(state, since),
            usable=lambda kept: since - kept.floor < 4 * max(period, state.horizon),
        )
        return audiences.since(since)


class Active:
    """A tally of the users with any item, ever or within a period before now."""

    def __init__(self, state: State, period: int | None) -> None:
        self._period, self.users = period, 0
        self._latest = np.zeros((2, 0), np.int64)  # a row's latest time, and +1 or -1
        for x in state.audience:
            self.change(state, Histories.empty(0), x)

    def change(self, state: State, removed: Histories, added: Histories) -> bool:
        if self._period is None:
            self.users += int(np.count_nonzero(added.lengths) - np.count_nonzero(removed.lengths))
            return True
        journal = [self._latest]
        for x, sign in ((removed, -1), (added, 1)):
            times = np.maximum.reduceat(x.last, x.offsets[:-1][x.lengths > 0])
            journal.append(np.stack([times, np.full(len(times), sign)]))
        latest = np.concatenate(journal, axis=1)
        self._latest = latest[:, latest[0] >= state.now - self._period]
        self.users = int(self._latest[1].sum())
        return self._latest.shape[1] <= 4 * self.users + 2**12
