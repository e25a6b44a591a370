"""ROC curves and the area under them, from where each relevant item stands. Ties count half."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Longs, offsets_of
from b2p.kernels.standings import count_above
from b2p.metrics.values import Values

Averaging = Literal["user", "length", "pooled"]

# Where curves are given: closer together near zero, which is where lists are.
FALSE_RATES = np.concatenate([[0], np.geomspace(1e-4, 0.1, 46)[:-1], np.linspace(0.1, 1, 46)])


class Scores(NamedTuple):
    """Some scores for each user."""

    lengths: Longs
    values: Floats

    def descending(self) -> "Scores":
        users = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return Scores(self.lengths, self.values[np.lexsort((-self.values, users))])

    def pooled(self) -> "Scores":
        return Scores(np.array([len(self.values)]), self.values)

    def among(self, rivals: "Scores") -> Longs:
        """For each score, in descending rows: the user's rivals above it, and above or level."""
        own, others = offsets_of(self.lengths), offsets_of(rivals.lengths)
        return count_above(own, self.values, others, rivals.values)


@dataclass(frozen=True, eq=False)
class Standings:
    """Counts add up over batches of users, so the irrelevant items' scores need not be kept."""

    relevant: Scores  # in descending rows
    irrelevant: Longs  # how many each user has
    own: Longs  # `relevant.among` the user's irrelevant items
    everyones: Longs | None  # the same among all users' irrelevant items

    def auc(self, averaging: Averaging = "user") -> Values:
        """P(a relevant item outscores an irrelevant one)

        Within each user; over one pooled ranking; or as the area under the curve that averages
        users at each list length.
        """
        if averaging == "length":
            false, _, (start, stop) = self._by_length()
            area = np.concatenate([[0], np.cumsum((false[1:] + false[:-1]) / 2)])
            beaten = np.where(
                self._weights > 0, (area[stop] - area[start]) / (stop - start), np.nan
            )
        else:
            beaten = self._false_rates(averaging).mean(axis=0)
        return Values.of_entries(self.relevant.lengths, 1 - beaten, averaging == "pooled")

    def curve(self, averaging: Averaging = "user") -> Doubles:
        """The share of relevant items found at each of `FALSE_RATES`; NaN if there is no user."""
        weights = np.ones(self.own.shape[1]) if averaging == "pooled" else self._weights
        if not (weights.any() and self.irrelevant.any()):
            return np.full(len(FALSE_RATES), np.nan)
        if averaging == "length":
            false, true, _ = self._by_length()
            return np.asarray(np.interp(FALSE_RATES, false, true))
        start, stop = self._false_rates(averaging)[:, weights > 0]
        width, weights = np.maximum(stop - start, 1e-300), weights[weights > 0]
        missed = [np.average(((stop - f) / width).clip(0, 1), weights=weights) for f in FALSE_RATES]
        return np.asarray(1 - np.array(missed))

    @property
    def _weights(self) -> Doubles:
        """Each relevant item's share in a mean over the users who have both kinds of item."""
        lengths = self.relevant.lengths
        judged = (lengths > 0) & (self.irrelevant > 0)
        return np.repeat(judged / np.maximum(lengths, 1) / max(judged.sum(), 1), lengths)

    def _false_rates(self, averaging: Averaging) -> Doubles:
        """The share of irrelevant items passed on reaching, and on leaving, each item's score."""
        with np.errstate(invalid="ignore"):
            if averaging == "user":
                return self.own / np.repeat(self.irrelevant, self.relevant.lengths)
            if self.everyones is None:
                raise ValueError("these standings were not pooled")
            return self.everyones / int(self.irrelevant.sum())

    def _by_length(self) -> tuple[Doubles, Doubles, Longs]:
        """Mean false and true positive rates at lengths 0, 1, 2…, and each item's span of ranks."""
        lengths, weights = self.relevant.lengths, self._weights
        spans = self.own + self.relevant.among(self.relevant)
        irrelevant = np.repeat(self.irrelevant, lengths)
        candidates = irrelevant + np.repeat(lengths, lengths)
        size = int(candidates.max(initial=0)) + 1

        def reached(start: Longs, stop: Longs, amounts: Doubles) -> Doubles:
            """Spread each amount evenly over its ranks, and total those up to each length."""
            rate = amounts / (stop - start)
            steps = np.bincount(start, rate, size) - np.bincount(stop, rate, size)
            return np.concatenate([[0], np.cumsum(np.cumsum(steps))[:-1]])

        # A list's false positives are its length less its hits.
        share = weights / np.maximum(irrelevant, 1)
        listed = reached(np.zeros_like(candidates), candidates, share * candidates)
        hits = reached(spans[0], spans[1], share * np.repeat(lengths, lengths))
        return np.maximum.accumulate(listed - hits), reached(spans[0], spans[1], weights), spans
