"""A dataset divided into what a model may see and what it is judged on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from b2p.data.dataset import Dataset
from b2p.data.events import EventArrays
from b2p.data.histories import Histories
from b2p.kernels.arrays import Indices, Mask


@dataclass(frozen=True, eq=False)
class Split:
    """`truth` has a row per test user, with items at their positions in `train`.

    Items that `train` lacks are numbered on from its last, in the order of `new_items`.
    """

    train: Dataset
    user_ids: pl.Series
    users: Indices  # positions in `train`; -1 for a new user
    truth: Histories
    new_items: pl.Series
    people: Indices  # positions in the whole dataset, which tell a user in several splits
    repeats: bool
    cutoff: int | None = None  # of a split by time

    @classmethod
    def of(cls, data: Dataset, train: Dataset, test: Mask, repeats: bool = False) -> "Split":
        """Test on these events of `data`: on items new to their user, unless `repeats`.

        Users who are left with no test item drop out.
        """
        events = data.events.select(test & (data.events.users >= 0))
        places = train.catalogue.ids.find(data.catalogue.ids.values)
        new = np.unique(events.items[places[events.items] < 0])
        places[new] = len(train.catalogue) + np.arange(len(new))
        tested, lengths = np.unique(events.users, return_counts=True)
        events = EventArrays(events.users, places[events.items], events.times, events.ratings)
        truth = Histories.empty(len(tested)).with_events(lengths, events)
        user_ids = data.users.values.gather(tested)
        users = train.users.find(user_ids)
        if not repeats:
            truth = truth.where(~truth.shared_with(train.state.histories.take(users)))
        kept = np.flatnonzero(truth.lengths).astype(np.int32)
        new_items = data.catalogue.ids.values.gather(new)
        who = user_ids.gather(kept), users[kept]
        return cls(train, *who, truth.take(kept), new_items, tested[kept], repeats)


class Scheme(ABC):
    """A rule that gives one or more splits. Its text says what it does."""

    @abstractmethod
    def splits(self, data: Dataset, repeats: bool = False) -> Iterator[Split]:
        """One at a time, since each holds a copy of most of the log."""
