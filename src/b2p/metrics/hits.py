"""Accuracy of ranked lists, for lists of k items and R relevant items. R = 0 gives zero."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from b2p.data.histories import Histories
from b2p.kernels.arrays import Doubles, Floats, Indices, Longs, Sparse
from b2p.kernels.hits import count_hits
from b2p.kernels.threads import over_ranges, thread_count

Discount = Literal["log2", "max2", "half-life"]

LONGEST_LIST = 10**6
HALF_LIFE = 5.0  # Breese, Heckerman and Kadie's
_FEWEST_ROWS = 2**14  # for a thread of their own
_MOST_COUNTERS = 2**26  # of exposure, over all threads


def discounts(k: int, kind: Discount = "log2", half_life: float = HALF_LIFE) -> Doubles:
    """1/log2(rank + 1), 1/log2(max(rank, 2)), or 2^(−(rank − 1)/(half_life − 1))"""
    ranks = np.arange(1.0, k + 1)
    if kind == "half-life":
        return np.exp2((1 - ranks) / (half_life - 1))
    return 1 / np.log2(ranks + 1 if kind == "log2" else np.maximum(ranks, 2))


@dataclass(frozen=True, eq=False)
class Hits:
    """What one pass over the lists finds. Each metric is then a division."""

    offsets: Longs  # of each user's relevant items
    discount: Doubles  # for each rank up to k
    gains: Floats | None  # for each relevant item; None for 1
    listed: Indices
    found: Indices
    first: Indices  # the rank of the first hit, or 0
    precisions: Doubles  # summed over the hits
    dcg: Doubles
    shown: Indices  # cells × items: how many lists hold the item

    @classmethod
    def of(
        cls,
        lists: Indices,
        truth: Histories | Sparse,
        discount: Doubles | None = None,
        gains: Floats | None = None,
        cells: Indices | None = None,
    ) -> "Hits":
        """`lists` has a row of distinct items for each row of `truth`, with -1 past its end.

        k is the length of `discount`, by default the lists' width. `cells` puts each user in a
        row of `shown`.
        """
        users, offsets = len(lists), truth.offsets
        items = truth.columns if isinstance(truth, Sparse) else truth.items
        discount = discounts(lists.shape[1]) if discount is None else discount
        if users != len(offsets) - 1 or len(discount) < lists.shape[1]:
            raise ValueError("there must be a list for each user, and a discount for each rank")
        lists = np.ascontiguousarray(lists, np.int32)
        places = np.zeros(users, np.int32) if cells is None else cells
        worth = np.ones(len(items), np.float32) if gains is None else gains
        height = int(places.max(initial=0)) + 1
        width = int(max(lists.max(initial=0), items.max(initial=0))) + 1
        counts, sums = np.empty((users, 3), np.int32), np.empty((users, 2))

        def judge(start: int, stop: int) -> Indices:
            shown, rows = np.zeros((height, width), np.int32), slice(start, stop)
            wanted = offsets[start : stop + 1], items, worth
            count_hits(
                lists[rows], *wanted, discount, places[rows], counts[rows], sums[rows], shown
            )
            return shown

        parts = max(min(thread_count(), _MOST_COUNTERS // (height * width)), 1)
        shown, *others = over_ranges(judge, users, max(-(-users // parts), _FEWEST_ROWS))
        for other in others:
            shown += other
        listed, found, first = counts.T
        return cls(offsets, discount, gains, listed, found, first, sums[:, 0], sums[:, 1], shown)

    def average_precision(self, capped: bool = True) -> Doubles:
        """Σ precision at each hit / min(k, R); not `capped`, / R"""
        return self.precisions / self._divisor(capped)

    def ndcg(self) -> Doubles:
        """Σ gain · discount / the same for the best possible list of k"""
        k, lengths = len(self.discount), self.relevant
        if self.gains is None:
            ideal = np.cumsum(self.discount)[self._divisor(capped=True) - 1]
        else:
            users = np.repeat(np.arange(len(lengths)), lengths)
            best_first = self.gains[np.lexsort((-self.gains, users))]
            ranks = np.minimum(np.arange(len(users)) - self.offsets[users], k)
            worth = best_first * np.append(self.discount, 0)[ranks]
            ideal = np.bincount(users, worth, len(lengths)).astype(np.float64)
        return np.divide(self.dcg, ideal, out=np.zeros(len(ideal)), where=ideal > 0)

    def precision(self, of_listed: bool = False) -> Doubles:
        """hits / k; `of_listed`, / the list's length"""
        return np.divide(
            self.found, np.maximum(self.listed, 1) if of_listed else len(self.discount)
        )

    def recall(self, capped: bool = False) -> Doubles:
        """hits / R; `capped`, / min(k, R)"""
        return np.divide(self.found, self._divisor(capped))

    def hit_rate(self) -> Doubles:
        """1 if there is any hit"""
        return (self.found > 0).astype(np.float64)

    def reciprocal_rank(self) -> Doubles:
        """1 / the rank of the first hit"""
        return np.divide(self.first > 0, np.maximum(self.first, 1))

    def shown_of(self, cells: int, items: int) -> Indices:
        """`shown`, cut or padded to this many cells and the first so many items."""
        shown = np.zeros((cells, items), np.int32)
        shown[: len(self.shown), : self.shown.shape[1]] = self.shown[:, :items]
        return shown

    @cached_property
    def relevant(self) -> Longs:
        """R"""
        return np.diff(self.offsets)

    def _divisor(self, capped: bool) -> Longs:
        return self.relevant.clip(1, len(self.discount) if capped else None)
