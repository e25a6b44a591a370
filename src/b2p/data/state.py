"""What is known of users and items, apart from any model's weights."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import pairwise
from typing import TypeVar, cast

import numpy as np

from b2p.data.blocks import Block
from b2p.data.catalogue import Catalogue, inverse
from b2p.data.histories import Histories
from b2p.data.holdings import Holdings
from b2p.data.ids import Ids
from b2p.data.item_order import popular_first
from b2p.data.parts import Held, Lazy, Parts, plus
from b2p.data.tallies import Audiences, Births, Decayed, Tally
from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.kernels.pairs import UNDATED
from b2p.kernels.positions import counts_of

T = TypeVar("T", bound=Tally)
R = TypeVar("R")

THIN = 0.1  # A step with under this share of the average step's interactions says too little.
_PART = 2**24  # pairs. A pass takes more in parts, which bounds what it allocates on the way.


class State(Holdings):
    """The holdings, with the statistics that models derive from them."""

    def copy(self) -> "State":
        """One that can change without this one. They share what neither changes."""
        catalogue = Catalogue(self.catalogue.frame)
        parts = self.histories, self.anonymous, self.clock, self.min_rating
        return State(Ids(self.users.values), catalogue, *parts)

    def frozen(self) -> "State":
        """Only the items, and what has been derived so far. It cannot derive more of users."""
        nobody = Ids(self.users.values.clear()), self.catalogue, Histories.empty(0)
        state = State(*nobody, Histories.empty(0), self.clock, self.min_rating)
        state.derived = self.derived.without("interest")
        return state

    @property
    def interest(self) -> Histories:
        """X: every user's history, less what they rated too low."""
        if not self._ledger.at_hand:
            return self.histories.liked(self.min_rating)
        return self.derived("interest", lambda: self.histories.liked(self.min_rating))

    @property
    def audience(self) -> Iterator[Histories]:
        """All that counts toward popularity: the users, and the rows with no user."""
        return self.parts.stream(
            lambda part: (part.interest, part.anonymous.liked(part.min_rating))
        )

    @property
    def parts(self) -> Parts["State"]:
        """States that divide the users among them, each with all the items and the same clock."""
        offsets = self._ledger.offsets
        if offsets[-1] <= _PART:
            return Held([self if self._ledger.at_hand else self.between(0, len(self.users))])
        cuts = offsets.searchsorted(np.arange(0, offsets[-1], _PART // 2)).tolist()
        edges = sorted({*cuts, len(offsets) - 1})
        return Lazy([partial(self.between, *rows) for rows in pairwise(edges)])

    def summed(self, work: Callable[["State"], R], add: Callable[[R, R], R] = plus) -> R:
        """`work(self)`, for work whose results add up over users who may be held elsewhere."""
        return work(self)

    def between(self, start: int, stop: int) -> "State":
        """A run of the users. The first run has the rows with no user."""
        users, rows = Ids(self.users.values[start:stop]), self._ledger.between(start, stop)
        anonymous = Histories.empty(0) if start else self.anonymous
        return State(users, self.catalogue, rows, anonymous, self.clock, self.min_rating)

    def blocks(self, counts: bool = False) -> Parts[Block]:
        """X for item × item products: ones, or with `counts` each pair's number of events."""
        return Held([Block.whole(self, counts)])

    def popularity(self, since: int = UNDATED) -> Longs:
        """Each item's distinct users since a time."""
        return self.derived(("popularity", since), lambda: self._audiences(since).since(since))

    @property
    def interactions(self) -> Longs:
        """The sums of X's columns: `popularity` without the rows that have no user."""

        def count(part: State) -> Longs:
            return counts_of(part.interest.items, len(part.catalogue))

        return self.derived("interactions", lambda: self.parts.total(count))

    @property
    def mentions(self) -> Longs:
        """As `popularity`, but with those who rated the item too low."""

        def count(part: State) -> Longs:
            size, both = len(part.catalogue), (part.histories, part.anonymous)
            return np.add(*(counts_of(x.items, size) for x in both))

        return self.derived("mentions", lambda: self.parts.total(count))

    @property
    def people(self) -> int:
        """The users, and one more for each row with no user."""
        return self.derived("people", lambda: self.summed(_people))

    @property
    def active(self) -> int:
        """How many users have shown interest in any item."""
        return self.parts.total(lambda part: int(np.count_nonzero(part.interest.lengths)))

    @property
    def born(self) -> Longs:
        """The time of each item's first event; the far future if it has had none."""
        return self.derived("born", lambda: self.tally("births", lambda: Births(self)).times.copy())

    def decayed(self, half_lives: tuple[float, ...]) -> Doubles:
        """Items × `strata.BROAD` × half-lives: users, weighted by the age of their latest event.

        It is the tally's own array, which follows later changes.
        """

        def totals() -> Doubles:
            tally = self.tally(("decayed", half_lives), lambda: Decayed(self, half_lives))
            # Taking a row out again can leave a rounding error behind.
            totals = np.maximum(tally.totals, 0, out=tally.totals)
            totals[self._audiences(UNDATED).since(UNDATED) == 0] = 0  # `popularity` may lag.
            return totals

        return self.derived(("decayed", half_lives), totals)

    @property
    def step_start(self) -> int:
        """When step T−1 began: one horizon ago, or 2, 4, 8… if so little happened since."""

        def widen() -> int:
            if not self.timed:
                return UNDATED
            usual = self.popularity().sum() * min(1, self.horizon / (self.latest - self.start))
            start = self.now - self.horizon
            while start > self.start and self.popularity(start).sum() <= THIN * usual:
                start -= self.now - start
            return start

        return self.derived("step start", widen)

    @property
    def ties(self) -> tuple[Indices, Indices]:
        """The items by last-step popularity, all-time popularity and id; and each one's place."""

        def sort() -> tuple[Indices, Indices]:
            recent = self.popularity(self.step_start)
            order = popular_first(self.catalogue, recent, self.popularity())
            return order, inverse(order)

        return self.derived("ties", sort)

    def tally(
        self, key: Hashable, make: Callable[[], T], usable: Callable[[T], bool] = lambda _: True
    ) -> T:
        """`make()`, kept up to date from then on. Call it from inside a `derived` computation."""
        self._backlog.work_off(self)
        kept = self._backlog.tallies
        if key not in kept or not usable(cast(T, kept[key])):
            kept[key] = make()
        return cast(T, kept[key])

    def _audiences(self, since: int) -> Audiences:
        if since == UNDATED:
            # Without times, every event would be in the last step's journal, and to no use.
            floor = self.now - self.horizon * self.timed
            return self.tally("audiences", lambda: Audiences(self, floor))
        return self.tally(
            "audiences",
            lambda: Audiences(self, since),
            # It must reach back far enough, and not be mostly out of date.
            usable=lambda kept: since - 64 * self.horizon < kept.floor <= since,
        )


def _people(state: State) -> int:
    return len(state.users) + state.anonymous.rows
