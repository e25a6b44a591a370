"""What is known of users and items at one moment, apart from any model's weights."""

from dataclasses import dataclass, field

import numpy as np

from b2p.data.catalogue import Catalogue, inverse
from b2p.data.histories import Histories
from b2p.data.ids import Ids
from b2p.data.memo import Memo
from b2p.errors import InputError
from b2p.kernels.arrays import Indices, Longs
from b2p.kernels.pairs import UNDATED

THIN = 0.1  # A step with under this share of the average step's interactions says too little.


@dataclass(eq=False)
class State:
    users: Ids
    catalogue: Catalogue
    histories: Histories
    anonymous: Histories  # a row for each event that has no user
    start: int  # the earliest time; UNDATED if there are no times
    latest: int
    now: int
    horizon: int
    min_rating: float | None
    derived: Memo = field(default_factory=Memo, init=False, repr=False)

    @property
    def timed(self) -> bool:
        return self.start < self.latest

    def need_times(self, what: str) -> None:
        if self.start == UNDATED:
            raise InputError(f"{what} needs a time column, and the log has none (see --time-col)")
        if not self.timed:
            raise InputError(f"{what} needs times that vary, and all events are at one instant")

    @property
    def interest(self) -> Histories:
        """X: every user's history, less what they rated too low."""
        return self.derived("interest", lambda: self.histories.liked(self.min_rating))

    @property
    def audience(self) -> tuple[Histories, Histories]:
        """All that counts toward popularity: the users, and the rows with no user."""
        return self.interest, self.anonymous.liked(self.min_rating)

    def popularity(self, since: int = UNDATED) -> Longs:
        """Each item's distinct users since a time."""

        def count() -> Longs:
            size = len(self.catalogue)
            users, others = (
                np.bincount(
                    x.items if since == UNDATED else x.items[x.last >= since], minlength=size
                )
                for x in self.audience
            )
            return users + others

        return self.derived(("popularity", since), count)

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


def popular_first(catalogue: Catalogue, recent: Longs, ever: Longs) -> Indices:
    return np.lexsort((catalogue.id_places, -ever, -recent)).astype(np.int32)
