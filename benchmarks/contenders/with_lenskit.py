"""LensKit, through its pipelines, with one pool of its workers kept open for the whole job."""

import numpy as np
import pandas as pd
import polars as pl
from lenskit import Pipeline, batch, topn_pipeline
from lenskit.data import ItemListCollection, from_interactions_df
from lenskit.knn import EASEScorer, ItemKNNScorer
from lenskit.metrics import RunAnalysis
from lenskit.metrics.ranking import NDCG, AveragePrecision, Hit, ListGini, LogRankWeight, RecipRank
from lenskit.parallel import initialize, invoker
from task import L2, NEIGHBOURS, THREADS, K, Task

SCORERS = {
    "ease": lambda: EASEScorer(regularization=L2),
    "item-knn": lambda: ItemKNNScorer(
        max_nbrs=NEIGHBOURS, save_nbrs=NEIGHBOURS, feedback="implicit"
    ),
}


def lists_for(pipeline: Pipeline, users: np.ndarray) -> pl.DataFrame:
    lists = batch.recommend(pipeline, users.tolist(), K, n_jobs=1)
    lengths = [len(items) for items in lists.lists()]
    # `to_df` would build a pandas frame for each user.
    return pl.DataFrame(
        {
            "user_id": np.repeat(users, lengths),
            "item_id": np.concatenate([items.ids() for items in lists.lists() if items]),
            "rank": np.concatenate([np.arange(1, n + 1) for n in lengths]),
            "score": np.concatenate([items.scores() for items in lists.lists() if items]),
        }
    )


def recommend(task: Task) -> None:
    # By default a small machine's BLAS gets one thread. Here: all to fit, and one in each worker.
    initialize(processes=THREADS, threads=[THREADS, 1], backend_threads=[THREADS, 1])
    events = pd.read_parquet(task.inputs / "events.parquet", columns=["user_id", "item_id"])
    dataset = from_interactions_df(events)
    pipeline = topn_pipeline(SCORERS[task.name](), n=K)
    with task.timing("fit_seconds"):
        pipeline.train(dataset)
    users = np.sort(dataset.users.ids())

    with invoker(pipeline, lists_for, n_jobs=THREADS) as workers:

        def lists(start: int, stop: int) -> pl.DataFrame:
            shares = np.array_split(users[start:stop], min(THREADS, stop - start))
            return pl.concat(workers.map(shares))

        task.write_lists(lists, len(users))


def evaluate(task: Task) -> None:
    """LensKit has no coverage, and measures in one process."""
    lists, truth, items = (
        pd.read_parquet(task.inputs / f"{name}.parquet") for name in ("lists", "truth", "items")
    )
    users = truth["user_id"].unique()

    def collection(frame: pd.DataFrame, start: int, stop: int) -> ItemListCollection:
        first = frame["user_id"].searchsorted(users[start])
        last = frame["user_id"].searchsorted(users[stop - 1], side="right")
        return ItemListCollection.from_df(frame.iloc[first:last], "user_id")

    def measure(start: int, stop: int) -> pd.DataFrame:
        analysis = RunAnalysis()
        analysis.add_metric(AveragePrecision(K), "map")
        analysis.add_metric(NDCG(K, weight=LogRankWeight(offset=1)), "ndcg")
        analysis.add_metric(RecipRank(K), "mrr")
        analysis.add_metric(Hit(K), "hr")
        analysis.add_metric(ListGini(K, items=len(items)), "gini")
        result = analysis.measure(collection(lists, start, stop), collection(truth, start, stop))
        return result.list_metrics()[["map", "ndcg", "mrr", "hr"]]

    with task.timing("metrics_seconds"):
        per_user = pd.concat(task.over_users(measure, len(users)))
    # Gini is timed, but its values for separate ranges of users cannot be combined.
    task.report["metrics"] = per_user.mean().to_dict()


if __name__ == "__main__":
    with Task() as task:
        (evaluate if task.name == "evaluate" else recommend)(task)
