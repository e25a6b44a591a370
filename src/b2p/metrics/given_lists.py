"""Lists that another system made, as a file or a frame of ids."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from b2p.data.ids import Ids
from b2p.data.reading import ReadOptions, Source, read_events, read_ids, read_lists, scan_lists
from b2p.data.reading.table import refusing
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Doubles, Indices, Longs, Sparse, offsets_of
from b2p.kernels.placing import Lookup, place_ranks, well_formed
from b2p.metrics.exposure import coverage, gini_diversity
from b2p.metrics.hits import Hits, discounts

LONGEST_LIST = 10**6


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
    events = read_events(test, **options).frame.drop_nulls("user_id")
    users, rows = Ids.encode(events["user_id"])
    known, columns = Ids.encode(events["item_id"])
    if items is not None:
        catalogue = Ids(read_ids(items, "item", **options))
        ids = catalogue.values, known.values.filter(catalogue.find(known.values) < 0)
        both = Ids(pl.concat([part.to_frame("id") for part in ids], how="vertical_relaxed")["id"])
        known, columns = both, both.find(known.values)[columns]
    with ThreadPoolExecutor(1) as pool:  # Neither needs the other, and each takes one core.
        relevant = pool.submit(_distinct, rows, columns, len(users))
        hits = Hits.of(positions(scanned, users, known, k), relevant.result(), discounts(k))
    values: dict[str, Doubles] = {
        "map": hits.average_precision(),
        "ndcg": hits.ndcg(),
        "mrr": hits.reciprocal_rank(),
        "hr": hits.hit_rate(),
    }
    means = {name: float(column.mean()) for name, column in values.items()}
    if items is not None:
        shown = hits.shown_of(1, len(catalogue))[0]
        means |= {"coverage": float(coverage(shown)), "gini": float(gini_diversity(shown))}
    return ListScores(means, pl.DataFrame({"user_id": users.values, **values}))


def positions(rows: pl.LazyFrame, users: Ids, items: Ids, k: int) -> Indices:
    """Each user's first k items, from `scan_lists`; -1 past a list's end.

    An item that `items` lacks still takes up its rank, as `len(items)`.
    """
    with refusing("the lists cannot be read", OSError):
        lists = _placed(rows, users, items, k)
        if lists is None:  # Ranks from zero, gaps, ties or repeats: sort them out first.
            lists = _placed(read_lists(rows).lazy(), users, items, k)
    assert lists is not None
    if (lists[:, 0] < 0).all():
        theirs = rows.select("user_id").head(1).collect().to_series().to_list()
        if not (theirs and len(users)):
            raise InputError("there are no lists, or no test users")
        raise InputError(
            f"no test user has a list: the lists have ids such as {theirs[0]!r}, "
            f"the test users {users.values[0]!r}"
        )
    return lists


def _placed(rows: pl.LazyFrame, users: Ids, items: Ids, k: int) -> Indices | None:
    schema = rows.collect_schema()
    finders = _Finder(users, schema["user_id"]), _Finder(items, schema["item_id"])
    # One join for each batch would cost more than streaming saves.
    streamed = all(finder.low is not None for finder in finders)
    if k * len(users) > 2**26:  # A huge k often just means "all of them".
        k = min(k, max(rows.select(pl.max("rank")).collect().item() or 1, 1))
    lists, lengths = np.full((len(users), k), -1, np.int32), np.zeros(len(users), np.int32)
    for batch in rows.collect_batches() if streamed else [rows.collect()]:
        found = finders[0](batch["user_id"]), finders[1](batch["item_id"])
        if not place_ranks(*found, _frozen(batch["rank"].to_numpy()), len(items), lists, lengths):
            return None
    return lists if well_formed(lists, lengths, len(items)) else None


class _Finder:
    """Whole numbers that lie close together are found in a table, and other ids by a join."""

    def __init__(self, ids: Ids, dtype: pl.DataType) -> None:
        self.ids, self.table = ids, np.arange(len(ids), dtype=np.int32)
        self.low: int | None = None
        if dtype == ids.values.dtype == pl.Int64 and len(ids):
            numbers = ids.values.to_numpy()
            low, high = int(numbers.min()), int(numbers.max())
            if high - low < 8 * len(ids) + 2**20:
                self.low, self.table = low, np.full(high - low + 1, -1, np.int32)
                self.table[numbers - low] = np.arange(len(ids), dtype=np.int32)

    def __call__(self, column: pl.Series) -> Lookup:
        if self.low is None:
            return _frozen(self.ids.find(column).astype(np.int64)), 0, self.table
        return _frozen(column.to_numpy()), self.low, self.table


def _frozen(numbers: Longs) -> Longs:
    """Polars gives read-only arrays, and the kernel would compile again for any other."""
    numbers.flags.writeable = False
    return numbers


def _distinct(rows: Indices, columns: Indices, height: int) -> Sparse:
    pairs = rows.astype(np.int64)
    pairs <<= 32
    pairs |= columns
    pairs.sort()
    if (repeated := pairs[1:] == pairs[:-1]).any():
        pairs = pairs[np.append(True, ~repeated)]
    lengths = np.bincount(pairs >> 32, minlength=height)
    return Sparse.ones(offsets_of(lengths), pairs.astype(np.int32))
