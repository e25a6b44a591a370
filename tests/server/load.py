"""Clients that keep a server busy while a test does something to it."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import httpx

from b2p.store import open_store
from b2p.store.records import Kind


class Load:
    """Writers who send each batch again until it is acknowledged, and one reader."""

    def __init__(self):
        self.acknowledged = Counter()  # by (user, item); every event is another pair
        self.writes, self.reads = Counter(), Counter()  # by status; None if there was no answer
        self.stopping = threading.Event()
        self.abandoned = True  # unless the test gets to its end, when every batch is seen through
        self._lock = threading.Lock()

    def write(self, url, writer, size):
        with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as http:
            for n in count():
                pairs = [(f"writer-{writer}-{n}", f"i{item}") for item in range(size)]
                events = [{"user_id": u, "item_id": i, "event_id": u + i} for u, i in pairs]
                while self._status(self.writes, http.post, "/v1/events", json=events) != 200:
                    if self.stopping.wait(0.02) and self.abandoned:
                        return
                with self._lock:
                    self.acknowledged.update(pairs)
                if self.stopping.is_set():
                    return

    def read(self, url):
        with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as http:
            while not self.stopping.wait(0.01):
                self._status(self.reads, http.get, "/v1/recommendations?user_id=user-1-id")

    def _status(self, tally, send, path, **options):
        try:
            status = send(path, **options).status_code
        except httpx.TransportError:
            status = None
        with self._lock:
            tally[status] += 1
        return status


@contextmanager
def under_load(*urls, writers=2, size=3):
    load = Load()
    with ThreadPoolExecutor((writers + 1) * len(urls)) as pool:
        clients = [pool.submit(load.read, url) for url in urls]
        clients += [pool.submit(load.write, url, n, size) for n, url in enumerate(urls * writers)]
        try:
            yield load
            load.abandoned = False
        finally:
            load.stopping.set()
    for client in clients:
        client.result()


def more(tally, status=200, by=3):
    """A condition: that so many more answers have had this status."""
    goal = tally[status] + by
    return lambda: tally[status] >= goal


def logged(location):
    """The events in a log, by (user, item)."""
    with open_store(location, create=False) as store:
        events = [event for stretch in store.read(0) for event in stretch.of(Kind.EVENT)]
    return Counter((event.user_id, event.item_id) for event in events)
