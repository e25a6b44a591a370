"""Score lists against test events that were split elsewhere, with no training log."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from b2p.data.ids import Ids
from b2p.data.reading import ReadOptions, Source, read_events, read_ids, scan_lists
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Doubles, Indices, Sparse, offsets_of
from b2p.kernels.placing import well_formed
from b2p.metrics.exposure import coverage, gini_diversity
from b2p.metrics.given_lists import positions
from b2p.metrics.hits import LONGEST_LIST, Hits, discounts


@dataclass(frozen=True, eq=False)
class ListScores:
    means: dict[str, float]
    per_user: pl.DataFrame

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value:.4f}" for name, value in self.means.items())
        return f"ListScores({self.per_user.height:,} users, {figures})"


def score_lists(
    lists: Source,
    test: Source,
    items: Source | None = None,
    k: int = 20,
    **options: Unpack[ReadOptions],
) -> ListScores:
    """The paper's six metrics, for lists and test events that were split elsewhere.

    Every test event is relevant, and a test user with no list scores zero. Coverage and Gini need
    the catalogue, `items`. `options` say how to read `test` and `items`.
    """
    check_whole(k, "k", 1, LONGEST_LIST)
    scanned = scan_lists(lists)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(_relevant, test, items, options)
        # A process's first kernel takes as long to load as millions of events do to read.
        well_formed(np.empty((0, 0), np.int32), np.empty(0, np.int32), 0)
        users, known, size, relevant = reading.result()
    hits = Hits.of(positions(scanned, users, known, k), relevant, discounts(k))
    values: dict[str, Doubles] = {
        "map": hits.average_precision(),
        "ndcg": hits.ndcg(),
        "mrr": hits.reciprocal_rank(),
        "hr": hits.hit_rate(),
    }
    means = {name: float(column.mean()) for name, column in values.items()}
    if items is not None:
        shown = hits.shown_of(1, size)[0]
        means |= {"coverage": float(coverage(shown)), "gini": float(gini_diversity(shown))}
    return ListScores(means, pl.DataFrame({"user_id": users.values, **values}))


def _relevant(
    test: Source, items: Source | None, options: ReadOptions
) -> tuple[Ids, Ids, int, Sparse]:
    """The users; the items, those of the catalogue first; its size; and each user's items."""
    events = read_events(test, **options).frame.drop_nulls("user_id")
    users, rows = Ids.encode(events["user_id"])
    known, columns = Ids.encode(events["item_id"])
    size = 0
    if items is not None:
        catalogue = Ids(read_ids(items, "item", **options))
        if not len(catalogue):
            raise InputError("the catalogue has no items")
        ids = catalogue.values, known.values.filter(catalogue.find(known.values) < 0)
        both = Ids(pl.concat([part.to_frame("id") for part in ids], how="vertical_relaxed")["id"])
        known, columns, size = both, both.find(known.values)[columns], len(catalogue)
    return users, known, size, _distinct(rows, columns, len(users))


def _distinct(rows: Indices, columns: Indices, height: int) -> Sparse:
    pairs = rows.astype(np.int64)
    pairs <<= 32
    pairs |= columns
    pairs.sort()
    if (repeated := pairs[1:] == pairs[:-1]).any():
        pairs = pairs[np.append(True, ~repeated)]
    lengths = np.bincount(pairs >> 32, minlength=height)
    return Sparse.ones(offsets_of(lengths), pairs.astype(np.int32))
