"""b2p's metrics on given lists, with the step from ids to indices included."""

import numpy as np
import polars as pl
from task import K, Task

from b2p.data.events import EventArrays
from b2p.data.histories import Histories
from b2p.data.ids import Ids
from b2p.metrics.exposure import coverage, gini_diversity
from b2p.metrics.hits import Hits


def measure(lists: pl.DataFrame, truth: pl.DataFrame, catalogue: pl.DataFrame) -> dict[str, float]:
    items = Ids(catalogue["item_id"])

    def positions(ids: Ids, column: pl.Series) -> np.ndarray:
        distinct, codes = Ids.encode(column)
        return ids.find(distinct.values).take(codes)

    users, rows = Ids.encode(truth["user_id"])  # The file is in order of user.
    times, ratings = np.zeros(len(rows), np.int64), np.full(len(rows), np.nan, np.float32)
    events = EventArrays(rows, positions(items, truth["item_id"]), times, ratings)
    relevant = Histories.empty(len(users)).with_events(np.bincount(rows), events)

    ranked = np.full(len(users) * K, -1, np.int32)
    places = positions(users, lists["user_id"]) * K + lists["rank"].to_numpy() - 1
    ranked[places] = positions(items, lists["item_id"])

    hits = Hits.of(ranked.reshape(-1, K), relevant)
    shown = np.pad(hits.shown[0], (0, len(items) - hits.shown.shape[1]))
    return {
        "map": hits.average_precision().mean(),
        "ndcg": hits.ndcg().mean(),
        "mrr": hits.reciprocal_rank().mean(),
        "hr": hits.hit_rate().mean(),
        "coverage": float(coverage(shown)),
        "gini": float(gini_diversity(shown)),
    }


if __name__ == "__main__":
    with Task() as task:
        names = ("lists", "truth", "items")
        frames = [pl.read_parquet(task.inputs / f"{name}.parquet") for name in names]
        with task.timing("metrics_seconds"):
            task.report["metrics"] = measure(*frames)
