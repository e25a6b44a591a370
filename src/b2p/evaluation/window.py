"""What is the same for every model in one split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from b2p.data import strata
from b2p.data.histories import Histories
from b2p.data.splits import Split
from b2p.data.state import State
from b2p.evaluation.candidates import Decoys
from b2p.kernels.arrays import Indices, Longs, Mask
from b2p.metrics.exposure import head_items
from b2p.ranking.queries import Queries, Rules

SEGMENTS = ("head", "tail", "new")
BUCKETS = 8  # random sets of users, left out in turn for the interval of a figure such as coverage


@dataclass(frozen=True, eq=False)
class Window:
    split: Split
    k: int = 20
    relevant_rating: float | None = None
    decoys: Decoys | None = None

    @property
    def state(self) -> State:
        return self.split.train.state

    @property
    def users(self) -> int:
        return len(self.split.users)

    @property
    def items(self) -> int:
        """The catalogue's size. Positions from here on are of items that models do not know."""
        return len(self.split.train.catalogue)

    @cached_property
    def relevant(self) -> Histories:
        return self.split.truth.liked(self.relevant_rating)

    @cached_property
    def rated(self) -> bool:
        """Whether any test item has a rating."""
        return not np.isnan(self.split.truth.ratings).all()

    @cached_property
    def history(self) -> Longs:
        """Each test user's number of items in training."""
        return self.queries(np.arange(self.users, dtype=np.int32)).interest.lengths

    @cached_property
    def cells(self) -> Indices:
        """Each user's stratum and bucket as one number. The bucket is a hash of who they are."""
        mixed = self.split.people.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        buckets = (mixed >> np.uint64(32)).astype(np.uint32) % BUCKETS
        return np.asarray(strata.group_of(self.history) * BUCKETS + buckets, np.int32)

    def segment(self, name: str, items: Indices) -> Mask:
        """Which of these items are head, tail or new ones. New ones have no event in training."""
        return np.asarray(self._segments.take(items, mode="clip") == SEGMENTS.index(name))

    def queries(self, rows: Indices) -> Queries:
        return Queries.of_users(self.state, self.split.users[rows], Rules(self.split.repeats))

    @cached_property
    def _segments(self) -> Longs:
        audiences, used = self.state.popularity(), self.state.mentions > 0
        return np.append(np.select([head_items(audiences), used], [0, 1], 2), 2)
