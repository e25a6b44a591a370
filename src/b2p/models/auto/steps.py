"""The log's earlier steps, each seen as the model would have seen it when it began."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from b2p.data.dataset import Dataset
from b2p.data.durations import DAY
from b2p.data.histories import Histories
from b2p.data.splits import Split, split_at
from b2p.kernels.arrays import Doubles, Floats, Indices, Sparse, offsets_of
from b2p.kernels.pairs import UNDATED, in_rows
from b2p.metrics.hits import Hits, discounts
from b2p.models.auto import forecast
from b2p.models.auto.logit import Choices, epsilon_for
from b2p.models.auto.mix import FEATURES, ITEM, NODES, PERSONAL, Mix, nodes_of
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.summing import scores_of

K = 20
STEPS = 16
_USERS = 3000  # of a step
_EXAMPLES, _PER_USER = 3000, 8
_SAMPLED, _OWN = 40, 12  # rivals of each chosen item: by popularity, and from the user's own
# Steps shorter than a day are taken from round the clock, since nights differ from days.
_ROUND_THE_CLOCK = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 24, 25, 36, 48)
_RANDOM_STEPS, _HELD_OUT = 4, 0.2
_NEVER = -1e4


def earlier_splits(data: Dataset, steps: int = STEPS) -> list[Callable[[], Split | None]]:
    """What makes each, the latest first, with repeats in its truth. With no past, random ones."""
    if data.state.timed:
        return [partial(split_at, data, cutoff, repeats=True) for cutoff in _cutoffs(data, steps)]
    rows = data.state.histories.rows
    pairs = data.events.users.astype(np.int64) * len(data.catalogue) + data.events.items
    distinct, pair = np.unique(pairs, return_inverse=True)

    def at_random(seed: int) -> Split | None:
        random = np.random.default_rng(seed)
        tested = np.append(random.random(rows) < min(_USERS / max(rows, 1), 0.5), False)
        test = tested[data.events.users] & (random.random(len(distinct)) < _HELD_OUT)[pair]
        if test.all() or not test.any():
            return None
        return Split.of(data, data.select(~test), test, repeats=True)

    return [partial(at_random, seed) for seed in range(_RANDOM_STEPS)]


def _cutoffs(data: Dataset, count: int) -> list[int]:
    """Of steps that had events, with at least one step of the log before them."""
    state = data.state
    times = pl.Series(data.events.times)
    ago = (data.now - 1 - times.filter(times > UNDATED)) // data.horizon
    ages = ago.unique().sort().to_numpy() + 1
    back = ages[data.now - (ages + 1) * data.horizon >= state.start].tolist() or ages[:-1].tolist()
    if data.horizon < DAY and len(back) >= _ROUND_THE_CLOCK[-1]:
        back = [back[at - 1] for at in _ROUND_THE_CLOCK[:: STEPS // count]]
    return [data.now - steps * data.horizon for steps in islice(back, count)]


@dataclass(frozen=True, eq=False)
class Step:
    """Some users of a step: what they had before it, and what they chose in it."""

    mix: Mix
    queries: Queries
    truth: Histories

    @classmethod
    def of(cls, split: Split, mix: Mix, repeats: bool, share: int = 1) -> "Step":
        """With `share` times the usual number of users."""
        state, most = split.train.state, share * _USERS
        truth = split.truth.liked(state.min_rating)
        rows = np.random.default_rng(0).permutation(truth.rows)[: 2 * most].astype(np.int32)
        truth, users = truth.take(rows), split.users[rows]
        if not repeats:
            truth = truth.where(~truth.shared_with(state.histories_of(users)))
        kept = np.flatnonzero(truth.lengths)[:most].astype(np.int32)
        return cls(mix, Queries.of_users(state, users[kept], Rules(repeats)), truth.take(kept))

    def slim(self) -> "Step":
        """One that ranks the same without holding on to the whole log."""
        state = self.queries.state
        _ = (
            self.mix.lift(state),
            forecast.item_features(state),
            state.ties,
        )  # all that ranking reads
        return replace(self, queries=self.queries._replace(state=state.frozen()))

    def average_precision(self, weights: Floats) -> Doubles:
        """Of each user's list under these weights."""
        mix = replace(self.mix, weights=weights, repeat_weights=weights)
        # On a copy of the state, which would else keep a table for all weights ever tried.
        lists = mix.best(self.slim().queries, K).items
        return Hits.of(lists, self.truth, discounts(K)).average_precision()

    def choices(self) -> Choices | None:
        """Examples to learn from; None if there are none. Habits count only with repeats."""
        random, queries = np.random.default_rng(0), self.queries
        users, chosen, weights = self._chosen(random)
        if not len(users):
            return None
        asking = queries.take(users)
        rivals, offsets = _rivals(asking, chosen, random)
        count = len(FEATURES) if queries.rules.repeats else ITEM.stop + len(PERSONAL)
        features = np.empty((*rivals.shape, count), np.float32)
        given = Sparse.ones(np.arange(len(users) + 1) * rivals.shape[1], rivals.ravel())
        features[:, :, ITEM] = forecast.item_features(queries.state).T[rivals]
        for feature in range(ITEM.stop, count):
            alone = np.zeros((len(FEATURES), len(users)), np.float32)
            alone[feature] = 1
            scores = scores_of(self.mix.personal(asking, alone[ITEM.stop :]), asking, given)
            features[:, :, feature] = scores.reshape(rivals.shape)
        features -= features.mean(axis=1, keepdims=True)
        nodes, parts = nodes_of(asking)
        shares = np.zeros((len(users), NODES), np.float32)
        np.add.at(shares, (np.arange(len(users))[:, None], nodes), parts)
        return Choices(
            features, offsets, shares, weights, epsilon_for(forecast.attention(queries.state))
        )

    def _chosen(self, random: np.random.Generator) -> tuple[Indices, Indices, Floats]:
        """A few of each user's choices, weighted as average precision would count them."""
        known = self.truth.where(self.truth.items < len(self.queries.state.catalogue))
        lengths = known.lengths
        each = np.minimum(lengths, np.clip(_EXAMPLES // max(known.rows, 1), 1, _PER_USER))
        users = np.repeat(np.arange(known.rows, dtype=np.int32), each)
        turn = np.arange(len(users)) - offsets_of(each)[users] + random.random(known.rows)[users]
        stands_for = lengths[users] / each[users]
        items = known.items[known.offsets[users] + (turn * stands_for).astype(np.int64)]
        weights = stands_for / np.minimum(self.truth.lengths[users], K)
        return users, items, np.minimum(weights, 1).astype(np.float32)


def _rivals(
    asking: Queries, chosen: Indices, random: np.random.Generator
) -> tuple[Indices, Floats]:
    """Candidates, the chosen item first, and the log of how many items each stands for."""
    size = len(chosen)
    chance = 0.98 * forecast.attention(asking.state)
    chance += 0.02 / len(chance)
    chance /= chance.sum()
    spots = (np.arange(_SAMPLED) + random.random((size, 1))) / _SAMPLED
    items = np.c_[chosen, np.cumsum(chance)[:-1].searchsorted(spots)].astype(np.int32)
    offsets = -np.log(chance[items] * (_SAMPLED + 1))
    seen = asking.seen
    own = in_rows(np.arange(size + 1) * items.shape[1], items.ravel(), seen.offsets, seen.items)
    own = own.reshape(items.shape)
    offsets[own] = _NEVER
    if asking.rules.repeats and len(seen.items):
        # A user's own items are few in the catalogue and likely, so they are sampled apart.
        lengths = seen.lengths[:, None]
        stride = np.maximum(lengths / _OWN, 1)
        turns = ((np.arange(_OWN) + random.random((size, 1))) * stride).astype(np.int64)
        mine = seen.items.take(seen.offsets[:-1, None] + turns, mode="clip")
        counted = (turns < lengths) & (mine != chosen[:, None])
        offsets[:, :1] = np.where(own[:, :1], np.log(stride), offsets[:, :1])
        items, offsets = (
            np.c_[items, mine],
            np.c_[offsets, np.where(counted, np.log(stride), _NEVER)],
        )
    return items, offsets.astype(np.float32)
