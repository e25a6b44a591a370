"""`content` beside scikit-learn's TF-IDF and SciPy's products: from frames to top-20 lists."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from formats import duration, grid
from scipy.sparse import csr_array

import b2p
from b2p.kernels.threads import thread_count

K, _BLOCK_CELLS = 20, 2**22


def with_b2p(events: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    model = b2p.models.Content(stem=False)  # scikit-learn has no stemmer.
    return b2p.fit(b2p.Dataset.from_frame(events, items), model).recommend(k=K)


def with_scikit_learn(events: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    from sklearn.feature_extraction.text import TfidfVectorizer

    items = items.with_columns(pl.col(pl.List(pl.String)).list.join(" "))
    text = pl.concat_str("title", "genres", separator=" ", ignore_nulls=True)
    v = TfidfVectorizer(stop_words="english", dtype=np.float32).fit_transform(
        items.select(text).to_series()
    )
    pairs = events.select("user_id", "item_id").drop_nulls().unique()
    pairs = pairs.join(items.select("item_id").with_row_index("column"), on="item_id")
    users, rows = np.unique(pairs["user_id"], return_inverse=True)
    shape = len(users), items.height
    x = csr_array((np.ones(pairs.height, np.float32), (rows, pairs["column"])), shape)
    vt, size = v.T.tocsr(), max(_BLOCK_CELLS // items.height, 1)

    def top(start: int) -> np.ndarray:
        own = x[start : start + size]
        costs = -(own @ v @ vt).toarray()
        costs[own.nonzero()] = np.inf
        best = np.argpartition(costs, K)[:, :K]
        return np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(), 1)

    with ThreadPoolExecutor(thread_count()) as pool:
        best = np.concatenate([*pool.map(top, range(0, len(users), size))])
    return pl.DataFrame({"user_id": users.repeat(K), "item_id": items["item_id"][best.ravel()]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    help = "with events.parquet and items.parquet; a simulated log is always run"
    parser.add_argument("folders", nargs="*", type=Path, help=help)
    folders = parser.parse_args().folders
    logs = {"Simulated": b2p.simulate(events=100_000, users=20_000, items=10_000)}
    for folder in folders:
        logs[folder.name] = [pl.read_parquet(folder / f"{n}.parquet") for n in ("events", "items")]
    lines = [["Log", "b2p", "scikit-learn", "Items in both lists"]]
    for name, (events, items) in logs.items():
        times, lists = [], []
        for contender in with_b2p, with_scikit_learn:
            contender(events.head(100), items)  # Imports, and kernels read from disk.
            started = time.perf_counter()
            lists.append(contender(events, items))
            times.append(duration(time.perf_counter() - started))
        shared = lists[0].join(lists[1], on=["user_id", "item_id"]).height / lists[0].height
        lines.append([name, *times, f"{shared:.0%}"])
    print(grid(lines))


if __name__ == "__main__":
    main()
