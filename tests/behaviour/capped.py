"""Run commands in one child process, under caps on its memory, its files and each one's time."""

import faulthandler
import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

MEMORY = 3 * 10**9
_SECONDS = 300  # It only ends a command that would hang, and must leave time to compile.


def capped(commands, folder, *, memory=MEMORY, file_size=-1, seconds=_SECONDS):
    """The exit status and standard error of each `b2p` command."""
    pytest.importorskip("resource", reason="needs ulimit")
    # A thread's stack counts as data, so many cores would use up the cap.
    threads = dict.fromkeys(["B2P_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__)],
        input=json.dumps([commands, memory, file_size, seconds], default=str),
        cwd=folder,
        env=os.environ | threads,
        capture_output=True,
        text=True,
    )
    results = [tuple(json.loads(line)) for line in done.stdout.splitlines()]
    return results + [(None, f"it died: {done.stderr}")] * (len(commands) - len(results))


def _run_all(commands, memory, file_size, seconds):
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    from b2p.cli import run

    for command in commands:
        faulthandler.dump_traceback_later(seconds, exit=True)
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()) as err:
            status = run(command)
        print(json.dumps([status, err.getvalue()]), flush=True)


if __name__ == "__main__":
    _run_all(*json.load(sys.stdin))
