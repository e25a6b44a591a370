"""The server's memory, minute by minute, under a steady mix of lists and events.

Events are drawn from a fixed set of pairs. A new pair is data, which rightly takes memory.
"""

import asyncio
import shutil
from itertools import cycle, islice
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.serving import inputs
from benchmarks.serving.clients import Traffic, send
from tests.serving import Server

PAIRS = 5000


def main() -> None:
    parser = inputs.parser(__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--lists", type=int, default=500, help="a second")
    parser.add_argument("--events", type=int, default=100, help="a second")
    options = parser.parse_args()
    events, fitted = inputs.prepared(options.logs[0], options.work)
    traffic, writers = Traffic(events), Traffic(events, PAIRS)
    writers.items = [*islice(cycle(writers.items), PAIRS)]

    async def minute(port: int) -> list[dict]:
        return await asyncio.gather(
            send(port, traffic.lists(), 20, 60, options.lists),
            send(port, writers.events(1), 20, 60, options.events),
        )

    print("| Minute | Resident, MB | Files | Threads | Lists a second | Events a second | Errors |")
    print("|---:|---:|---:|---:|---:|---:|---:|")
    with (
        TemporaryDirectory(dir=options.work) as folder,
        Server(shutil.copy(fitted, folder), "--refit", "never") as server,
    ):
        for number in range(1, options.minutes + 1):
            (lists, written), process = uvloop.run(minute(server.port)), server.process
            held = process.memory_info().rss / 1e6, process.num_fds(), process.num_threads()
            cells = (
                number,
                *held,
                lists["rate"],
                written["rate"],
                lists["errors"] + written["errors"],
            )
            print(f"| {' | '.join(f'{cell:.0f}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    main()
