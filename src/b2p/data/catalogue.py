"""The items: their ids, titles and classes."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from b2p.data.ids import Ids, id_order
from b2p.data.memo import Memo
from b2p.kernels.arrays import Indices, Sparse, offsets_of

SCHEMA = pl.Schema(
    {
        "title": pl.String(),
        "genres": pl.List(pl.String),
        "published": pl.Int64(),
        "available_from": pl.Int64(),
        "available_until": pl.Int64(),
    }
)
_UNLESS_EMPTY = pl.when(pl.col("genres").list.len() > 0).then("genres")


class Catalogue:
    """`frame` has a row per item, in order of position: `item_id`, `SCHEMA`, and anything else."""

    def __init__(self, frame: pl.DataFrame, ids: Ids | None = None) -> None:
        missing = {n: pl.lit(None, t) for n, t in SCHEMA.items() if n not in frame.columns}
        self.frame = frame.with_columns(**missing).with_columns(pl.col("genres").fill_null([]))
        self.ids = Ids(frame["item_id"]) if ids is None else ids
        self.derived = Memo()

    def __len__(self) -> int:
        return self.frame.height

    def grown(self, ids: Ids) -> "Catalogue":
        """With the items that `ids` has gained, of which nothing else is known."""
        details = self.frame.drop("item_id")
        details = pl.concat([details, details.clear(len(ids) - len(self))], rechunk=True)
        return Catalogue(details.insert_column(0, ids.values.alias("item_id")), ids)

    def described(self, items: pl.DataFrame, overwrite: bool) -> "Catalogue":
        """With what `items` says of items that it has: everywhere, or only where that is news.

        Where `items` is silent, the old stands.
        """
        said = items.select(
            *(name for name in SCHEMA if name in items.columns and name != "genres"),
            genres=pl.Series(
                [*map(self._spelt_out, items["genres"].to_list())], dtype=SCHEMA["genres"]
            ),
            position=self.ids.find(items["item_id"]).astype(np.uint32),
        ).with_columns(_UNLESS_EMPTY)
        old = self.frame.with_row_index("position")
        frame = old.update(said, on="position")
        if not overwrite:
            frame = frame.update(old.with_columns(_UNLESS_EMPTY).select(*SCHEMA))
        return Catalogue(frame.drop("position"), self.ids)

    def _spelt_out(self, genres: list[str]) -> list[str]:
        """A few rows cannot show that commas separate genres, but the known genres can."""
        known = self.derived("genre names", lambda: set(self.genres))
        names: list[str] = []
        for genre in genres:
            parts = [part.strip() for part in re.split("[,;]", genre)]
            names += parts if genre not in known and known.issuperset(parts) else [genre]
        return names

    @cached_property
    def genres(self) -> pl.Series:
        """The names of V's columns."""
        return self.frame["genres"].explode().drop_nulls().unique().sort()

    @cached_property
    def classes(self) -> Sparse:
        """V, the Boolean items × classes matrix."""
        pairs = self.frame.select("genres").with_row_index().explode("genres").drop_nulls()
        width = max(len(self.genres), 1)
        cells = pairs["index"].to_numpy() * np.int64(width) + Ids(self.genres).find(pairs["genres"])
        items, columns = np.divmod(np.unique(cells), width)
        lengths = np.bincount(items, minlength=len(self))
        return Sparse.ones(offsets_of(lengths), columns.astype(np.int32))

    @cached_property
    def id_places(self) -> Indices:
        """Each item's place when sorted by id."""
        return inverse(id_order(self.frame["item_id"]))


def inverse(order: Indices) -> Indices:
    """Where each position stands in `order`."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
