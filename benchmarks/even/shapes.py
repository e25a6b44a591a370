"""Simulated logs: a plain one at three sizes, and that log made awkward in one way at a time."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl

import b2p

SIZES = {"small": 10_000, "usual": 100_000, "large": 1_000_000}  # events
ITEMS, GENRES, EVENTS_A_USER = 1_000, 10_000, 5

Frames = tuple[pl.DataFrame, pl.DataFrame]  # events and items


@dataclass(frozen=True)
class Shape:
    about: str
    change: Callable[[pl.DataFrame, pl.DataFrame], Frames] = lambda *frames: frames
    options: dict = field(default_factory=dict)  # of Dataset.read, and of commands
    k: int = 20
    suffix: str = "parquet"
    wide: bool = False  # The catalogue grows with the log.
    against: str | None = "plain"  # the shape that it should cost no more than
    allowance: float = 1  # how many times that shape's work the job itself is

    def frames(self, size: int) -> Frames:
        items = size // 10 if self.wide else ITEMS
        events, catalogue = b2p.simulate(events=size, users=size // EVENTS_A_USER, items=items)
        ratings = np.random.default_rng(0).integers(1, 6, size)
        return self.change(events.with_columns(rating=ratings), catalogue)


def _uuids(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    rng = np.random.default_rng(0)
    most = max(events["user_id"].max(), items["item_id"].max())
    names = pl.Series([str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(most + 1)])
    user, item = (pl.lit(names).gather(pl.col(id)).alias(id) for id in ("user_id", "item_id"))
    return events.with_columns(user, item), items.with_columns(item)


def _heavy_user(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    """A tenth more events, which go round all but a hundred items."""
    own = events.gather_every(10)
    visited = items["item_id"].gather(np.arange(own.height) % (items.height - 100))
    own = own.with_columns(user_id=pl.lit(0, events["user_id"].dtype), item_id=visited)
    return pl.concat([events, own]).sort("timestamp", maintain_order=True), items


def _hit(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    first = pl.col("user_id").is_first_distinct()
    hit = pl.when(first).then(items.sort("published")["item_id"][0]).otherwise("item_id")
    return events.with_columns(item_id=hit.cast(events["item_id"].dtype)), items


def _many_genres(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    """Each item keeps its own, and gets ten that no other has and two that others may."""
    rng = np.random.default_rng(0)
    own = rng.permutation(GENRES).reshape(items.height, -1)
    drawn = np.hstack([own, rng.integers(GENRES, size=(items.height, 2))])
    more = pl.Series([[f"genre {n}" for n in row] for row in drawn.tolist()])
    return events, items.with_columns(pl.col("genres").list.set_union(more).list.sort())


def _decade(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    """The last three days stay as they were, so that the last hours hold something to test on."""
    edge = events["timestamp"].max() - timedelta(days=3)
    stretch = timedelta(days=3650) // (edge - events["timestamp"].min())

    def stretched(name: str) -> pl.Expr:
        age = (edge - pl.col(name)).clip(timedelta(0), timedelta(days=28))
        return pl.col(name) - age * (stretch - 1)

    return events.with_columns(stretched("timestamp")), items.with_columns(stretched("published"))


def _dates(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    return events.with_columns(pl.col("timestamp").dt.date()), items


def _untimed(events: pl.DataFrame, items: pl.DataFrame) -> Frames:
    return events.drop("timestamp"), items.drop("published")


SHAPES = {
    "plain": Shape(f"Whole-number ids, {ITEMS:,} items, 16 genres, 31 days, Parquet", against=None),
    "uuid": Shape("Every id is a UUID", _uuids),
    "heavy-user": Shape("One more user, with a tenth as many events as the rest", _heavy_user),
    "hit": Shape("One item that everybody has", _hit),
    "genres": Shape(f"{GENRES:,} more genres, twelve to an item", _many_genres),
    "k-1000": Shape("Lists of 1,000 items, not 20", k=1000, allowance=50),
    "decade": Shape("Ten years, with an hourly horizon", _decade, {"horizon": "1h"}),
    "csv": Shape("CSV in and out", suffix="csv"),
    "dates": Shape("Dates with no time of day", _dates),
    "untimed": Shape("No times", _untimed),
    "min-rating": Shape("`--min-rating 3`", options={"min_rating": 3}),
    "wide": Shape("An item for every ten events", wide=True, against=None),
    "crawler": Shape("`wide`, and a user with nearly all", _heavy_user, wide=True, against="wide"),
}
