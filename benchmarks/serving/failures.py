"""kill -9 under write load, a database restart and a full disk, on each database."""

import random
import shutil
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from b2p.store import beside
from benchmarks.serving import inputs
from tests import postgres
from tests.server.load import Load, logged, more, under_load
from tests.serving import Server, eventually

WRITERS, BATCH = 4, 10


def report(what: str, load: Load, server: Server, location: str) -> None:
    found, wanted = logged(location), load.acknowledged
    users = sorted({user for user, _ in wanted})
    # What was asked of each user is exactly what their list must now lack.
    ask = {"k": BATCH + 1, "rules": {"allow": [f"i{item}" for item in range(BATCH)]}}
    parts = [users[start : start + 1000] for start in range(0, len(users), 1000)]
    unserved = sum(
        len(listing["items"])
        for part in parts
        for listing in server.call(
            "POST", "/v1/recommendations", [ask | {"user_id": u} for u in part]
        )["lists"]
    )
    counts = wanted.total(), (wanted - found).total(), (found - wanted).total(), unserved
    cells = [what, *(f"{count:,}" for count in counts), dict(load.writes), dict(load.reads)]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def kills(server: Server, load: Load, count: int) -> None:
    rng = random.Random(0)
    for _ in range(count):
        eventually(more(load.writes))
        time.sleep(rng.uniform(0, 0.5))
        server.kill()
        server.start()


def restart(cluster: postgres.Cluster, load: Load) -> None:
    cluster.stop()
    eventually(more(load.writes, 503))
    time.sleep(2)
    cluster.start()


def fill(disk: Path, load: Load, cluster: postgres.Cluster | None) -> None:
    with tempfile.TemporaryFile(dir=disk, buffering=0) as filler:
        with suppress(OSError):
            while filler.write(bytes(4096)):
                pass
        eventually(more(load.writes, 503), 600)
        time.sleep(2)
    if cluster and not (cluster.data / "postmaster.pid").exists():
        cluster.start()  # It shuts down if it is its write-ahead log that finds no room.


def main() -> None:
    parser = inputs.parser(__doc__)
    parser.set_defaults(logs=["small"])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument(
        "--small-disk", type=Path, help="a file system of about 200 MB, to be FILLED"
    )
    options = parser.parse_args()
    _, fitted = inputs.prepared(options.logs[0], options.work)
    if options.small_disk and shutil.disk_usage(options.small_disk).total > 2**30:
        parser.error("--small-disk is over 1 GB, so probably not meant to be filled")

    def trial(name: str, what: str, trouble, disk: Path | None = None) -> None:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=disk or options.work))
            model = Path(shutil.copy(fitted, folder))
            cluster = stack.enter_context(postgres.cluster(disk)) if name == "PostgreSQL" else None
            location = cluster.url if cluster else beside(model)
            server = stack.enter_context(Server(model, "--refit", "never", db=location))
            with under_load(server.url, writers=WRITERS, size=BATCH) as load:
                eventually(more(load.writes))
                trouble(server, load, cluster)
                eventually(more(load.writes, by=20))
            report(f"{name}, {what}", load, server, location)

    print("| Trouble | Acknowledged | Lost | Doubled | Not in lists | Writes | Lists |")
    print("|---|---:|---:|---:|---:|---|---|")
    trial("PostgreSQL", "crash and restart", lambda _, load, cluster: restart(cluster, load))
    for name in ("SQLite", "PostgreSQL"):
        if disk := options.small_disk:
            trial(name, "full disk", lambda _, *rest: fill(options.small_disk, *rest), disk)
        trial(name, f"{options.kills} kills", lambda s, load, _: kills(s, load, options.kills))


if __name__ == "__main__":
    main()
