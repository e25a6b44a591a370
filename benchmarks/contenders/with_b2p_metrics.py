"""b2p's metrics on given lists. Its time for the metrics alone includes reading the files."""

import gc

from task import K, Task

import b2p

if __name__ == "__main__":
    gc.disable()  # As irspack's script does, which is the one to compare with.
    score_lists = b2p.score_lists  # Imported now, as the peers' libraries are.
    with Task() as task, task.timing("metrics_seconds"):
        files = [task.inputs / f"{name}.parquet" for name in ("lists", "truth", "items")]
        task.report["metrics"] = score_lists(*files, k=K).means
