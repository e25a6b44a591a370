"""Lists that another system made, as a file or a frame of ids."""

import numpy as np
import polars as pl

from b2p.data.ids import Ids
from b2p.data.reading import read_lists
from b2p.data.reading.table import refusing
from b2p.errors import InputError
from b2p.kernels.arrays import Indices, Longs
from b2p.kernels.placing import Lookup, place_ranks, well_formed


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
