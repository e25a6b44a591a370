"""Ids to matrix indices and back, for contenders that work on a sparse matrix."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse
from task import THREADS, Task

# Item indices and scores, users × k, best first. A score of -inf marks an empty place.
Top = tuple[np.ndarray, np.ndarray]


class MatrixLog:
    def __init__(self, task: Task, dtype: type) -> None:
        events = pl.read_parquet(task.inputs / "events.parquet", columns=["user_id", "item_id"])
        self._user_ids, rows = _number(events["user_id"])
        self._item_ids, columns = _number(events["item_id"])
        self.X = sparse.csr_matrix((np.ones(len(events), dtype), (rows, columns)))
        self._task = task

    def write_lists(self, top: Callable[[int, int], Top], block: int) -> None:
        """Save `top(start, stop)` for blocks of at most `block` users, on every core."""

        def frame(bounds: tuple[int, int]) -> pl.DataFrame:
            items, scores = top(*bounds)
            users, k = items.shape
            return pl.DataFrame(
                {
                    "user_id": np.repeat(self._user_ids[slice(*bounds)], k),
                    "item_id": self._item_ids[items.ravel()],
                    "rank": np.tile(np.arange(1, k + 1, dtype=np.int16), users),
                    "score": scores.ravel().astype(np.float32, copy=False),
                }
            )

        def recommend(start: int, stop: int) -> pl.DataFrame:
            blocks = THREADS * -(-(stop - start) // (THREADS * block))
            edges = np.unique(np.linspace(start, stop, blocks + 1, dtype=int)).tolist()
            lists = pl.concat(pool.map(frame, pairwise(edges)), rechunk=True)
            return lists.filter(pl.col("score") > -np.inf)

        with ThreadPoolExecutor(THREADS) as pool:
            self._task.write_lists(recommend, self.X.shape[0])


def _number(ids: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    distinct = ids.unique().sort()
    indices = ids.replace_strict(distinct, np.arange(len(distinct), dtype=np.int32))
    return distinct.to_numpy(), indices.to_numpy()
