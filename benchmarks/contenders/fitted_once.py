"""A peer's lists for the users of a day, from one fit on the events before it.

Run as `fitted_once.py MODEL FOLDER`, in the peer's environment. It reads the folder's past.parquet
and users.parquet, and writes MODEL.parquet. Users of whom the model knows nothing get no list.
Every model has its library's default settings.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

DEPTH = 100  # Enough to fill a list once the items that a user has had since are struck out.
EASE_ITEMS = 6000
_BLOCK = 256

Scores = Callable[[np.ndarray], np.ndarray]  # from rows of X to a score for each item


def ease(X: sparse.csr_matrix) -> Scores:
    from irspack import DenseSLIMRecommender

    model = DenseSLIMRecommender(X).learn()
    return lambda rows: model.get_score_cold_user(X[rows])


def rp3beta(X: sparse.csr_matrix) -> Scores:
    from irspack import RP3betaRecommender

    model = RP3betaRecommender(X.astype(np.float64)).learn()
    return lambda rows: model.get_score_cold_user(X[rows])


def als(X: sparse.csr_matrix) -> Scores:
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(random_state=0)
    model.fit(X, show_progress=False)
    return lambda rows: model.user_factors[rows] @ model.item_factors.T


def main(name: str, folder: Path) -> None:
    pairs = pl.read_parquet(folder / "past.parquet").unique()
    items = pairs["item_id"].value_counts().sort("count", "item_id", descending=True)["item_id"]
    items = items.head(EASE_ITEMS) if name == "ease" else items
    pairs = pairs.join(items.to_frame().with_row_index("column"), "item_id")
    users = pairs.select("user_id").unique().sort("user_id").with_row_index("row")
    cells = pairs.join(users, "user_id").select("row", "column").to_numpy().T
    X = sparse.csr_matrix((np.ones(len(pairs), np.float32), tuple(cells)))
    scores_of = {"ease": ease, "rp3beta": rp3beta, "als": als}[name](X)

    asked = users.join(pl.read_parquet(folder / "users.parquet"), "user_id", "semi")
    depth = min(DEPTH, len(items))
    lists = [pairs.clear().select("user_id", "item_id", score=pl.lit(0, pl.Float64))]
    for block in asked.iter_slices(_BLOCK):
        rows = block["row"].to_numpy()
        scores = np.array(scores_of(rows))
        scores[X[rows].nonzero()] = 0
        scores[scores == 0] = -np.inf  # Seen items, and those with no evidence.
        best = np.argpartition(scores, -depth)[:, -depth:]
        columns = {
            "user_id": block["user_id"].gather(np.repeat(np.arange(len(rows)), depth)),
            "item_id": items.gather(best.ravel()),
            "score": np.take_along_axis(scores, best, 1).ravel().astype(np.float64),
        }
        lists.append(pl.DataFrame(columns).filter(pl.col("score").is_finite()))
    pl.concat(lists).write_parquet(folder / f"{name}.parquet")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
