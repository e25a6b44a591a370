"""Real `b2p serve` processes, for tests and benchmarks."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx
import psutil


def eventually(condition, seconds=120):
    """The condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


class Server:
    """`with Server(model) as server:` serves on a free port of loopback until the block ends."""

    def __init__(self, model, *options, db=None, env=()):
        self.model = Path(model)
        self._command = [sys.executable, "-m", "b2p", "serve", model, *map(str, options)]
        self._command += ["--db", db] if db else []
        own = re.compile(r"B2P_(DB|\w+_KEYS)").fullmatch
        self._env = {name: v for name, v in os.environ.items() if not own(name)} | dict(env)
        self._log = NamedTemporaryFile(prefix="b2p-log-")  # noqa: SIM115
        self.process, self.port = None, 0

    def start(self):
        """A second start takes the same port."""
        before = len(self.log)
        command = [*self._command, "--port", str(self.port)]
        self.process = psutil.Popen(
            command, env=self._env, stdin=subprocess.DEVNULL, stderr=self._log
        )

        def announced():
            assert self.process.poll() is None, self.log
            return re.search(r"Serving .* at (http://\S+:(\d+))\n", self.log[before:])

        found = eventually(announced, 600)  # The very first start compiles the kernels.
        self.url, self.port = found[1], int(found[2])
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)
        return self

    def kill(self):
        """kill -9, of every process at once."""
        self.http.close()
        processes = [self.process, *self.process.children(recursive=True)]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def stop(self):
        self.http.close()
        self.process.terminate()
        return self.process.wait(120)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.process.kill()
            raise

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill()
        self._log.close()

    def call(self, method, path, body=None, **query):
        """The JSON of an answer that must be a success."""
        response = self.http.request(method, path, json=body, params=query)
        assert response.is_success, (response.status_code, response.text, self.log)
        return response.json()

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, *events):
        return self.call("POST", "/v1/events", list(events))

    def listed(self, **query):
        return [entry["item_id"] for entry in self.get("/v1/recommendations", **query)["items"]]

    def history(self, user, **query):
        return [entry["item_id"] for entry in self.get(f"/v1/users/{user}", **query)["history"]]

    @property
    def status(self):
        return self.get("/v1/status")
