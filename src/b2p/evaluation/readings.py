"""What a metric gives for one window: a value for each user, or a figure that they share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from b2p.evaluation.groups import GROUPS
from b2p.evaluation.trial import Trial
from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.metrics.values import Values


class Shared(NamedTuple):
    """A figure of many users' lists together, which has no value for one user.

    For each of `GROUPS`: the figure, then the same without each bucket of users. NaN if empty.
    """

    figures: Doubles


class Exposure(NamedTuple):
    """What a `Shared` is made from. Unlike it, this adds up over sets of users."""

    counts: Indices  # strata × buckets × items
    users: Longs  # of each stratum
    figure: Callable[[NDArray[Any]], Doubles]

    @classmethod
    def of(
        cls, counts: Indices, figure: Callable[[NDArray[Any]], Doubles], trial: Trial
    ) -> "Exposure":
        users = np.bincount(trial.window.cells // counts.shape[1], minlength=len(counts))
        return cls(counts, users, figure)

    def plus(self, other: "Exposure") -> "Exposure":
        return Exposure(self.counts + other.counts, self.users + other.users, self.figure)

    def shared(self) -> Shared:
        figures = np.full((len(GROUPS), 1 + self.counts.shape[1]), np.nan)
        for row, (first, last) in zip(figures, GROUPS.values(), strict=True):
            if self.users[first : last + 1].any():
                buckets = self.counts[first : last + 1].sum(axis=0)
                whole = buckets.sum(axis=0)
                row[:] = self.figure(np.vstack([whole, whole - buckets]))
        return Shared(figures)


Reading = Values | Shared
