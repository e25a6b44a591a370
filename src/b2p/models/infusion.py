"""Metadata Infusion (section 4.2, Eq. 2).

⟨XC⟩[u, i] sums, over pairs of u's items other than i, the classes that all three share.
With V the items × classes matrix and c = XV:

    ⟨XC⟩ = (c∘(c−1)/2) Vᵀ − X ∘ ((c−1) Vᵀ)

The first part has rank M and the second lies on X's own entries, so neither is users × items.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Sparse
from b2p.kernels.class_pairs import class_pairs
from b2p.kernels.threads import over_ranges
from b2p.models.settings import Range, setting
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Scorer, best_factors
from b2p.ranking.summing import Term
from b2p.ranking.tables import SparseTable, Table, table_of

Scale = Literal["pairs", "max", "raw"]


def kappa_setting(default: float) -> float:
    return setting(
        default,
        "κ, the weight of Metadata Infusion. More trades accuracy for coverage; 0 turns it off.",
        tune=Range(0.0, 0.5),
    )


def scale_setting() -> Scale:
    return setting(
        "pairs",
        "What a user's row of ⟨XC⟩ is divided by. pairs: their number of pairs of items; "
        "max: the row's maximum; raw: nothing, and popularity is a raw count too.",
    )


class Factors(NamedTuple):
    """κ⟨XC⟩ = pairs Vᵀ + own"""

    pairs: Sparse  # users × classes
    own: Sparse  # users × items, on the entries of X, and negative


@stored("infusion")
@dataclass(frozen=True)
class Infusion(Scorer):
    kappa: float
    scale: Scale

    def active(self, state: State) -> bool:
        return self.kappa > 0 and len(state.catalogue.genres) > 0

    def terms(self, queries: Queries) -> list[Term]:
        if not self.active(queries.state):
            return []
        # The second part touches only the user's own items, which most lists leave out.
        return self._parts(queries, with_own=queries.rules.repeats or queries.any_item)

    def factors(self, state: State, x: Histories) -> Factors:
        def part(start: int, stop: int) -> Factors:
            rows, nobody = x.between(start, stop), np.full(stop - start, -1, np.int32)
            pairs, own = self._parts(Queries(state, nobody, rows, rows, Rules()))
            return Factors(pairs.weighted_rows, own.weighted_rows)

        pairs, own = zip(*over_ranges(part, x.rows, 2**15), strict=True)
        return Factors(Sparse.stack(pairs), Sparse.stack(own))

    def _parts(self, queries: Queries, with_own: bool = True) -> list[Term]:
        state, x = queries.state, queries.interest
        v, size, by_max = state.catalogue.classes, len(state.catalogue.genres), self.scale == "max"
        offsets, classes, pairs, own = class_pairs(x.offsets, x.items, v, size, with_own or by_max)
        parts = [
            Term("infusion", members(state), Sparse(offsets, classes, pairs)),
            Term("infusion", identity(state), Sparse(x.offsets, x.items, own)),
        ]
        weights = np.full(queries.size, self.kappa, np.float32)
        if by_max:
            weights = best_factors(parts, queries, weights, seen=True)
        elif self.scale == "pairs":
            n = x.lengths
            weights /= np.maximum(n * (n - 1) // 2, 1)
        return [part.times(weights) for part in parts[: 1 + with_own]]


@stored("infused")
@dataclass(frozen=True, eq=False)
class Infused(Scorer):
    """scores + κ⟨XC⟩. With `rescale`, the scores are first scaled to a best unseen item of 1."""

    scorer: Scorer
    infusion: Scorer
    rescale: bool = False

    def terms(self, queries: Queries) -> list[Term]:
        terms, infusion = self.scorer.terms(queries), self.infusion.terms(queries)
        if self.rescale and infusion:
            factors = best_factors(terms, queries, np.ones(queries.size, np.float32))
            terms = [term.times(factors) for term in terms]
        return terms + infusion

    def likeness(self, queries: Queries) -> list[Term]:
        return self.scorer.likeness(queries)

    def batch_size(self, items: int) -> int:
        return self.scorer.batch_size(items)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.scorer.notes


def members(state: State) -> Table:
    """Vᵀ: a row for each class."""
    catalogue = state.catalogue
    return catalogue.derived(
        "members", lambda: table_of(catalogue.classes.transposed(len(catalogue.genres)))
    )


def identity(state: State) -> Table:
    """The table through which a term scores a query's own items."""
    size = len(state.catalogue)
    return state.catalogue.derived(
        "identity", lambda: SparseTable(Sparse.one_per_row(np.arange(size, dtype=np.int32)))
    )
