"""The files that the manual supposes its reader to have. All are simulated, and small."""

from datetime import timedelta

import numpy as np
import polars as pl

import b2p

BASKET = {"i1": "22423", "i2": "22699"}


def write_samples(folder):
    rng = np.random.default_rng(0)
    events, items = b2p.simulate(users=1000, items=100, events=5000, days=35)
    item = pl.format("i{}", "item_id").alias("item_id")
    earlier = timedelta(days=383)  # The log then ends with 2024-03-13.
    events = events.with_columns(
        pl.format("u{}", "user_id").alias("user_id"), item, pl.col("timestamp") - earlier
    )
    items = items.with_columns(item, pl.col("published") - earlier)
    flat = items.with_columns(pl.col("genres").list.join("|"))
    users = events.select(pl.col("user_id").unique(maintain_order=True))
    tables = {
        "events.csv": events,
        "events.parquet": events,
        "events/part-0.parquet": events[:2500],
        "events/part-1.parquet": events[2500:],
        "items.csv": flat,
        "items.parquet": items,
        "ratings.csv": events.with_columns(rating=rng.integers(1, 6, len(events))),
        "movies.csv": flat,
        "tags.csv": items.select("item_id", tag=pl.col("title").str.split(" ").list.last()),
        "users.csv": users[:50],
        "ids.csv": users[:50],
        "pairs.csv": events.select("user_id", "item_id")[:50],
        "new-events.csv": events[-20:].with_columns(item_id=pl.lit("i101")),
        "new-items.csv": flat[:1].with_columns(item_id=pl.lit("i101")),
        "orders.csv": events.select(
            InvoiceNo="user_id", StockCode=pl.col("item_id").replace(BASKET)
        ),
        "theirs.parquet": users.join(items.select("item_id")[:20], how="cross"),
    }
    for name, table in tables.items():
        write_table(table, folder / name)
    data = b2p.Dataset.read(folder / "events.csv", items=folder / "items.csv")
    b2p.fit(data).save(folder / "model.b2p")


def write_table(table, path):
    path.parent.mkdir(exist_ok=True)
    (table.write_csv if path.suffix == ".csv" else table.write_parquet)(path)
