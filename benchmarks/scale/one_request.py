"""The median time of one request in process, on the model that the `b2p auto` contender left."""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import b2p

sys.path.insert(0, str(Path(__file__).parents[1] / "contenders"))

from task import K, Task

with Task() as task:
    recommender = b2p.load(task.inputs / "b2p-auto" / "model.b2p", mapped=True)
    recommender.warm()
    users = pl.read_parquet(task.inputs / "events.parquet", columns=["user_id"])["user_id"]
    seconds = []
    for user in users.unique().sort().sample(2000, seed=0, shuffle=True):
        started = time.perf_counter()
        recommender.recommend_for(user, K)
        seconds.append(time.perf_counter() - started)
    task.report["request_seconds"], task.report["p99_seconds"] = np.quantile(seconds, [0.5, 0.99])
