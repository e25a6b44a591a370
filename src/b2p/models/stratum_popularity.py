"""The paper's Popularity Model (section 4.1)."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.histories import Histories
from b2p.data.last_step import users_by_stratum
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Indices, Longs, Sparse
from b2p.models.model import Model
from b2p.models.settings import setting
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable, Table, table_of

Proxy = Literal["stratum", "last-step-new", "last-step", "all-new", "all"]


@dataclass(frozen=True, kw_only=True)
class StratumPopularity(Model):
    """score(u, i) = pop(X_{T−1, n})[i],  n = |I_u|

    Each item's distinct users in step T−1, among users who had exactly n items before that step
    began, scaled to a maximum of 1.
    """

    name = "stratum-popularity"

    proxy: Proxy = setting(
        "stratum",
        "Whose events are counted. stratum: the asking user's own stratum in the last step. The "
        "paper's four proxies give everyone one ranking: last-step-new (the last step's new "
        "users), last-step (all its users), all-new (each step's new users), all (everyone, ever).",
    )

    def fit(self, data: Dataset) -> Scorer:
        if self.proxy != "all":
            data.state.need_times(self.name)
        return StratumCounts(self.proxy)


class LastStep(NamedTuple):
    """The users who were active in step T−1."""

    histories: Histories  # what each did in it
    strata: Longs  # the distinct history lengths that they began it with, ascending
    rows: Indices  # each user's stratum, as a position in `strata`

    @classmethod
    def of(cls, everyone: Histories, start: int) -> "LastStep":
        users = np.flatnonzero(everyone.marked(everyone.last >= start)).astype(np.int32)
        active = everyone.take(users)
        strata, rows = np.unique(active.marked(active.first < start), return_inverse=True)
        return cls(active.where(active.last >= start), strata, rows.astype(np.int32))


def stratum_rows(strata: Longs, queries: Queries) -> Sparse:
    """Each query's row in a table of these strata; none for a stratum that nobody was in."""
    lengths = queries.interest.lengths
    rows = strata.searchsorted(lengths)
    found = strata.take(rows, mode="clip") == lengths if len(strata) else lengths < 0
    return Sparse(np.arange(len(rows) + 1), rows.astype(np.int32), found.astype(np.float32))


def proxy_counts(state: State, proxy: Proxy) -> Longs:
    """Each item's users under one of the paper's four proxies. For new users, `stratum` too."""
    if proxy in ("all", "last-step"):
        return state.popularity() if proxy == "all" else state.popularity(state.step_start)
    return state.parts.total(partial(_newcomers, proxy, state.step_start))


def _newcomers(proxy: Proxy, step_start: int, state: State) -> Longs:
    x = state.interest
    lengths = x.lengths[x.lengths > 0]
    arrival = np.repeat(np.minimum.reduceat(x.first, x.offsets[:-1][x.lengths > 0]), lengths)
    if proxy == "all-new":
        counted = (x.first - state.now) // state.horizon == (arrival - state.now) // state.horizon
    else:
        counted = arrival >= step_start
    return np.bincount(x.items[counted], minlength=len(state.catalogue))


@stored("stratum counts")
@dataclass(frozen=True)
class StratumCounts(Scorer):
    proxy: Proxy
    raw: bool = False

    def terms(self, queries: Queries) -> list[Term]:
        strata, table = queries.state.derived(self, lambda: self._table(queries.state))
        rows = queries.first_rows if strata is None else stratum_rows(strata, queries)
        return [Term("popularity" if self.proxy == "all" else "stratum-popularity", table, rows)]

    def _table(self, state: State) -> tuple[Longs | None, Table]:
        if self.proxy != "stratum":
            vector = proxy_counts(state, self.proxy)
            return None, DenseTable.of(vector if self.raw else vector / vector.max(initial=1))
        strata, (users,) = users_by_stratum(state)
        counts = Sparse.of(users)
        if not self.raw:
            highest = np.maximum.reduceat(counts.values, counts.offsets[:-1])
            shares = np.divide(counts.values, highest.repeat(counts.lengths), dtype=np.float32)
            counts = counts._replace(values=shares)
        return strata, table_of(counts)
