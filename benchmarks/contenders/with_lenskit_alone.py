"""LensKit in one process. Its fits use every core.

It would serve users from a pool of processes, which takes seconds to start. Here they are served
on one core and charged as if that pool were free and shared the work perfectly.
"""

import numpy as np
import pandas as pd
import polars as pl
import task as matched
from lenskit import Component, batch, topn_pipeline
from lenskit.als import BiasedMFScorer, ImplicitMFScorer
from lenskit.basic import BiasScorer, PopScorer
from lenskit.data import ItemList, from_interactions_df
from lenskit.funksvd import FunkSVDScorer
from lenskit.knn import ItemKNNScorer, UserKNNScorer
from lenskit.parallel import initialize
from lenskit.pipeline import predict_pipeline
from lenskit.training import TrainingOptions
from task import DAMPING, NEIGHBOURS, RATING_NEIGHBOURS, THREADS, K, Task
from threadpoolctl import threadpool_limits
from with_lenskit import SCORERS, lists_for

_NAMES = {
    "factors": "embedding_size",
    "l2": "regularization",
    "alpha": "weight",
    "iterations": "n_iter",
}


def _named(settings: dict) -> dict:
    return {_NAMES.get(name, name): value for name, value in settings.items()}


def _svd() -> Component:
    from lenskit.sklearn.svd import BiasedSVDScorer  # Only this job pays for scikit-learn.

    return BiasedSVDScorer(**_named(matched.SVD), damping=DAMPING)


# "prefer" serves the trained user vectors, which is quicker than folding each user in again.
RANKING = {
    "popularity": lambda: PopScorer(score="count"),
    "item-knn": SCORERS["item-knn"],
    "user-knn": lambda: UserKNNScorer(max_nbrs=NEIGHBOURS, feedback="implicit"),
    "implicit-als": lambda: ImplicitMFScorer(
        **_named(matched.IMPLICIT_ALS), user_embeddings="prefer"
    ),
}
PREDICTING = {
    "bias": lambda: BiasScorer(damping=DAMPING),
    "rating-item-knn": lambda: ItemKNNScorer(max_nbrs=RATING_NEIGHBOURS),
    "rating-user-knn": lambda: UserKNNScorer(max_nbrs=RATING_NEIGHBOURS),
    "svd": _svd,
    "als": lambda: BiasedMFScorer(**_named(matched.ALS), damping=DAMPING, user_embeddings="prefer"),
    "funk-svd": lambda: FunkSVDScorer(**_named(matched.FUNK_SVD), damping=DAMPING),
}


def main(task: Task) -> None:
    ranking = task.name in RANKING
    columns = ["user_id", "item_id"] + ["rating"] * (not ranking)
    events = pd.read_parquet(task.inputs / "events.parquet", columns=columns)
    dataset = from_interactions_df(events)
    dataset.interactions().matrix()
    scorer, options = (RANKING | PREDICTING)[task.name](), TrainingOptions(retrain=False, rng=0)
    with task.timing("fit_seconds"):
        scorer.train(dataset, options)
    fallback = task.name.endswith("knn") and BiasScorer(damping=DAMPING)
    pipeline = (
        topn_pipeline(scorer, n=K) if ranking else predict_pipeline(scorer, fallback=fallback)
    )
    pipeline.train(dataset, options)

    def predict(pairs: pl.DataFrame) -> np.ndarray:
        grouped = pairs.group_by("user_id", maintain_order=True).agg("item_id")
        asked = {user: ItemList(np.array(items)) for user, items in grouped.iter_rows()}
        found = batch.predict(pipeline, asked, n_jobs=1)
        ratings = np.concatenate([items.scores() for items in found.lists()])
        return ratings.clip(events["rating"].min(), events["rating"].max())

    with threadpool_limits(1), task.as_if_parallel():  # as in each of its workers
        if ranking:
            users = np.sort(dataset.users.ids())
            task.write_lists(lambda start, stop: lists_for(pipeline, users[start:stop]), len(users))
        else:
            task.write_predictions(predict)


if __name__ == "__main__":
    initialize(processes=1, threads=THREADS, backend_threads=THREADS)
    with Task() as task:
        task.run(main)
