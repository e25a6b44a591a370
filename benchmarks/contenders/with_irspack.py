"""irspack, by its quickest routes: its own scores and top-k on indices, with no id mapper.

Its RP3β has b2p's weights, but keeps the best neighbours of each target item, where b2p keeps those
of each source item. As many weights remain, but the lists overlap less.
"""

import gc
from itertools import chain

import irspack
import numpy as np
import polars as pl
from irspack.evaluation.evaluate_df_to_df import evaluate_list_vs_list
from irspack.utils.id_mapping import retrieve_recommend_from_score
from matrix_log import MatrixLog, Top
from task import ALPHA, BETA, IMPLICIT_ALS, L2, NEIGHBOURS, THREADS, K, Task

MODELS = {
    "ease": lambda X: irspack.DenseSLIMRecommender(X, reg=L2),
    # An item counts as its own neighbour here.
    "item-knn": lambda X: irspack.CosineKNNRecommender(
        X, normalize=True, top_k=NEIGHBOURS + 1, n_threads=THREADS
    ),
    "rp3beta": lambda X: irspack.RP3betaRecommender(
        X, alpha=ALPHA, beta=BETA, top_k=NEIGHBOURS, n_threads=THREADS
    ),
    "popularity": irspack.TopPopRecommender,
    "user-knn": lambda X: irspack.CosineUserKNNRecommender(
        X, top_k=NEIGHBOURS + 1, n_threads=THREADS
    ),
    # Hu's loss: a confidence of 1 plus the entry, and one penalty for all vectors.
    "implicit-als": lambda X: irspack.IALSRecommender(
        X * IMPLICIT_ALS["alpha"],
        n_components=IMPLICIT_ALS["factors"],
        alpha0=1.0,
        reg=IMPLICIT_ALS["l2"],
        nu=0.0,
        loss_type="ORIGINAL",
        train_epochs=IMPLICIT_ALS["epochs"],
        n_threads=THREADS,
    ),
}


def recommend(task: Task) -> None:
    dense = task.name == "ease"
    log = MatrixLog(task, np.float32 if dense or task.name == "implicit-als" else np.float64)
    with task.timing("fit_seconds"):
        model = MODELS[task.name](log.X).learn()

    def top(start: int, stop: int) -> Top:
        if task.name in ("user-knn", "implicit-als"):
            scores = model.get_score_remove_seen_block(start, stop)
        else:  # That call would convert all of EASE's weights to float64 for each block.
            scores = model.get_score_cold_user_remove_seen(log.X[start:stop])
        lists = retrieve_recommend_from_score(scores, [], K, THREADS)
        pairs = np.fromiter(chain.from_iterable(chain.from_iterable(lists)), np.float64)
        items, best = pairs.reshape(-1, K, 2).transpose(2, 0, 1)
        return items.astype(np.int32), best

    # Each call copies the dense weights into row order, so blocks are large enough to repay that.
    log.write_lists(top, block=max(4096, log.X.shape[1] // 2) if dense else 512)


def evaluate(task: Task) -> None:
    """The compiled routine behind `evaluate_recommendation_df`, less its loop over rows. No MRR."""
    lists, truth, items = (
        pl.read_parquet(task.inputs / f"{name}.parquet") for name in ("lists", "truth", "items")
    )
    index = pl.col("item_id").replace_strict(items["item_id"], range(len(items)))

    def per_user(frame: pl.DataFrame) -> list[list[int]]:
        grouped = frame.with_columns(index).group_by("user_id").agg("item_id")
        return grouped.sort("user_id")["item_id"].to_list()

    with task.timing("metrics_seconds"):
        found = evaluate_list_vs_list(per_user(lists), per_user(truth), len(items), THREADS)
        values = found.as_dict()
    task.report["metrics"] = {
        "map": values["map"],
        "ndcg": values["ndcg"],
        "hr": values["hit"],
        "coverage": values["appeared_item"] / len(items),
        "gini": 1 - values["gini_index"] * len(items) / (len(items) + 1),  # The paper's form.
    }


if __name__ == "__main__":
    gc.disable()  # Millions of small lists would set off collections that find nothing.
    with Task() as task:
        task.run(evaluate if task.name == "evaluate" else recommend)
