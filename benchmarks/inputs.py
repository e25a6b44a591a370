"""The files that contenders read. They take seconds, so each run makes them afresh."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from contenders.task import K

from b2p.data.simulator import simulate

_EVALUATED_USERS = {"iplayer": 900_000}
_RATED_SIZES = {
    "tiny": {"preset": "small", "users": 300, "items": 150, "events": 3000},
    "rated": {"preset": "ml-20m", "users": 30_000, "items": 8_000, "events": 2_500_000},
}
_HELD_OUT, _TESTED_USERS = 0.2, 30_000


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


@cache
def split_folder(log: str, public: Path | None, work: Path) -> Path:
    """A log less a random fifth of its first users' events, with those as pairs and as truth.

    Ids become numbers from 0, in a random order. A held-out pair is kept only if its user and its
    item remain in the log, since the libraries differ in what they do without them.
    """
    rng = np.random.default_rng(0)
    if log in _RATED_SIZES:
        events = _with_ratings(simulate(**_RATED_SIZES[log])[0], rng)
    elif log == "iplayer":
        events = simulate(log)[0]
    else:
        events = pl.read_parquet(public / log / "events.parquet")
    users, items = (_shuffled(events[name], rng) for name in ("user_id", "item_id"))
    events = events.with_columns(user_id=users, item_id=items)
    held = (rng.random(len(events)) < _HELD_OUT) & (users < _TESTED_USERS)
    train, truth = events.filter(~held), events.filter(held).drop("timestamp")
    for name in ("user_id", "item_id"):
        truth = truth.filter(pl.col(name).is_in(train[name].unique().implode()))
    truth = truth.sort("user_id", "item_id")
    pairs = truth.select("user_id", "item_id")
    return _save(work / "splits" / log, events=train, pairs=pairs, truth=truth)


def _shuffled(ids: pl.Series, rng: np.random.Generator) -> np.ndarray:
    places = ids.rank("dense").to_numpy() - 1
    return rng.permutation(places.max() + 1)[places]


def _with_ratings(events: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Half stars, from a bias for each user and item, eight factors and noise."""
    users, items = (events[name].rank("dense").to_numpy() - 1 for name in ("user_id", "item_id"))
    p, q = (rng.normal(0, 0.4, (9, ids.max() + 1)) for ids in (users, items))
    stars = 3.5 + p[0, users] + q[0, items] + rng.normal(0, 0.7, len(events))
    for own, other in zip(p[1:], q[1:], strict=True):
        stars += own[users] * other[items]
    return events.with_columns(rating=(np.round(2 * stars) / 2).clip(0.5, 5))


def _save(folder: Path, **frames: pl.DataFrame) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in frames.items():
        frame.write_parquet(folder / f"{name}.parquet")
    return folder
