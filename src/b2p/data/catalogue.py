"""The items: their ids, text and classes."""

import re
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from b2p.data.ids import Ids, id_order
from b2p.data.memo import Memo
from b2p.data.words import choose_topics, topics_among
from b2p.errors import InputError
from b2p.kernels.arrays import Indices, Mask, Sparse, offsets_of

SCHEMA = pl.Schema(
    {
        "title": pl.String(),
        "genres": pl.List(pl.String),
        "published": pl.Int64(),
        "available_from": pl.Int64(),
        "available_until": pl.Int64(),
        "description": pl.String(),
        "tags": pl.List(pl.String),  # with repeats, if several people gave the same
        "vector": pl.List(pl.Float32),
        "topics": pl.List(pl.String),  # from the text, if the catalogue had no genres when read
    }
)
_CONTENT = ("title", "description", "tags", "genres", "vector")
_UNLESS_EMPTY = pl.when(pl.col("genres").list.len() > 0).then("genres")
_OWN_TITLE = pl.when(pl.col("title").ne_missing(pl.col("description"))).then("title")


class Catalogue:
    """`frame` has a row per item, in order of position: `item_id`, `SCHEMA`, and anything else."""

    def __init__(self, frame: pl.DataFrame, ids: Ids | None = None) -> None:
        missing = {n: pl.lit(None, t) for n, t in SCHEMA.items() if n not in frame.columns}
        self.frame = frame.with_columns(**missing).with_columns(pl.col("genres").fill_null([]))
        self.ids = Ids(frame["item_id"]) if ids is None else ids
        self.derived = Memo()
        self.of_content = Memo()  # It outlasts the coming of items of which nothing is known.

    def __len__(self) -> int:
        return self.frame.height

    def grown(self, ids: Ids) -> "Catalogue":
        """With the items that `ids` has gained, of which nothing else is known."""
        details = self.frame.drop("item_id")
        details = pl.concat([details, details.clear(len(ids) - len(self))], rechunk=True)
        grown = Catalogue(details.insert_column(0, ids.values.alias("item_id")), ids)
        grown.of_content = self.of_content
        return grown

    def as_of(self, now: int | None, used: Mask) -> tuple["Catalogue", Mask]:
        """The items that are `used` or were published before `now`; with no `now`, all."""
        if now is None:
            return self, np.ones(len(self), np.bool_)
        kept = used | (self.frame["published"] < now).fill_null(False).to_numpy()
        return Catalogue(self.frame.filter(kept)), kept

    def in_order(self, order: Indices) -> "Catalogue":
        return Catalogue(self.frame[order]).with_topics()

    def with_topics(self) -> "Catalogue":
        """With classes from the text if there are no genres, and otherwise with none."""
        if self.frame["genres"].explode().count():
            return Catalogue(self.frame.drop("topics"), self.ids)
        return Catalogue(self.frame.with_columns(choose_topics(self.frame)), self.ids)

    def check(self, items: pl.DataFrame) -> None:
        """Refuse what `described` could not take in."""
        size = items["vector"].list.len().max() if "vector" in items.columns else None
        if size and self.vector_size and size != self.vector_size:
            raise InputError(f"the model's vectors have {self.vector_size} numbers, not {size!s}")

    def described(self, items: pl.DataFrame, overwrite: bool) -> "Catalogue":
        """With what `items` says of items that it has: everywhere, or only where that is news.

        Where `items` is silent, the old stands.
        """
        self.check(items)
        said = items.select(
            *(name for name in SCHEMA if name in items.columns and name != "genres"),
            genres=pl.Series(
                [*map(self._spelt_out, items["genres"].to_list())], dtype=SCHEMA["genres"]
            ),
            position=self.ids.find(items["item_id"]).astype(np.uint32),
        ).with_columns(_UNLESS_EMPTY)
        old = self.frame.with_row_index("position")
        if "description" in said.columns:  # It stands in only for a title that is lacking.
            had = self.frame[said["position"]].select(_OWN_TITLE).to_series()
            said = said.with_columns(pl.coalesce(_OWN_TITLE, had, "title"))
        frame = old.update(said, on="position")
        if not overwrite:
            frame = frame.update(old.with_columns(_UNLESS_EMPTY).select(*SCHEMA))
        changed = not frame.select(_CONTENT).equals(self.frame.select(_CONTENT))
        if changed and len(self.topics):
            rows = frame[said["position"]]
            topics = rows.select("position", topics_among(rows, self.topics))
            frame = frame.update(topics, on="position")
        catalogue = Catalogue(frame.drop("position"), self.ids)
        if not changed:
            catalogue.of_content = self.of_content
        return catalogue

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
        """The names of V's columns: the user's own genres, and any topics."""
        return self._classes.explode().drop_nulls().unique().sort()

    @cached_property
    def topics(self) -> pl.Series:
        """The words and tags that stand in for genres."""
        return self.frame["topics"].explode().drop_nulls().unique().sort()

    @cached_property
    def vector_size(self) -> int:
        return cast(int | None, self.frame["vector"].list.len().max()) or 0

    @property
    def _classes(self) -> pl.Series:
        genres, topics = self.frame["genres"], self.frame["topics"]
        return genres.list.concat(topics.fill_null([])) if topics.count() else genres

    @cached_property
    def classes(self) -> Sparse:
        """V, the Boolean items × classes matrix."""
        pairs = self._classes.to_frame().with_row_index().explode("genres").drop_nulls()
        width = max(len(self.genres), 1)
        cells = pairs["index"].to_numpy() * np.int64(width) + Ids(self.genres).find(pairs["genres"])
        cells.sort()  # np.unique would hash them, which takes many times as long.
        items, columns = np.divmod(cells[np.diff(cells, prepend=-1) > 0], width)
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
