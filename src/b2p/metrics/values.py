"""A metric's value for each user, and how those make one figure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Longs, Mask


class Values(NamedTuple):
    """figure = Σ w x / Σ w, or its square root. Users whose x is NaN are left out."""

    x: Doubles
    weights: Doubles | None = None
    root: bool = False

    @classmethod
    def joined(cls, parts: Sequence["Values"]) -> "Values":
        if len(parts) == 1:
            return parts[0]
        weights = [part.weights for part in parts if part.weights is not None]
        x = np.concatenate([part.x for part in parts])
        return cls(x, np.concatenate(weights) if weights else None, parts[0].root)

    @classmethod
    def of_entries(cls, lengths: Longs, entries: Doubles, pooled: bool) -> "Values":
        """Each user's mean entry, NaN aside. If `pooled`, every entry weighs the same."""
        kept = ~np.isnan(entries)
        users = np.repeat(np.arange(len(lengths)), lengths)[kept]
        counts = np.bincount(users, minlength=len(lengths)).astype(np.float64)
        means = np.bincount(users, entries[kept], len(lengths)) / np.where(counts, counts, np.nan)
        return cls(means, counts if pooled else None)

    def take(self, rows: Mask | Longs | slice) -> "Values":
        return Values(self.x[rows], None if self.weights is None else self.weights[rows], self.root)

    @property
    def per_user(self) -> Doubles:
        return np.sqrt(self.x) if self.root else self.x
