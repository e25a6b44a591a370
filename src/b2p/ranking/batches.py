"""Rank for many users: in batches, on threads, never holding users × items."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from b2p.data.state import State
from b2p.kernels.arrays import Indices
from b2p.kernels.threads import over_ranges
from b2p.ranking.arrangement import ranked
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Lists

R = TypeVar("R")

_BATCH_ROWS = 2**18


def in_batches(
    scorer: Scorer,
    state: State,
    users: Indices,
    k: int,
    rules: Rules,
    finish: Callable[[slice, Queries, Lists], R],
) -> list[R]:
    """`finish(which users, queries, lists)` for each batch, run on the thread that ranked it."""

    def rank(start: int, stop: int) -> R:
        queries = Queries.of_users(state, users[start:stop], rules)
        return finish(slice(start, stop), queries, ranked(scorer, queries, k))

    items = max(len(state.catalogue), 1)
    depth = k + (rules.arrangement.offset if rules.arrangement else 0)
    size = min(scorer.batch_size(items), max(_BATCH_ROWS // min(depth, items), 1))
    return over_ranges(rank, len(users), size, "Ranking")


def listed_items(
    scorer: Scorer, state: State, users: Indices, k: int, rules: Rules | None = None
) -> Indices:
    """A row of items for each user; -1 past a short list's end."""
    batches = in_batches(scorer, state, users, k, rules or Rules(), lambda _, __, own: own.items)
    return np.concatenate(batches)
