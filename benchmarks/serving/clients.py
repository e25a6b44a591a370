"""Load: wrk for lists, and a light client of our own for events, which wrk cannot pace."""

import asyncio
import re
import secrets
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path

import msgspec
import numpy as np
import polars as pl

NEW_SHARE = 0.358  # of requests and events, as on iPlayer's last day

_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for user in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", wrk.path .. "?k=20&user_id=" .. user)
  end
end
function request() at = at % #requests + 1; return requests[at] end
function done(summary, latency)
  local e = summary.errors
  io.write(string.format("result %d %d %d %d %d", summary.requests, summary.duration,
    latency:percentile(50), latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""


class Traffic:
    """Users and items drawn from a log's last rows, so in proportion to their activity."""

    def __init__(self, events: Path, size: int = 50_000) -> None:
        log = pl.read_parquet(events).drop_nulls("user_id").sort("timestamp").tail(10 * size)
        rng = np.random.default_rng(0)
        known = log["user_id"].gather(rng.integers(0, len(log), size)).to_list()
        new = rng.random(size) < NEW_SHARE
        self.users = [10**12 + n if new[n] else user for n, user in enumerate(known)]
        self.items = log["item_id"].gather(rng.integers(0, len(log), size + 1)).to_list()

    def lists(self) -> Iterator[bytes]:
        return (request("GET", f"/v1/recommendations?user_id={u}") for u in cycle(self.users))

    def events(self, batch: int) -> Iterator[bytes]:
        """Each has a random event_id, as a UUID would be."""
        users, items = cycle(self.users), cycle(self.items)
        for _ in count():
            events = [
                {"user_id": next(users), "item_id": next(items), "event_id": secrets.token_hex(16)}
                for _ in range(batch)
            ]
            yield request("POST", "/v1/events", msgspec.json.encode(events))


def request(method: str, path: str, body: bytes = b"") -> bytes:
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def wrk(url: str, traffic: Traffic, work: Path, connections: int, seconds: int) -> dict:
    (script := work / "lists.lua").write_text(_SCRIPT)
    (users := work / "users.txt").write_text("\n".join(map(str, traffic.users)))
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, url, "--", users]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    requests, duration, median, p99, errors = map(int, said.rpartition("result")[2].split())
    return {
        "rate": requests / duration * 1e6,
        "p50": median / 1e3,
        "p99": p99 / 1e3,
        "errors": errors,
    }


async def send(
    port: int, requests: Iterator[bytes], connections: int, seconds: float, rate: float = np.inf
) -> dict:
    """Send on a fixed schedule. A request's time counts from when it was due, if it has a rate."""
    start, numbers, statuses, times = time.monotonic(), count(), Counter(), []

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (due := start + next(numbers) / rate) < start + seconds > time.monotonic():
            await asyncio.sleep(due - time.monotonic())
            if (message := next(requests, None)) is None:
                break
            began = due if rate < np.inf else time.monotonic()
            writer.write(message)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            statuses[int(head[9:12])] += 1
            times.append(time.monotonic() - began)
        writer.close()

    await asyncio.gather(*(client() for _ in range(connections)))
    median, p99 = (np.percentile(times, [50, 99]) * 1e3).tolist()
    rate, errors = statuses[200] / (time.monotonic() - start), statuses.total() - statuses[200]
    return {"rate": rate, "p50": median, "p99": p99, "errors": errors}
