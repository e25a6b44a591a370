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
from b2p.kernels.arrays import Floats, Indices, Sparse
from b2p.kernels.pruning import companions, less_explained, strongest
from b2p.kernels.threads import over_ranges

# A user with so many items counts half. In the exact solution most of a long history is explained
# away by many small weights, which a short row cannot hold.
LONG = 20.0
_ROWS, _TAIL_ROWS = 256, 4096


class Tail(NamedTuple):
    rows: Sparse  # of B, for every item; the head's are empty
    columns: Sparse  # the same entries mirrored: row t holds B[j, t]
    head: int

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
        mirrored = rows.values * precision[rows.columns]
        rows.values[:] /= spread.repeat(rows.lengths)
        return cls(rows, rows._replace(values=mirrored), head)

    def alone(self, links: int) -> Sparse:
        """B without the head's dense block, with so many tail items in each head item's row."""
        sources, weights = self._best_sources
        return self._whole(strongest(self._from_head, links), sources, weights)

    def with_head(self, b: Floats, links: int) -> Sparse:
        """All of B, with so many entries in each head item's row."""
        head, items = self.head, len(self.rows.lengths)

        def prune(start: int, stop: int) -> Sparse:
            columns = np.tile(np.arange(head, dtype=np.int32), stop - start)
            offsets = np.arange(stop - start + 1) * head
            return strongest(Sparse(offsets, columns, b[start:stop, :head].ravel()), links)

        within = Sparse.stack(over_ranges(prune, head, _ROWS))
        both = Sparse.of(within.scipy(items) + self._from_head.scipy(items))
        sources, weights = self._best_sources
        for start in range(0, head, _ROWS):  # In strips, since argmax down columns makes a copy.
            strip = slice(start, min(start + _ROWS, head))
            sources[strip], weights[strip] = b[:head, strip].argmax(0), b[:head, strip].max(0)
        return self._whole(strongest(both, links), sources, weights)

    @property
    def _from_head(self) -> Sparse:
        """B[H, T]"""
        return Sparse.of(self.columns.scipy(len(self.rows.lengths))[:, : self.head].T)

    @property
    def _best_sources(self) -> tuple[Indices, Floats]:
        """For each tail item, the item that says the most for it, and how much."""
        best = strongest(self.columns._replace(values=self.columns.values.clip(0)), 1)
        sources, weights = (
            np.zeros(len(best.lengths), np.int32),
            np.zeros(len(best.lengths), np.float32),
        )
        sources[best.lengths > 0], weights[best.lengths > 0] = best.columns, best.values
        return sources, weights

    def _whole(self, top: Sparse, sources: Indices, weights: Floats) -> Sparse:
        """The head's rows and the tail's. An item that none of them favours gets its best link."""
        items = len(sources)
        b = Sparse.stack([top, self.rows._replace(offsets=self.rows.offsets[self.head :])])
        lost = weights > 0
        lost[b.columns[b.values > 0]] = False
        links = csr_array((weights[lost], (sources[lost], np.flatnonzero(lost))), (items, items))
        at = b.offsets[1:].repeat(np.diff(links.indptr))
        columns, values = (
            np.insert(b.columns, at, links.indices),
            np.insert(b.values, at, links.data),
        )
        return Sparse(b.offsets + links.indptr, columns, values)
