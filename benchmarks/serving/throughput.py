"""Lists a second against a peer behind FastAPI, lists while events arrive, and batched ingestion.

Servers and load share the machine. Run it on an idle one, and compare figures within one run.
"""

import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import uvloop

from benchmarks.serving import inputs
from benchmarks.serving.clients import Traffic, send, wrk
from tests import postgres
from tests.serving import Server

EVENT_RATE, BATCH, INGESTED = 1000, 1000, 200_000
_PEER_NEEDS = ["implicit==0.7.3", "fastapi", "uvicorn[standard]", "orjson", "polars"]


@contextmanager
def peer(events: Path, work: Path, workers: int) -> Iterator[str]:
    python = work / "peer" / "bin" / "python"
    if not python.with_name("uvicorn").exists():
        subprocess.run([sys.executable, "-m", "venv", work / "peer"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEER_NEEDS], check=True)
    processes, port = [], 0
    try:
        # A socket each, as b2p's workers have: on a shared one, one worker may take all the load.
        for _ in range(workers):
            with socket.create_server(("127.0.0.1", port), reuse_port=True) as listener:
                port, fd = listener.getsockname()[1], listener.fileno()
                command = [
                    python,
                    "-P",
                    "-Wignore",
                    Path(__file__).with_name("peer.py"),
                    events,
                    str(fd),
                ]
                env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as implicit asks
                processes.append(subprocess.Popen(command, env=env, pass_fds=[fd]))
        url = f"http://127.0.0.1:{port}"
        with httpx.Client(timeout=600, trust_env=False, headers={"connection": "close"}) as http:
            for _ in range(20):  # which meets every worker, and waits until it has fitted
                http.get(f"{url}/plain?user_id=1").raise_for_status()
        yield url
    finally:
        for process in processes:
            process.terminate()
            process.wait()


@contextmanager
def served(fitted: Path, work: Path, workers: int, db: str | None = None) -> Iterator[Server]:
    with (
        TemporaryDirectory(dir=work) as folder,
        Server(
            shutil.copy(fitted, folder), "--workers", workers, "--refit", "never", db=db
        ) as server,
    ):
        yield server


def show(log: str, what: str, workers: int, found: dict, unit: int = 1) -> None:
    figures = f"{found['rate'] * unit:,.0f} | {found['p50']:.1f} | {found['p99']:.1f}"
    print(f"| {log} | {what} | {workers} | {figures} | {found['errors']} |", flush=True)


def measure(source: str, workers: int, options, cluster: postgres.Cluster) -> None:
    work, seconds = options.work.absolute(), options.seconds
    events, fitted = inputs.prepared(source, work)
    traffic, log = Traffic(events), Path(source).name

    def lists(url: str) -> dict:
        return wrk(url, traffic, work, options.connections, seconds)

    if not options.no_peer:
        with peer(events, work, workers) as url:
            for way in ("plain", "tuned"):
                show(log, f"implicit, {way}", workers, lists(f"{url}/{way}"))
        knn = inputs.prepared(source, work, "item-knn")[1]
        with served(knn, work, workers) as server:
            show(log, "b2p item-knn", workers, lists(f"{server.url}/v1/recommendations"))
    for name in options.databases:
        with (
            postgres.database(cluster.url) as url,
            served(fitted, work, workers, url if name == "postgres" else None) as server,
            ThreadPoolExecutor(1) as pool,
        ):
            address = f"{server.url}/v1/recommendations"
            if name == options.databases[0]:
                show(log, "b2p auto", workers, lists(address))
            uvloop.run(send(server.port, traffic.events(1), 50, 1, EVENT_RATE))  # to warm up
            writing = send(server.port, traffic.events(1), 100, seconds, EVENT_RATE)
            written = pool.submit(uvloop.run, writing)
            show(log, f"b2p auto while events arrive, {name}", workers, lists(address))
            show(log, "those events, one a request", workers, written.result())
            batches = iter([*islice(traffic.events(BATCH), INGESTED // BATCH)])
            ingested = uvloop.run(send(server.port, batches, 4, 600))
            show(log, f"events in batches of {BATCH:,}, {name}", workers, ingested, BATCH)


def main() -> None:
    parser = inputs.parser(__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1])
    parser.add_argument("--databases", nargs="+", default=["sqlite", "postgres"])
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, {options.connections} connections, {options.seconds} s each.\n")
    print("| Log | What | Workers | A second | Median, ms | p99, ms | Errors |")
    print("|---|---|---:|---:|---:|---:|---:|")
    with postgres.cluster() as cluster:
        for log in options.logs:
            for workers in options.workers:
                measure(log, workers, options, cluster)


if __name__ == "__main__":
    main()
