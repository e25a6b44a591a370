"""The simulated files that contenders read. They take seconds, so each run makes them afresh."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from contenders.task import K

from b2p.data.simulator import simulate

_EVALUATED_USERS = {"iplayer": 900_000}


@cache
def log_folder(shape: str, work: Path) -> Path:
    events, items = simulate(shape)
    return _save(work / "inputs" / shape, events=events, items=items)


@cache
def lists_folder(shape: str, work: Path) -> Path:
    """Lists that lean to popular items, and each user's test items, both in order of user."""
    events, items = simulate(shape, users=_EVALUATED_USERS.get(shape))
    # With at most k test items, the libraries' definitions of MAP agree.
    truth = events.group_by("user_id").head(K).select("user_id", "item_id").sort("user_id")
    users = truth["user_id"].unique(maintain_order=True).to_numpy()
    by_popularity = events["item_id"].value_counts().sort("count", "item_id", descending=True)

    # Each list walks down the popularity ranking in steps of its own length, so it never repeats.
    rng = np.random.default_rng(0)
    longest_step = (len(items) // K) ** rng.random((len(users), 1))
    places = np.ceil(longest_step * (1 - rng.random((len(users), K)))).cumsum(1).astype(int) - 1
    lists = pl.DataFrame(
        {
            "user_id": np.repeat(users, K),
            "item_id": by_popularity["item_id"].gather(places.ravel()),
            "rank": np.tile(np.arange(1, K + 1, dtype=np.int32), len(users)),
        }
    )
    folder = work / "inputs" / f"{shape}-lists"
    return _save(folder, lists=lists, truth=truth, items=items.select("item_id"))


def _save(folder: Path, **frames: pl.DataFrame) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in frames.items():
        frame.write_parquet(folder / f"{name}.parquet")
    return folder
