"""b2p, through its public Python API. It always serves every user, never a sample."""

from task import ALPHA, BETA, KAPPA, L2, NEIGHBOURS, K, Task

import b2p

MODELS = {
    "b2p": lambda: b2p.models.B2P(),
    "ease": lambda: b2p.models.EASE(l2=L2, kappa=0.0),
    "infused-ease": lambda: b2p.models.EASE(l2=L2, kappa=KAPPA),
    "item-knn": lambda: b2p.models.ItemKNN(neighbours=NEIGHBOURS, shrink=0),
    "rp3beta": lambda: b2p.models.RP3Beta(neighbours=NEIGHBOURS, alpha=ALPHA, beta=BETA),
}


def main(task: Task) -> None:
    items = task.inputs / "items.parquet" if task.name in ("b2p", "infused-ease") else None
    data = b2p.Dataset.read(task.inputs / "events.parquet", items=items)
    with task.timing("fit_seconds"):
        recommender = b2p.fit(data, MODELS[task.name]())
    recommender.write_lists(task.outputs / "lists.parquet", k=K)


if __name__ == "__main__":
    with Task() as task:
        main(task)
