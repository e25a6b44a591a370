"""The server's memory by number of workers: at the start, and after lists and events. For Linux.

Total is the proportional set size of all its processes, which counts a shared page once. Own is
what a worker shares with no other.
"""

import shutil
import time
from itertools import islice
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.serving import inputs
from tests.serving import Server


def main() -> None:
    parser = inputs.parser(__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--events", type=int, default=20_000, help="in batches of 1,000")
    options = parser.parse_args()
    events, fitted = inputs.prepared(options.logs[0], options.work)
    pairs = pl.read_parquet(events, columns=["user_id", "item_id"])
    drawn = [column.sample(options.events, seed=seed) for seed, column in enumerate(pairs)]
    print(f"The model file has {fitted.stat().st_size / 1e9:.2f} GB.\n")
    print("| Workers | Total at the start, GB | Own | Total after events | Own |")
    print("|---:|---:|---:|---:|---:|")
    for workers in options.workers:
        with (
            TemporaryDirectory(dir=options.work) as folder,
            Server(shutil.copy(fitted, folder), "--refit", "never", "--workers", workers) as server,
        ):
            start, rows = _held(server), pl.DataFrame(drawn).iter_rows(named=True)
            while batch := [*islice(rows, 1000)]:
                position = server.post(*batch)["position"]
            for user in drawn[0][: 20 * workers]:  # A new connection may reach another worker.
                query = {"user_id": user, "after": position}
                answer = server.http.get(
                    "/v1/recommendations", params=query, headers={"Connection": "close"}
                )
                answer.raise_for_status()
            time.sleep(2)
            cells = (f"{size / 1e9:.2f}" for size in (*start, *_held(server)))
            print(f"| {workers} | {' | '.join(cells)} |", flush=True)


def _held(server: Server) -> tuple[int, int]:
    processes = [server.process, *server.process.children(recursive=True)]
    sizes = [process.memory_full_info() for process in processes]
    return sum(size.pss for size in sizes), max(size.uss for size in sizes)


if __name__ == "__main__":
    main()
