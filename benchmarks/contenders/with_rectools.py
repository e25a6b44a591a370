"""RecTools, through its datasets, models and `calc_metrics`.

Its EASE scores with the transposed weights, XBᵀ, so its lists overlap less with everyone else's.
"""

import numpy as np
import pandas as pd
import polars as pl
from task import L2, NEIGHBOURS, THREADS, K, Task


def read(task: Task, name: str) -> pd.DataFrame:
    """Through NumPy, since PyArrow no longer loads beside the old NumPy that RecTools needs."""
    frame = pl.read_parquet(task.inputs / f"{name}.parquet")
    return pd.DataFrame({column.name: column.to_numpy() for column in frame}, copy=False)


def recommend(task: Task) -> None:
    # Imported on use, so that neither job pays for the other's imports.
    from implicit.nearest_neighbours import CosineRecommender
    from rectools.dataset import Dataset
    from rectools.models import EASEModel, ImplicitItemKNNWrapperModel

    events = read(task, "events").rename(columns={"timestamp": "datetime"})
    dataset = Dataset.construct(events.assign(weight=1.0))
    if task.name == "ease":
        model = EASEModel(regularization=L2, recommend_n_threads=THREADS)
    else:  # An item counts as its own neighbour.
        model = ImplicitItemKNNWrapperModel(CosineRecommender(NEIGHBOURS + 1, THREADS))
    with task.timing("fit_seconds"):
        model.fit(dataset)
    users = np.sort(dataset.user_id_map.external_ids)

    def lists(start: int, stop: int) -> pl.DataFrame:
        frame = model.recommend(users[start:stop], dataset, K, filter_viewed=True)
        return pl.DataFrame({name: column.to_numpy() for name, column in frame.items()})

    task.write_lists(lists, len(users))


def evaluate(task: Task) -> None:
    """RecTools has no Gini."""
    from rectools.metrics import MAP, MRR, NDCG, CatalogCoverage, HitRate, calc_metrics

    lists, truth, items = (read(task, name) for name in ("lists", "truth", "items"))
    metrics = {
        "map": MAP(K),
        "ndcg": NDCG(K, divide_by_achievable=True),
        "mrr": MRR(K),
        "hr": HitRate(K),
        "coverage": CatalogCoverage(K, normalize=True),
    }
    with task.timing("metrics_seconds"):
        task.report["metrics"] = calc_metrics(metrics, lists, truth, catalog=items["item_id"])


if __name__ == "__main__":
    with Task() as task:
        (evaluate if task.name == "evaluate" else recommend)(task)
