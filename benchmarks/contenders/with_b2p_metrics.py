"""b2p's metrics on given lists. Its time for the metrics alone includes reading the files."""

from task import K, Task

from b2p import score_lists

if __name__ == "__main__":
    with Task() as task, task.timing("metrics_seconds"):
        files = [task.inputs / f"{name}.parquet" for name in ("lists", "truth", "items")]
        task.report["metrics"] = score_lists(*files, k=K).means
