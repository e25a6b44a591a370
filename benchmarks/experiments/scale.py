"""The time and memory of `b2p experiment analyze` on ten million simulated exposures.

python benchmarks/experiments/scale.py FOLDER [csv] [parquet] [logs] [database]
"""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from b2p.experiments import Experiment
from b2p.experiments.recorded.recording import Recording
from b2p.store import open_store

EXPOSURES, USERS, ITEMS, K = 10_000_000, 3_000_000, 3000, 20
START, LENGTH = 1_700_000_000, 14 * 86400
NAMES = pl.Series(["control", "b", "c"])
COLUMNS = "--metric clicks/lists --guardrail clicks --covariate earlier --burn-in 1d"
CASES = {
    "csv": f"users.csv {COLUMNS}",
    "parquet": f"users.parquet {COLUMNS}",
    "logs": "lists.parquet --events events.parquet --metric click_through --guardrail events",
    "database": "log.sqlite",
}


def write_users(folder):
    """Every exposure is a user of its own, which is the most work for a file of users."""
    random = np.random.default_rng(0)
    rates = random.lognormal(0, 1, EXPOSURES)
    lists = 1 + random.poisson(rates)
    users = {
        "user_id": random.permutation(EXPOSURES),
        "variant": NAMES.gather(random.integers(3, size=EXPOSURES)),
        "timestamp": START + random.integers(LENGTH, size=EXPOSURES),
        "history": random.geometric(0.3, EXPOSURES) - 1,
        "earlier": random.poisson(rates),
        "lists": lists,
        "clicks": random.binomial(lists, 0.1),
    }
    pl.DataFrame(users).write_csv(folder / "users.csv")
    pl.DataFrame(users).write_parquet(folder / "users.parquet")


def logs(slabs=20):
    """Slabs of lists of 20 items, and of events: one after every fifth list, half on its items."""
    random, size = np.random.default_rng(0), EXPOSURES // slabs
    for slab in range(slabs):
        users = random.integers(USERS, size=size)
        times = (
            START + np.sort(random.integers(LENGTH // slabs, size=size)) + slab * LENGTH // slabs
        )
        items = random.integers(ITEMS, size=(size, K), dtype=np.int32)
        shown = {"user_id": users, "variant": NAMES.gather(users % 3), "timestamp": times}
        lists = pl.DataFrame(
            shown | {"history": users % 7, "items": pl.Series(items).arr.to_list()}
        )
        chosen = np.where(random.random(size) < 0.5, items[:, 3], ITEMS)
        events = pl.DataFrame({"user_id": users, "item_id": chosen, "timestamp": times + 30})
        yield lists, events.gather_every(5)


def write_logs(folder):
    lists, events = zip(*logs(), strict=True)
    pl.concat(lists).write_parquet(folder / "lists.parquet")
    pl.concat(events).write_parquet(folder / "events.parquet")


def write_database(folder):
    """A row for each exposure, as a quiet server writes them, which is the most work to read."""
    text = "metric = 'click_through'\nguardrails = ['events']\nstart = 2023-01-01\n"
    text += "".join(f"[variants.{name}]\n" for name in NAMES)
    with open_store(str(folder / "log.sqlite")) as store:
        Recording.begin(store, Experiment.parse(text, folder / "scale.toml"), START * 10**6)
    with closing(sqlite3.connect(folder / "log.sqlite")) as database, database:
        database.execute("UPDATE b2p_experiments SET started = clock")
        characters = position = 0
        for lists, events in logs():
            moment, items = pl.col("timestamp") * 10**6, pl.col("items").cast(pl.List(pl.String))
            listed = "\x1f" + items.list.join("\x1f") + "\x1f\n"
            fields = moment, "user_id", pl.col("user_id") % 3, "history", pl.lit(1 / 3), listed
            lines = lists.select(written=moment, line=pl.concat_str(fields, separator="\t"))
            ends = lines["line"].str.len_chars().cast(pl.Int64).cum_sum() + characters
            rows = zip(ends, lists["user_id"] % 64, *lines, strict=True)
            database.executemany("INSERT INTO b2p_exposures VALUES (?, 1, ?, 0, ?, ?)", rows)
            events = events.with_columns(moment).with_row_index(offset=position + 1)
            database.executemany(
                "INSERT INTO b2p_log (kind, position, user_id, item_id, time, received)"
                " VALUES (1, ?1, ?2, ?3, ?4, ?4)",
                events.iter_rows(),
            )
            characters, position = ends[-1], position + events.height
        database.execute("UPDATE b2p_head SET position = ?", [position])


def main(folder, *cases):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    stopwatch = Path(__file__).resolve().parents[1] / "stopwatch.py"
    for case in cases or CASES:
        arguments = CASES[case].split()
        if not (folder / arguments[0]).exists():
            {"logs": write_logs, "database": write_database}.get(case, write_users)(folder)
        command = [sys.executable, "-m", "b2p", "experiment", "analyze", *arguments, "--json"]
        done = subprocess.run(
            [sys.executable, stopwatch, *command], cwd=folder, capture_output=True
        )
        cost = json.loads(done.stdout)
        if cost["status"]:
            sys.exit(done.stderr.decode())
        print(f"{case}: {cost['seconds']:.1f} s, {cost['peak_bytes'] / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
