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
from b2p.data.events import EventArrays
from b2p.data.splits.split import Scheme, Split
from b2p.data.state import State
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Indices, Longs, Mask, offsets_of


class Units(NamedTuple):
    """What is held out whole: all of a user's events with an item, or with repeats, one event."""

    users: Indices  # ascending
    items: Indices
    times: Longs
    of_events: Longs  # each event's unit; -1 if it has no user

    @classmethod
    def of(cls, everything: EventArrays, repeats: bool) -> "Units":
        anonymous, events = everything.apart()
        # Sorted, so that the order of the log's rows cannot matter.
        order = np.lexsort((events.times, events.items, events.users))
        users, items = events.users[order], events.items[order]
        starts = np.ones(len(order), np.bool_)
        starts[1:] = repeats | (users[1:] != users[:-1]) | (items[1:] != items[:-1])
        of_events = np.full(len(everything.users), -1)
        of_events[len(anonymous.users) + order] = np.cumsum(starts) - 1
        return cls(users[starts], items[starts], events.times[order][starts], of_events)

    def counted(self, users: int, items: int) -> tuple[Longs, Mask]:
        """How many each user has, and which items have any."""
        used = np.bincount(self.items, minlength=items) > 0
        return np.bincount(self.users, minlength=users), used

    @property
    def ranks(self) -> Longs:
        """Each one's position among its user's."""
        return np.arange(len(self.users)) - offsets_of(np.bincount(self.users))[self.users]


class Draw(NamedTuple):
    """The lots of one split, for the whole log. Any part of the users can be marked by them."""

    chosen: Mask  # of the units, the users or the items
    offsets: Longs  # where each user's units begin
    keys: Longs | None = None  # a random order of the units

    def places(self, units: Units, people: Indices) -> Longs:
        """The units' positions in the whole log."""
        return self.offsets[people[units.users]] + units.ranks


@dataclass(frozen=True, kw_only=True)
class AtRandom(Scheme):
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
    def draws(self, state: State, lengths: Longs, used: Mask) -> Iterator[Draw]:
        """One for each split, from `Units.counted` of the whole log."""

    @abstractmethod
    def _tested(self, draw: Draw, units: Units, people: Indices) -> Mask: ...

    def splits(self, data: Dataset, repeats: bool = False) -> Iterator[Split]:
        units, people = Units.of(data.events, repeats), np.arange(len(data.users), dtype=np.int32)
        for draw in self.draws(data.state, *units.counted(len(people), len(data.catalogue))):
            kept, test = self.marks(draw, data.events, units, people)
            self.check_kept(int(kept.sum()))
            yield Split.of(data, data.select(kept), test, repeats)

    def marks(
        self, draw: Draw, events: EventArrays, units: Units, people: Indices
    ) -> tuple[Mask, Mask]:
        """The events to train on, and to test on. `people` are their users' places in the log."""
        test = np.append(self._tested(draw, units, people), False)[units.of_events]
        return self._kept(draw, events, test), test

    def check_kept(self, events: int) -> None:
        if not events:
            raise InputError(f"too little data: a split {self} leaves nothing to train on")

    def _kept(self, draw: Draw, events: EventArrays, test: Mask) -> Mask:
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
class ByRating(AtRandom):
    """Test on a random `test_share` of the interactions, or on each of `folds` parts of them."""

    def __str__(self) -> str:
        return f"by rating ({self._amount})"

    def draws(self, state: State, lengths: Longs, used: Mask) -> Iterator[Draw]:
        random, offsets = np.random.default_rng(self.seed), offsets_of(lengths)
        parts = self._parts(np.ones(offsets[-1], np.bool_), "interactions", random)
        return (Draw(part, offsets) for part in parts)

    def _tested(self, draw: Draw, units: Units, people: Indices) -> Mask:
        return draw.chosen[draw.places(units, people)]


@dataclass(frozen=True, kw_only=True)
class ByItem(AtRandom):
    """Test on every event of a random `test_share` of the items. They stay in the catalogue."""

    def __str__(self) -> str:
        return f"by item ({self._amount})"

    def draws(self, state: State, lengths: Longs, used: Mask) -> Iterator[Draw]:
        random, offsets = np.random.default_rng(self.seed), offsets_of(lengths)
        return (Draw(part, offsets) for part in self._parts(used, "items", random))

    def _tested(self, draw: Draw, units: Units, people: Indices) -> Mask:
        return draw.chosen[units.items]

    def _kept(self, draw: Draw, events: EventArrays, test: Mask) -> Mask:
        # Rows with no user are never tested on, but they would give the item away.
        return ~draw.chosen[events.items]


@dataclass(frozen=True, kw_only=True)
class ByUser(AtRandom):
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

    def draws(self, state: State, lengths: Longs, used: Mask) -> Iterator[Draw]:
        random, offsets = np.random.default_rng(self.seed), offsets_of(lengths)
        if self.latest:
            state.need_times("--latest")
        keys = random.permutation(offsets[-1])
        return (Draw(part, offsets, keys) for part in self._parts(lengths > 0, "users", random))

    def _tested(self, draw: Draw, units: Units, people: Indices) -> Mask:
        assert draw.keys is not None
        keys = [draw.keys[draw.places(units, people)], *([-units.times] if self.latest else [])]
        places = np.empty(len(units.users), np.int64)
        places[np.lexsort(np.array([*keys, units.users]))] = units.ranks
        lengths = np.bincount(units.users)[units.users]
        wanted = self.hold_out * (lengths if self.hold_out < 1 else 1)
        held = places < wanted - 1e-9  # 0.1 × 30 is a little over 3.
        return held & draw.chosen[people[units.users]]
