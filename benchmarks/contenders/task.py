"""What the harness asks of a contender's script, and how the script reports back.

This runs in every peer's environment, so it needs only Polars.
"""

import argparse
import json
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import polars as pl

R = TypeVar("R")

K = 20
L2 = 500.0
KAPPA = 0.1
NEIGHBOURS = 100
ALPHA, BETA = 1.0, 0.6
THREADS = pl.thread_pool_size()

# The toolbox's other models. The names are b2p's, and each peer's script translates them.
DAMPING, RATING_NEIGHBOURS = 5.0, 20
IMPLICIT_ALS = {"factors": 64, "alpha": 10.0, "l2": 100.0, "epochs": 10}
BPR = {"factors": 64, "learning_rate": 0.01, "l2": 0.01, "epochs": 100}
SVD = {"factors": 32, "iterations": 5}
ALS = {"factors": 32, "l2": 0.1, "epochs": 10}
FUNK_SVD = {"factors": 32, "learning_rate": 0.005, "l2": 0.1, "epochs": 40}

_PROBE, _LARGEST_CALL = 16, 1 << 17  # users
_REPEATS, _QUICK_SECONDS = 5, 0.6


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


class Task:
    """One run, as the command line describes it. Leaving the `with` block saves the report."""

    def __init__(self) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("name")
        parser.add_argument("inputs", type=Path)
        parser.add_argument("outputs", type=Path)
        parser.add_argument("time_box", type=float)
        parser.add_argument("--warm", action="store_true")
        arguments = parser.parse_args()
        self.warm: bool = arguments.warm
        self.name: str = arguments.name
        self.inputs: Path = arguments.inputs
        self.outputs: Path = arguments.outputs
        self.time_box: float = arguments.time_box
        self.report: dict[str, object] = {}
        self._skipped_seconds = 0.0
        self._sample = 1.0

    def __enter__(self) -> "Task":
        return self

    def __exit__(self, *_: object) -> None:
        self.report["skipped_seconds"] = self._skipped_seconds
        (self.outputs / "report.json").write_text(json.dumps(self.report))

    def run(self, job: Callable[["Task"], None]) -> None:
        """Do the job. With `--warm`, first on a tiny log, and then timed within this process.

        A quick job is repeated, and the median run is reported.
        """
        if not self.warm:
            job(self)
            return
        inputs, self.inputs = self.inputs, self.inputs.with_name("tiny")
        job(self)
        self.inputs, runs, started = inputs, [], time.perf_counter()
        while not runs or (len(runs) < _REPEATS and time.perf_counter() - started < _QUICK_SECONDS):
            self.report, self._skipped_seconds, self._sample = {}, 0.0, 1.0
            with self.timing("job_seconds"):
                job(self)
            runs.append(self.report | {"peak_bytes": _peak_bytes()})
        self.report = sorted(runs, key=lambda run: run["job_seconds"])[(len(runs) - 1) // 2]
        self.report["peak_bytes"] = runs[0]["peak_bytes"]  # Repeats find memory fragmented.
        self.report["timed_seconds"] = time.perf_counter() - started

    @contextmanager
    def as_if_parallel(self) -> Iterator[None]:
        """Charge work on one core as if all had shared it perfectly."""
        with self.timing("serial_seconds"):
            yield
        self._skipped_seconds -= self.report.pop("serial_seconds") * (1 - 1 / THREADS)

    @contextmanager
    def timing(self, key: str) -> Iterator[None]:
        started, skipped = time.perf_counter(), self._skipped_seconds
        yield
        self.report[key] = time.perf_counter() - started + self._skipped_seconds - skipped

    def over_users(self, work: Callable[[int, int], R], users: int) -> list[R]:
        """`work(start, stop)` on growing ranges of users, until they or the time box run out.

        Simulated users are drawn independently, so the first ones are a random sample. The rest
        are charged at the cost of one more user. A call's fixed cost is then charged only once:
        the first call absorbs any warming up, and the second, as small, measures that cost.
        """
        if self.time_box == float("inf"):
            return [work(0, users)]
        results: list[R] = []
        done, size, fixed, spent = 0, _PROBE, 0.0, 0.0
        while done < users and (spent < self.time_box or len(results) < 4):
            stop, started = min(done + size, users), time.perf_counter()
            results.append(work(done, stop))
            seconds, done = time.perf_counter() - started, stop
            if len(results) == 2:
                fixed, size = seconds, 8 * size
            elif len(results) > 2:
                spent += max(seconds - fixed, 1e-6)
                affordable = int((self.time_box - spent) * done / spent)
                size = min(max(affordable, size), 8 * size, _LARGEST_CALL)
        if done < users:
            per_user = spent / (done - len(results) * _PROBE)
            self._skipped_seconds += per_user * (users - done) - fixed * (len(results) - 1)
            self._sample = done / users
            self.report["sampled_users"] = done
        return results

    def write_lists(self, recommend: Callable[[int, int], pl.DataFrame], users: int) -> None:
        """Save `recommend(start, stop)` for all users, who are numbered in order of id."""
        frames = self.over_users(recommend, users)
        started = time.perf_counter()
        lists = pl.concat(frames).select("user_id", "item_id", "rank", "score")
        lists.write_parquet(self.outputs / "lists.parquet", compression="lz4")
        # Writing a small sample is mostly fixed cost, which must not be multiplied.
        if len(lists) > 100_000:
            self._skipped_seconds += (time.perf_counter() - started) * (1 / self._sample - 1)

    def write_predictions(self, predict: Callable[[pl.DataFrame], Sequence[float]]) -> None:
        """Save `predict(pairs)` for the held-out pairs, which are in order of user."""
        pairs = pl.read_parquet(self.inputs / "pairs.parquet")
        starts = [*pairs["user_id"].is_first_distinct().arg_true(), len(pairs)]

        def part(start: int, stop: int) -> pl.DataFrame:
            own = pairs[starts[start] : starts[stop]]
            return own.with_columns(prediction=pl.Series(predict(own), dtype=pl.Float32))

        frames = self.over_users(part, len(starts) - 1)
        pl.concat(frames).write_parquet(self.outputs / "predictions.parquet", compression="lz4")
