"""Fit and lists on a cluster of two executors: one of b2p's models, or MLlib's ALS as it ships.

Both start from a DataFrame of the Parquet file and end in a Parquet folder with a row per listed
item. The clock starts once the cluster is up.
"""

import os
import sys
import time
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

sys.path.insert(0, str(Path(__file__).parents[1] / "contenders"))

from task import K, Task


def with_b2p(events, task: Task) -> None:
    with task.timing("fit_seconds"):
        import b2p.spark

        fitted = b2p.spark.fit(events, task.name, items=task.inputs / "items.parquet")
    fitted.write_lists(task.outputs / "lists", k=K)


def with_als(events, task: Task) -> None:
    with task.timing("fit_seconds"):
        from pyspark.ml.recommendation import ALS

        als = ALS(userCol="user_id", itemCol="item_id", implicitPrefs=True)
        fitted = als.fit(events.withColumn("rating", F.lit(1.0)))
    rows = fitted.recommendForAllUsers(K).select("user_id", F.posexplode("recommendations"))
    lists = rows.select("user_id", "col.item_id", (F.col("pos") + 1).alias("rank"), "col.rating")
    lists.write.parquet(str(task.outputs / "lists"))


if __name__ == "__main__":
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.driver.memory": "2g", "spark.executor.memory": "2g"}
    builder = SparkSession.builder.master("local-cluster[2,1,2048]").config(map=settings)
    with Task() as task, builder.getOrCreate() as spark:
        while spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() < 3:  # and the driver
            time.sleep(0.1)
        with task.timing("request_seconds"):
            events = spark.read.parquet(str(task.inputs / "events.parquet"))
            (with_als if task.name == "als" else with_b2p)(events, task)
