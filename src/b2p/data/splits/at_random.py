"""Splits at random: by rating, by user and by item, once or in folds.

A model may learn from events later than those it is tested on, so these flatter it.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.splits.split import Scheme, Split
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Indices, Longs, Mask, offsets_of


class _Units(NamedTuple):
    """What is held out whole: all of a user's events with an item, or with repeats, one event."""

    users: Indices  # ascending
    items: Indices
    times: Longs


@dataclass(frozen=True, kw_only=True)
class _AtRandom(Scheme):
    test_share: float = 0.2  # when there are no folds
    folds: int | None = None  # disjoint, and together everything
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole(self.seed, "--seed", 0)
        if self.folds is not None:
            check_whole(self.folds, "--folds", 2, 10_000)
        if not (isinstance(self.test_share, Real) and 0 < self.test_share <= 1):
            raise InputError(f"--test-share must be above 0 and at most 1, not {self.test_share!r}")

    @abstractmethod
    def _tests(self, data: Dataset, units: _Units, random: np.random.Generator) -> Iterator[Mask]:
        """The units to test on, in each split."""

    def splits(self, data: Dataset, repeats: bool = False) -> Iterator[Split]:
        anonymous, events = data.events.apart()
        # Sorted, so that the order of the log's rows cannot matter.
        order = np.lexsort((events.times, events.items, events.users))
        users, items = events.users[order], events.items[order]
        starts = np.ones(len(order), np.bool_)
        starts[1:] = repeats | (users[1:] != users[:-1]) | (items[1:] != items[:-1])
        units = _Units(users[starts], items[starts], events.times[order][starts])
        for tested in self._tests(data, units, np.random.default_rng(self.seed)):
            test = np.zeros(len(data.events.users), np.bool_)
            test[len(anonymous.users) + order] = tested[np.cumsum(starts) - 1]
            kept = self._kept(data, test)
            if not kept.any():
                raise InputError(f"too little data: a split {self} leaves nothing to train on")
            yield Split.of(data, data.select(kept), test, repeats)

    def _kept(self, data: Dataset, test: Mask) -> Mask:
        return ~test

    def _parts(self, among: Mask, what: str, random: np.random.Generator) -> Iterator[Mask]:
        """A share of the marked entries, or each fold of them."""
        shuffled = random.permutation(np.flatnonzero(among))
        if len(shuffled) < (self.folds or 1):
            raise InputError(f"too little data: {len(shuffled)} {what}, for a split {self}")
        count = max(round(self.test_share * len(shuffled)), 1)
        for part in np.array_split(shuffled, self.folds) if self.folds else [shuffled[:count]]:
            chosen = np.zeros(len(among), np.bool_)
            chosen[part] = True
            yield chosen

    @property
    def _amount(self) -> str:
        return f"{self.folds} folds" if self.folds else f"{self.test_share:.0%}"


@dataclass(frozen=True, kw_only=True)
class ByRating(_AtRandom):
    """Test on a random `test_share` of the interactions, or on each of `folds` parts of them."""

    def __str__(self) -> str:
        return f"by rating ({self._amount})"

    def _tests(self, data: Dataset, units: _Units, random: np.random.Generator) -> Iterator[Mask]:
        return self._parts(np.ones(len(units.users), np.bool_), "interactions", random)


@dataclass(frozen=True, kw_only=True)
class ByItem(_AtRandom):
    """Test on every event of a random `test_share` of the items. They stay in the catalogue."""

    def __str__(self) -> str:
        return f"by item ({self._amount})"

    def _tests(self, data: Dataset, units: _Units, random: np.random.Generator) -> Iterator[Mask]:
        used = np.bincount(units.items, minlength=len(data.catalogue)) > 0
        return (part[units.items] for part in self._parts(used, "items", random))

    def _kept(self, data: Dataset, test: Mask) -> Mask:
        # Rows with no user are never tested on, but they would give the item away.
        return ~np.isin(data.events.items, data.events.items[test])


@dataclass(frozen=True, kw_only=True)
class ByUser(_AtRandom):
    """Test on some items of a random `test_share` of the users. Everything else stays in training.

    Args:
        hold_out: How many of each test user's items, or below 1, what fraction, rounded up.
            A user who has no more than that is tested as a new user.
        latest: Hold out the last items that the user came to, not random ones.
    """

    hold_out: float = 1
    latest: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        count = self.hold_out
        if not (isinstance(count, Real) and (0 < count < 1 or (count >= 1 and count % 1 == 0))):
            raise InputError(f"--hold-out is a number of items or a fraction, not {count!r}")

    def __str__(self) -> str:
        count = f"{self.hold_out:.0%}" if self.hold_out < 1 else f"{self.hold_out:g}"
        which = f"the latest {count}" if self.latest else f"a random {count}"
        return f"by user ({self._amount}; {which} of each one's items)"

    def _tests(self, data: Dataset, units: _Units, random: np.random.Generator) -> Iterator[Mask]:
        keys = [random.permutation(len(units.users))]
        if self.latest:
            data.state.need_times("--latest")
            keys.append(-units.times)
        lengths = np.bincount(units.users, minlength=len(data.users))
        places = np.empty(len(units.users), np.int64)
        places[np.lexsort(np.array([*keys, units.users]))] = np.arange(len(places))
        places -= offsets_of(lengths)[units.users]
        wanted = self.hold_out * (lengths[units.users] if self.hold_out < 1 else 1)
        held = places < wanted - 1e-9  # 0.1 × 30 is a little over 3.
        return (held & part[units.users] for part in self._parts(lengths > 0, "users", random))
