"""EASE for catalogues too large for a dense B: an exact head H, and a sparse tail.

With G = XᵀX, each row of EASE's B satisfies

    B[t, j] = (G[t, j] − Σ_{k ≠ t} G[t, k] B[k, j]) / (G[t, t] + λ)

A tail item's row takes the sum over the head alone, whose B is known, and only over the item's
strongest co-occurrences. P is symmetric, so the row gives the item's column too:

    B[j, t] = B[t, j] (G[t, t] + λ) P[j, j]
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from b2p.data.blocks import Block
from b2p.data.parts import Parts
from b2p.data.state import State
from b2p.kernels.arrays import Floats, Indices, Sparse, offsets_of
from b2p.kernels.pruning import (
    append_rows,
    companions,
    less_explained,
    mark_favoured,
    mirror,
    strongest,
)
from b2p.kernels.threads import over_ranges

# A user with so many items counts half. In the exact solution most of a long history is explained
# away by many small weights, which a short row cannot hold.
LONG = 20.0
_ROWS, _TAIL_ROWS = 256, 4096


class Tail(NamedTuple):
    rows: Sparse  # of B, for every item; the head's are empty
    from_head: Sparse  # B[H, T]
    sources: Indices  # for each tail item, the item that says the most for it
    weights: Floats  # and how much

    @classmethod
    def of(
        cls, state: State, blocks: Parts[Block], b: Floats, diagonal: Floats, l2: float, links: int
    ) -> "Tail":
        """From the head's B and diag(P)."""
        head = min(len(b), len(state.catalogue))

        def together(block: Block) -> Iterator[Sparse]:
            x, xt, first = block.x, block.xt, min(max(block.start, head), block.stop)
            damping = (1 / (1 + (x.lengths / LONG) ** 2)).astype(np.float32)
            yield from over_ranges(
                lambda start, stop: companions(xt, x, damping, links, first + start, first + stop),
                block.stop - first,
                _TAIL_ROWS,
                "Finding neighbours",
            )

        nothing = Sparse.ones(np.zeros(head + 1, np.int64), np.empty(0, np.int32))
        rows = Sparse.stack([nothing, *blocks.stream(together)])
        over_ranges(lambda *span: less_explained(rows, b, head, *span), len(rows.lengths), 2**14)
        spread = (state.interactions + l2).astype(np.float32)
        precision = np.concatenate([diagonal[:head], 1 / spread[head:]])
        best = np.zeros(len(spread), np.int32), np.zeros(len(spread), np.float32)
        mirrored = mirror(rows, spread, precision, head, *best)
        return cls(rows, mirrored.transposed(head), *best)

    def alone(self, links: int) -> Sparse:
        """B without the head's dense block, with so many tail items in each head item's row."""
        return self._whole(strongest(self.from_head, links), self.sources, self.weights)

    def with_head(self, b: Floats, links: int) -> Sparse:
        """All of B, with so many entries in each head item's row."""
        head, items = len(self.from_head.lengths), len(self.sources)

        def prune(start: int, stop: int) -> Sparse:
            columns = np.tile(np.arange(head, dtype=np.int32), stop - start)
            offsets = np.arange(stop - start + 1) * head
            return strongest(Sparse(offsets, columns, b[start:stop, :head].ravel()), links)

        within = Sparse.stack(over_ranges(prune, head, _ROWS))
        both = Sparse.of(within.scipy(items) + self.from_head.scipy(items))
        sources, weights = self.sources.copy(), self.weights.copy()
        for start in range(0, head, _ROWS):  # In strips, since argmax down columns makes a copy.
            strip = slice(start, min(start + _ROWS, head))
            sources[strip], weights[strip] = b[:head, strip].argmax(0), b[:head, strip].max(0)
        return self._whole(strongest(both, links), sources, weights)

    def _whole(self, top: Sparse, sources: Indices, weights: Floats) -> Sparse:
        """The head's rows and the tail's. An item that none of them favours gets its best link."""
        items, kept = len(sources), weights <= 0
        for rows in (top, self.rows):
            mark_favoured(rows, kept)
        lost = np.flatnonzero(~kept)
        links = Sparse.of(csr_array((weights[lost], (sources[lost], lost)), (items, items)))
        lengths = self.rows.lengths + links.lengths
        lengths[: len(top.lengths)] += top.lengths
        offsets = offsets_of(lengths)
        b = Sparse(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))
        cursors = offsets.copy()
        for rows in (top, self.rows, links):
            append_rows(rows, cursors, b)
        return b
