"""From terms to lists and scores.

    score(q, i) = Σ over terms of  scale[q] · Σ_r rows[q, r] · table[r, i]

An item vector, a history's rows of an item × item matrix, factors and class weights are all terms.
"""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Codes, Floats, Indices, Longs, Mask, Records, Sparse
from b2p.kernels.lanes import blocks_for
from b2p.kernels.picks import PICK, given_scores
from b2p.kernels.top_k import best_items
from b2p.ranking.queries import Queries, item_bits
from b2p.ranking.tables import SparseTable, Table

FILL = "fill"  # The source of an item with no evidence, listed by popularity to fill the list.


class Term(NamedTuple):
    source: str  # what lists say of the items to which this term adds the most
    table: Table
    rows: Sparse  # for each query, the table's rows and their weights
    scale: Floats | None = None  # a factor for each query

    def times(self, factors: Floats) -> "Term":
        scale = factors if self.scale is None else self.scale * factors
        return Term(self.source, self.table, self.rows, scale)

    @property
    def weighted_rows(self) -> Sparse:
        """`rows` with the scale multiplied in."""
        if self.scale is None:
            return self.rows
        return self.rows._replace(values=self.rows.values * self.scale.repeat(self.rows.lengths))


class Lists(NamedTuple):
    """A row per query, best first."""

    items: Indices  # -1 past a short list's end
    scores: Floats
    sources: Codes  # positions in `names`
    names: tuple[str, ...]
    first_rank: int = 1


def top_k(terms: list[Term], queries: Queries, k: int) -> Lists:
    state, (repeats, allowed, _) = queries.state, queries.rules
    size = len(state.catalogue)
    if allowed is None:
        allowed = state.derived("all items", lambda: item_bits(np.ones(size, np.bool_)))
    offsets = np.zeros(queries.size + 1, np.int64) if repeats else queries.seen.offsets
    picks, order = _resolve(terms, queries), state.ties
    lists = best_items(*picks, offsets, queries.seen.items, allowed, *order, max(min(k, size), 1))
    return Lists(*lists, (*(term.source for term in terms), FILL))


def scores_of(terms: list[Term], queries: Queries, items: Sparse) -> Floats:
    blocks = blocks_for(len(queries.state.catalogue))
    return given_scores(*_resolve(terms, queries), blocks, items)


def _resolve(terms: list[Term], queries: Queries) -> tuple[Records, Longs, Mask]:
    picks = np.empty(sum([len(term.rows.columns) for term in terms]), PICK)
    spans = np.zeros((len(terms), queries.size + 1), np.int64)
    sparse = np.zeros(len(terms), np.bool_)
    for at, (_, table, rows, scale) in enumerate(terms):
        if isinstance(table, SparseTable):
            sparse[at] = True
            if table.width > len(queries.state.catalogue):
                raise ValueError("a table has more items than the catalogue")
        if at:
            spans[at, 0] = spans[at - 1, -1]
        scale = np.ones(queries.size, np.float32) if scale is None else scale
        table.pick(rows, scale, spans[at], picks)
    return picks, spans, sparse
