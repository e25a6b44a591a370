"""Small made-up logs, and the plain matrices that reference formulas start from."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

import b2p
from b2p.kernels.arrays import Sparse
from b2p.ranking.queries import Queries

START = datetime(2024, 3, 1, tzinfo=UTC)


def events_of(*rows):
    """Rows of (user, item, days since START) or (user, item, days, rating)."""
    names = ["user_id", "item_id", "timestamp", "rating"][: len(rows[0])]
    timed = [(user, item, START + timedelta(days=days), *rest) for user, item, days, *rest in rows]
    return pl.DataFrame(timed, names, orient="row")


def random_log(seed, users=60, items=25, events=400, genres=4, days=10):
    """Events with repeats and skew, and a catalogue in which some items have no genre."""
    rng = np.random.default_rng(seed)
    skewed = lambda size: (size * rng.random(events) ** 2).astype(int)  # noqa: E731
    rows = zip(skewed(users), skewed(items), rng.random(events) * days, strict=True)
    log = events_of(*[(f"u{u}", f"i{i}", t, float(rng.integers(1, 6))) for u, i, t in rows])
    classes = [[f"g{m}" for m in range(genres) if rng.random() < 0.4] for _ in range(items)]
    ids = [f"i{i}" for i in range(items)]
    catalogue = {"item_id": ids, "title": [f"Title {i}" for i in ids], "genres": classes}
    return log, pl.DataFrame(catalogue, schema_overrides={"genres": pl.List(pl.String)})


def random_data(seed, horizon="2d", **sizes):
    return b2p.Dataset.from_frame(*random_log(seed, **sizes), horizon=horizon)


def matrices(data):
    """X and V, dense, in the dataset's order of users and items."""
    x = data.interest.binary.scipy(len(data.catalogue)).toarray()
    v = data.catalogue.classes.scipy(len(data.catalogue.genres)).toarray()
    return x.astype(float), v.astype(float)


def all_scores(scorer, data):
    """Users × items."""
    users, items = len(data.users), len(data.catalogue)
    every = Sparse.ones(np.arange(users + 1) * items, np.tile(np.arange(items, dtype="i4"), users))
    queries = Queries.of_users(data.state, np.arange(users, dtype="i4"))
    return scorer.score(queries, every).reshape(users, items)


def triple_sum(x, v):
    """⟨XC⟩ as Eq. 2 writes it."""
    xc = np.zeros(x.shape)
    for u, row in enumerate(x):
        own = np.flatnonzero(row)
        for i in range(len(v)):
            others = own[own != i]
            pairs = [(j, k) for j in others for k in others if j < k]
            xc[u, i] = sum((v[i] * v[j] * v[k]).sum() for j, k in pairs)
    return xc


def scaled(xc, x, scale):
    n = x.sum(axis=1, keepdims=True)
    by = {"raw": 1, "pairs": n * (n - 1) / 2, "max": xc.max(axis=1, keepdims=True)}[scale]
    return xc / np.maximum(by, 1)
