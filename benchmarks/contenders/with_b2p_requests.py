"""One warm request to b2p, ids in and ids out, timed for each of a random sample of users."""

import time

import numpy as np
import polars as pl
from task import K, Task

import b2p

REQUESTS, WARM_UP = 5000, 200


def main(task: Task) -> None:
    recommender = b2p.load(task.outputs / "model.b2p")
    events = pl.read_parquet(task.inputs / "events.parquet")
    users = events.group_by(user="user_id").agg(history="item_id").sort("user")
    seconds = []
    for request in users.sample(WARM_UP + REQUESTS, seed=0).select(task.name).to_dicts():
        started = time.perf_counter()
        recommender.recommend_for(**request, k=K)
        seconds.append(time.perf_counter() - started)
    median, p99 = np.quantile(seconds[WARM_UP:], [0.5, 0.99])
    task.report.update(request_seconds=median, p99_seconds=p99)


if __name__ == "__main__":
    with Task() as task:
        main(task)
