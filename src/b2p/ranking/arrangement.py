"""The rules that need a ranking to work on: pins, boosts, a cap for each genre, and paging."""

import math

import numpy as np

from b2p.kernels.arranging import arrange
from b2p.kernels.arrays import Indices
from b2p.kernels.lanes import LANES
from b2p.kernels.pairs import in_rows
from b2p.ranking.queries import Arrangement, Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Lists

PINNED, BOOSTED = "pinned", "boosted"
_CELLS = 2**20  # ranked at once


def ranked(scorer: Scorer, queries: Queries, k: int) -> Lists:
    """The scorer's lists under all of the queries' rules. A page is a slice of one longer list."""
    plan = queries.rules.arrangement
    if plan is None:
        return scorer.best(queries, k)
    size = len(queries.state.catalogue)
    length = max(min(plan.offset + k, size), 1)
    if plan.moves or plan.cap or len(plan.pins):
        lists = _arranged(scorer, queries, plan, length)
    else:
        lists = scorer.best(queries, length)
    page = slice(min(plan.offset, length - 1), None)  # Past the end, it is one vacant place.
    items = lists.items[:, page] if plan.offset < length else np.full((queries.size, 1), -1, "i4")
    return Lists(items, lists.scores[:, page], lists.sources[:, page], lists.names, plan.offset + 1)


def _arranged(scorer: Scorer, queries: Queries, plan: Arrangement, k: int) -> Lists:
    """Rank deeper and deeper, until nothing further down could change a list."""
    catalogue, shape = queries.state.catalogue, (queries.size, k)
    size, factors = len(catalogue), np.ones(len(catalogue))
    factors[list(plan.moves)] = list(plan.moves.values())
    genres, width = plan.genres, int(plan.genres.columns.max(initial=-1)) + 1
    items, scores, sources = (np.empty(shape, kind) for kind in (np.int32, np.float32, np.uint8))
    codes, reach = {PINNED: 0, BOOSTED: 1}, max(factors.max(), 1)
    pins, waiting = _open_pins(queries, plan.pins), np.arange(queries.size, dtype=np.int32)
    depth = math.ceil((k + len(plan.moves)) * reach * (4 if plan.cap else 1))
    while len(waiting):
        depth, short = min(depth, size), []
        horizon = math.inf if depth == size else (depth + 1) / reach
        for rows in np.array_split(waiting, min(len(waiting) * depth // _CELLS + 1, len(waiting))):
            deep = scorer.best(queries.take(rows), depth)
            chosen, places, marks, full = arrange(
                deep.items, pins[rows], factors, genres, width, plan.cap, horizon, k
            )
            # Each batch has its own names for its sources.
            own = np.array([codes.setdefault(name, len(codes)) for name in deep.names], np.uint8)
            named = own[deep.sources[np.arange(len(rows))[:, None], places[..., 1]]]
            items[rows], sources[rows] = chosen, np.where(marks, marks - 1, named)
            scores[rows] = np.take_along_axis(deep.scores, places[..., 0], axis=1)
            short.append(rows[~full & (depth < size)])
        waiting, depth = np.concatenate(short), depth * 8
    return Lists(items, scores, sources, tuple(codes))


def _open_pins(queries: Queries, pins: Indices) -> Indices:
    """Queries × pins, with -1 for those that the other rules keep out."""
    rules, seen = queries.rules, queries.seen
    if rules.allowed is not None:
        pins = pins[rules.allowed[pins // LANES] >> (pins % LANES) & 1 == 1]
    each = np.tile(pins, queries.size)
    if not rules.repeats:
        each[in_rows(np.arange(queries.size + 1) * len(pins), each, seen.offsets, seen.items)] = -1
    return each.reshape(queries.size, len(pins))
