"""Accuracy of ranked lists."""

from typing import NamedTuple

import numpy as np

from b2p.data.histories import Histories
from b2p.kernels.arrays import Doubles, Indices, Longs, Mask
from b2p.kernels.pairs import in_rows


class Hits(NamedTuple):
    found: Mask  # users × k: whether the item at each rank is relevant
    relevant: Longs  # R

    @classmethod
    def of(cls, lists: Indices, truth: Histories) -> "Hits":
        offsets = np.arange(len(lists) + 1) * lists.shape[1]
        found = in_rows(offsets, lists.ravel(), truth.offsets, truth.items)
        return cls(found.reshape(lists.shape), truth.lengths)

    def average_precision(self) -> Doubles:
        """Σ precision at each hit / min(k, R)"""
        k = self.found.shape[1]
        precision = self.found.cumsum(axis=1) / np.arange(1, k + 1)
        total: Doubles = (precision * self.found).sum(axis=1)
        return total / np.clip(self.relevant, 1, k)
