"""The ratings' scale, and their sums by item."""

import copy

import numpy as np

from b2p.data.backlog import OfRatings
from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.errors import InputError
from b2p.kernels.arrays import grown


class RatingTotals(OfRatings):
    """A tally. Only a user's latest rating of an item counts."""

    def __init__(self, state: State) -> None:
        self.sums, self.counts = np.zeros(0), np.zeros(0)
        everyone = state.histories, state.anonymous
        self.lowest = min(float(np.fmin.reduce(x.ratings, initial=np.inf)) for x in everyone)
        self.highest = max(float(np.fmax.reduce(x.ratings, initial=-np.inf)) for x in everyone)
        self._at_ends = np.zeros(2, np.int64)
        for x in everyone:
            self.change(state, Histories.empty(0), x)

    def __add__(self, other: "RatingTotals") -> "RatingTotals":
        both = copy.copy(self)
        both.sums, both.counts = self.sums + other.sums, self.counts + other.counts
        both.lowest, both.highest = min(self.lowest, other.lowest), max(self.highest, other.highest)
        ours, theirs = (
            part._at_ends * [part.lowest == both.lowest, part.highest == both.highest]
            for part in (self, other)
        )
        both._at_ends = ours + theirs
        return both

    def change(self, state: State, removed: Histories, added: Histories) -> bool:
        size = len(state.catalogue)
        self.sums, self.counts = grown(self.sums, size), grown(self.counts, size)
        for x, sign in ((removed, -1), (added, 1)):
            rated = ~np.isnan(x.ratings)
            items, ratings = x.items[rated], x.ratings[rated]
            self.sums += sign * np.bincount(items, ratings, size)
            self.counts += sign * np.bincount(items, minlength=size)
            self._at_ends += [sign * (ratings == end).sum() for end in (self.lowest, self.highest)]
        outside = (added.ratings < self.lowest) | (added.ratings > self.highest)
        return bool(not outside.any() and (self._at_ends.all() or not self.counts.any()))


def rating_totals(state: State) -> RatingTotals:
    def count() -> RatingTotals:
        return state.parts.total(RatingTotals)

    return state.derived("ratings", lambda: state.tally("ratings", count))


def has_ratings(state: State) -> bool:
    return rating_totals(state).lowest < np.inf


def need_ratings(state: State, what: str) -> None:
    if not has_ratings(state):
        raise InputError(f"{what} needs a rating column, and the log has none (see --rating-col)")
