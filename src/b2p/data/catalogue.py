"""The items: their ids, titles and classes."""

from functools import cached_property

import numpy as np
import polars as pl

from b2p.data.ids import Ids, id_order
from b2p.data.memo import Memo
from b2p.kernels.arrays import Indices, Sparse, offsets_of

SCHEMA = pl.Schema({"title": pl.String(), "genres": pl.List(pl.String), "published": pl.Int64()})


class Catalogue:
    """`frame` has a row per item, in order of position: `item_id`, `SCHEMA`, and anything else."""

    def __init__(self, frame: pl.DataFrame) -> None:
        missing = {n: pl.lit(None, t) for n, t in SCHEMA.items() if n not in frame.columns}
        self.frame = frame.with_columns(**missing).with_columns(pl.col("genres").fill_null([]))
        self.ids = Ids(frame["item_id"])
        self.derived = Memo()

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def genres(self) -> pl.Series:
        """The names of V's columns."""
        return self.frame["genres"].explode().drop_nulls().unique().sort()

    @cached_property
    def classes(self) -> Sparse:
        """V, the Boolean items × classes matrix."""
        lists = self.frame["genres"].list.drop_nulls().list.unique().list.sort()
        columns = Ids(self.genres).find(lists.explode().drop_nulls())
        return Sparse.ones(offsets_of(lists.list.len().to_numpy()), columns)

    @cached_property
    def id_places(self) -> Indices:
        """Each item's place when sorted by id."""
        return inverse(id_order(self.ids.values))


def inverse(order: Indices) -> Indices:
    """Where each position stands in `order`."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
