"""b2p, through its public Python API. Only user-knn's lists are ever timed on a sample."""

import task as matched
from task import ALPHA, BETA, DAMPING, KAPPA, L2, NEIGHBOURS, RATING_NEIGHBOURS, K, Task

import b2p

# A task's model and its settings.
RANKING = {
    "auto": ("auto", {}),
    "b2p": ("b2p", {}),
    "ease": ("ease", {"l2": L2, "kappa": 0.0}),
    "infused-ease": ("ease", {"l2": L2, "kappa": KAPPA}),
    "item-knn": ("item-knn", {"neighbours": NEIGHBOURS, "shrink": 0}),
    "rp3beta": ("rp3beta", {"neighbours": NEIGHBOURS, "alpha": ALPHA, "beta": BETA}),
    "popularity": ("popularity", {}),
    "association": ("association", {"neighbours": NEIGHBOURS}),
    "user-knn": ("user-knn", {"neighbours": NEIGHBOURS, "shrink": 0}),
    "implicit-als": ("implicit-als", matched.IMPLICIT_ALS),
    "bpr": ("bpr", {**matched.BPR, "negatives": "popular"}),  # as implicit draws them
    "uniform-bpr": ("bpr", matched.BPR),
}
PREDICTING = {
    "bias": ("bias", {"damping": DAMPING}),
    "rating-item-knn": ("item-knn", {"neighbours": RATING_NEIGHBOURS, "shrink": 0}),
    "rating-user-knn": ("user-knn", {"neighbours": RATING_NEIGHBOURS, "shrink": 0}),
    "svd": ("svd", {**matched.SVD, "damping": DAMPING}),
    "als": ("als", {**matched.ALS, "damping": DAMPING}),
    "funk-svd": ("funk-svd", {**matched.FUNK_SVD, "damping": DAMPING}),
}


def main(task: Task) -> None:
    items = task.inputs / "items.parquet" if task.name in ("auto", "b2p", "infused-ease") else None
    data = b2p.Dataset.read(task.inputs / "events.parquet", items=items)
    model = b2p.models.create(*(RANKING | PREDICTING)[task.name])
    if task.warm:
        data.state  # noqa: B018  The histories are b2p's matrix, and no peer's fit includes its own.
    with task.timing("fit_seconds"):
        recommender = b2p.fit(data, model)
    users = data.users.values
    del data
    if task.name == "user-knn":
        task.write_lists(
            lambda start, stop: recommender.recommend(users[start:stop], K), len(users)
        )
    elif task.name in RANKING:
        recommender.write_lists(task.outputs / "lists.parquet", k=K)
    else:
        predictions = recommender.predict(task.inputs / "pairs.parquet")
        predictions.write_parquet(task.outputs / "predictions.parquet", compression="lz4")


if __name__ == "__main__":
    with Task() as task:
        task.run(main)
