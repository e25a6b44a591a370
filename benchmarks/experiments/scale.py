"""The time and memory of `b2p experiment analyze` on ten million simulated exposures.

python benchmarks/experiments/scale.py FOLDER [csv] [parquet] [logs]
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl

EXPOSURES, USERS, ITEMS, K = 10_000_000, 3_000_000, 3000, 20
START, LENGTH = 1_700_000_000, 14 * 86400
NAMES = pl.Series(["control", "b", "c"])
COLUMNS = "--metric clicks/lists --guardrail clicks --covariate earlier --burn-in 1d"
CASES = {
    "csv": f"users.csv {COLUMNS}",
    "parquet": f"users.parquet {COLUMNS}",
    "logs": "lists.parquet --events events.parquet --metric click_through --guardrail events",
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


def main(folder, *cases):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    stopwatch = Path(__file__).resolve().parents[1] / "stopwatch.py"
    for case in cases or CASES:
        arguments = CASES[case].split()
        if not (folder / arguments[0]).exists():
            (write_logs if case == "logs" else write_users)(folder)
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
