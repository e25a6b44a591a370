"""Personalized Popularity, 2P (section 4.3)."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.sparse import diags_array

from b2p.data.dataset import Dataset
from b2p.data.last_step import ByStratum
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Longs, Sparse
from b2p.models.infusion import Infused, Infusion, Scale, kappa_setting, scale_setting
from b2p.models.settings import setting
from b2p.models.stratum_popularity import (
    LastStep,
    Proxy,
    StratumCounts,
    StratumPopularity,
    stratum_rows,
)
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import Table, table_of


@dataclass(frozen=True, kw_only=True)
class TwoP(StratumPopularity):
    """scores = pop(X_{T−1, n}) + κ⟨XC⟩

    Stratum popularity, personalised by the genres that pairs of items share.
    """

    name = "2p"

    kappa: float = kappa_setting(0.1)
    scale: Scale = scale_setting()
    pairs: Literal["own", "stratum"] = setting(
        "own",
        "Whose pairs of items are infused. own: the asking user's; stratum: the mean over the "
        "users of their stratum, of the pairs within the last step.",
    )

    def fit(self, data: Dataset) -> Scorer:
        if self.proxy != "all" or self.pairs == "stratum":
            data.state.need_times(self.name)
        return self._personalized(self.proxy, self.pairs == "own")

    def _personalized(self, proxy: Proxy, own: bool) -> Scorer:
        infusion = Infusion(self.kappa, self.scale)
        popularity = StratumCounts(proxy, raw=self.scale == "raw")
        return Infused(popularity, infusion if own else StratumInfusion(infusion))


@stored("stratum infusion")
@dataclass(frozen=True)
class StratumInfusion(Scorer):
    """The mean row of κ⟨X_{T−1, n} C⟩."""

    infusion: Infusion

    def terms(self, queries: Queries) -> list[Term]:
        if not self.infusion.active(queries.state):
            return []
        strata, table = queries.state.derived(self, lambda: self._table(queries.state))
        return [Term("infusion", table, stratum_rows(strata, queries))]

    def _table(self, state: State) -> tuple[Longs, Table]:
        sums = state.parts.total(partial(self._sums, state.step_start), ByStratum.plus)
        strata, (users, pairs, own) = sums
        mean = diags_array(1 / users.toarray().ravel())
        plus = mean @ pairs @ state.catalogue.classes.scipy(len(state.catalogue.genres)).T
        rows = plus + mean @ own
        # What rounding leaves of two equal parts is not evidence.
        return strata, table_of(Sparse.of(rows.multiply(rows > 1e-6 * plus)))

    def _sums(self, step_start: int, part: State) -> ByStratum:
        step, items = LastStep.of(part.interest, step_start), part.catalogue
        pairs, own = self.infusion.factors(part, step.histories)
        users = Sparse.one_per_row(step.rows).scipy(len(step.strata)).T.astype(np.float64)
        ones = Sparse.one_per_row(np.zeros_like(step.rows))
        each = ones.scipy(1), pairs.scipy(len(items.genres)), own.scipy(len(items))
        return ByStratum(step.strata, tuple((users @ rows).tocsr() for rows in each))
