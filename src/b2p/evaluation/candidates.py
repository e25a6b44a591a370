"""The items that compete for a place in a user's list, where they are scored one by one."""

from dataclasses import dataclass

import numpy as np

from b2p.data.histories import Histories
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Indices, Sparse, offsets_of
from b2p.kernels.decoys import draw_decoys
from b2p.ranking.queries import Queries


@dataclass(frozen=True)
class Decoys:
    """Rank only the test items and `count` others that the user lacks, the same for every model.

    They are drawn `by` "uniform" chance or by "popularity" in training.
    """

    count: int = 100
    by: str = "uniform"
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole(self.count, "--decoys", 1)
        check_whole(self.seed, "--seed", 0)
        if self.by not in ("uniform", "popularity"):
            raise InputError(f"--decoys-by is uniform or popularity, not {self.by!r}")

    def __str__(self) -> str:
        how = "uniformly" if self.by == "uniform" else "by popularity"
        return f"the test items and {self.count:,} decoys, drawn {how}"

    def draw(self, queries: Queries, truth: Histories, stream: int) -> Sparse:
        """A row of decoys for each query. One `stream` always gives the same."""
        size = len(queries.state.catalogue)
        weights = np.ones(size)
        if self.by == "popularity":
            weights *= queries.state.popularity()
        offsets, barred, _ = _barred(queries, truth)
        random = np.random.default_rng([self.seed, stream])
        decoys = draw_decoys(offsets, barred, weights, min(self.count, size), random)
        return Sparse.ones(offsets_of((decoys >= 0).sum(axis=1)), decoys[decoys >= 0])


def all_others(queries: Queries, truth: Histories) -> Sparse:
    """For each query, every item that may be listed and is not among its test items."""
    size, barred = len(queries.state.catalogue), _barred(queries, truth)
    free = np.ones((queries.size, size), np.bool_)
    free[rows_of(barred), barred.columns] = False
    items = np.broadcast_to(np.arange(size, dtype=np.int32), free.shape)
    return Sparse.ones(offsets_of(free.sum(axis=1)), items[free])


def side_by_side(left: Sparse, right: Sparse) -> Sparse:
    """Each row of `left`, followed by the same row of `right`."""
    if not len(right.columns):
        return left
    after = np.repeat(left.offsets[1:], right.lengths)
    return Sparse.ones(left.offsets + right.offsets, np.insert(left.columns, after, right.columns))


def rows_of(matrix: Sparse) -> Indices:
    return np.repeat(np.arange(len(matrix.offsets) - 1, dtype=np.int32), matrix.lengths)


def _barred(queries: Queries, truth: Histories) -> Sparse:
    known = truth.where(truth.items < len(queries.state.catalogue)).binary
    return known if queries.rules.repeats else side_by_side(queries.seen.binary, known)
