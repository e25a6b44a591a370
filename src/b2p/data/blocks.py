"""X, regrouped so that rows of an item × item product can be finished in one place.

Row i of XᵀX needs the histories of item i's users and no others. A block is a run of items with
those histories. A log in memory is one block.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from b2p.data.histories import Histories
from b2p.data.parts import Parts
from b2p.kernels.arrays import Doubles, Longs, Sparse, offsets_of
from b2p.kernels.neighbours import Similarity, nearest
from b2p.kernels.pairs import FACTS
from b2p.memory import memory_limit

if TYPE_CHECKING:
    from b2p.data.state import State

_ENTRY_BYTES = 64  # X and Xᵀ as they are built, and as much again to spare
_MOST_BLOCKS = 4096


class Margins(NamedTuple):
    """Sums over all users, those outside a block too."""

    users: Longs  # of each item
    squares: Doubles  # of each item's column of X
    active: int  # users with any item


@dataclass(frozen=True, eq=False)
class Block:
    state: "State"  # for its catalogue
    x: Sparse  # a row for each user who has any of the items from `start` to `stop`
    start: int
    stop: int
    margins: Margins | None = None  # None if `x` is everyone

    @classmethod
    def whole(cls, state: "State", counts: bool) -> "Block":
        """With `counts`, X holds each pair's number of events in place of 1."""
        x = state.interest
        matrix = Sparse(x.offsets, x.items, x.counts.copy()) if counts else x.binary
        return cls(state, matrix, 0, len(state.catalogue))

    @cached_property
    def xt(self) -> Sparse:
        return self.x.transposed(len(self.state.catalogue))

    @property
    def histories(self) -> Histories:
        """`x`, with nothing known of times or ratings."""
        blank = np.broadcast_to(np.zeros(1, FACTS), len(self.x.columns))
        return Histories(self.x.offsets, self.x.columns, blank)

    @property
    def users(self) -> Longs:
        return self.margins.users if self.margins else self.xt.lengths

    @property
    def squares(self) -> Doubles:
        if self.margins:
            return self.margins.squares
        squares = np.square(self.x.values, dtype=np.float64)
        return np.bincount(self.x.columns, squares, len(self.state.catalogue)).astype(np.float64)

    @property
    def active(self) -> int:
        return self.margins.active if self.margins else int(np.count_nonzero(self.x.lengths))

    def nearest(self, similarity: Similarity, k: int) -> Sparse:
        """The rows of `neighbours.nearest` for this block's items."""
        left, start = similarity.left, self.start
        own = left._replace(offsets=left.offsets.clip(*left.offsets[[start, self.stop]]))
        rows = nearest(similarity._replace(left=own), k)
        return rows._replace(offsets=rows.offsets[start : self.stop + 1])


def regrouped(parts: Parts["State"], items: Callable[[], "State"], counts: bool) -> Parts[Block]:
    """Blocks from parts that divide the users. A history goes to each block that it touches."""
    wholes = parts.map(lambda state: Block.whole(state, counts))
    users, squares, active, sizes = wholes.total(_sums)
    margins = Margins(users, squares, active)
    edges = _edges(margins.users, _block_count(sizes, parts.slots))
    handle = parts.shared(margins)

    def send(whole: Block) -> Iterator[tuple[int, tuple[int, Sparse]]]:
        matrix = whole.x.scipy(edges[-1])
        for at, (start, stop) in enumerate(pairwise(edges)):
            touched = np.zeros(matrix.shape[0], np.bool_)
            touched[whole.xt.columns[whole.xt.offsets[start] : whole.xt.offsets[stop]]] = True
            yield at, (at, Sparse.of(matrix[np.flatnonzero(touched)]))

    def block(received: list[tuple[int, Sparse]]) -> Block:
        at, x = received[0][0], Sparse.stack([rows for _, rows in received])
        return Block(items(), x, edges[at], edges[at + 1], handle())

    return wholes.exchange(send, len(edges) - 1).map(block)


def _sums(whole: Block) -> tuple[Longs, Doubles, int, Doubles]:
    """The margins, and the entries that a block would get if there were 1, 2, 4… blocks."""
    lengths, users = np.unique(whole.x.lengths, return_counts=True)
    missed = 1 - 0.5 ** np.arange(_MOST_BLOCKS.bit_length())
    sizes = (1 - missed[:, None] ** lengths) @ (lengths * users)
    counts = np.bincount(whole.x.columns, minlength=whole.stop)
    return counts, whole.squares, whole.active, sizes


def _block_count(sizes: Doubles, slots: int) -> int:
    enough = 2 ** int(np.count_nonzero(sizes * _ENTRY_BYTES * min(slots, 8) > memory_limit()))
    return min(max(int(enough), slots), _MOST_BLOCKS)


def _edges(users: Longs, count: int) -> list[int]:
    """Runs of items with about as many interactions each."""
    before = offsets_of(users)
    inner = before.searchsorted(before[-1] * np.arange(1, count) / count)
    return sorted({0, *inner.tolist(), len(users)})
