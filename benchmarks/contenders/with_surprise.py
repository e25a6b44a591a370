"""Surprise's rating models. It has no threads.

Its kNN uses Pearson's correlation over shared ratings, the nearest that it has to the cosine of
centred ratings. Its SVD is FunkSVD with all features trained at once and the biases learnt too.
"""

import gc

import polars as pl
import surprise
from task import DAMPING, FUNK_SVD, RATING_NEIGHBOURS, Task


def _knn(user_based: bool) -> surprise.AlgoBase:
    options = {"name": "pearson", "user_based": user_based}
    return surprise.KNNWithMeans(RATING_NEIGHBOURS, sim_options=options, verbose=False)


MODELS = {
    # One epoch of its ALS is the damped means.
    "bias": lambda: surprise.BaselineOnly(
        {"method": "als", "n_epochs": 1, "reg_u": DAMPING, "reg_i": DAMPING}, verbose=False
    ),
    "rating-item-knn": lambda: _knn(user_based=False),
    "rating-user-knn": lambda: _knn(user_based=True),
    "funk-svd": lambda: surprise.SVD(
        n_factors=FUNK_SVD["factors"],
        n_epochs=FUNK_SVD["epochs"],
        lr_all=FUNK_SVD["learning_rate"],
        reg_all=FUNK_SVD["l2"],
        random_state=0,
    ),
}


def main(task: Task) -> None:
    events = pl.read_parquet(
        task.inputs / "events.parquet", columns=["user_id", "item_id", "rating"]
    )
    reader = surprise.Reader(rating_scale=(events["rating"].min(), events["rating"].max()))
    rows = events.with_columns(time=None).rows()
    trainset = surprise.Dataset(reader).construct_trainset(rows)
    with task.timing("fit_seconds"):
        model = MODELS[task.name]().fit(trainset)
    task.write_predictions(lambda pairs: [model.predict(*pair).est for pair in pairs.iter_rows()])


if __name__ == "__main__":
    gc.disable()  # Millions of small tuples would set off collections that find nothing.
    with Task() as task:
        task.run(main)
