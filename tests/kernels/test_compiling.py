import os
import subprocess
import sys
from contextlib import suppress

import pytest

# Two small kernels, in a job that has a bar and outside one.
PROGRAM = """
import logging, numpy as np
from b2p import progress
from b2p.kernels import compiling

logging.basicConfig(format="%(message)s")
logging.getLogger("b2p").setLevel(logging.INFO)
progress.QUIET_SECONDS = 0

def first(x): return x.min()
def second(x): return x.sum()
first.__module__ = second.__module__ = "b2p.kernels"
with progress.waiting("Some job"):
    compiling.kernel(second)(np.ones(3))
compiling.kernel(first)(np.ones(3))
"""


def run(folder, stderr=subprocess.PIPE, from_file=True):
    (path := folder / "program.py").exists() or path.write_text(PROGRAM)
    command = [sys.executable, *([path] if from_file else ["-c", PROGRAM])]
    env = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "TERM": "xterm"}
    return subprocess.Popen(command, stderr=stderr, env=env, text=True)


def test_a_pipe_gets_one_line_and_only_on_the_first_run(tmp_path):
    (line,) = run(tmp_path).communicate()[1].splitlines()
    assert "later runs will skip this" in line
    assert run(tmp_path).communicate()[1] == ""


def test_with_no_cache_nothing_is_promised_of_later_runs(tmp_path):
    (line,) = run(tmp_path, from_file=False).communicate()[1].splitlines()
    assert "set NUMBA_CACHE_DIR" in line


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_shown_each_kernel(tmp_path):
    reader, writer = os.openpty()
    process, shown = run(tmp_path, writer), b""
    os.close(writer)
    with suppress(OSError):  # Linux ends a terminal with an error.
        while part := os.read(reader, 10_000):
            shown += part
    os.close(reader)
    assert process.wait() == 0
    for text in (b"Some job", b"Compiling second", b"Compiling first"):
        assert text in shown
