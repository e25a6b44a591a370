"""All that the tests do otherwise than a page says. Everything else runs as it is printed."""

import argparse
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
import venv
from contextlib import chdir, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.docs.pages import ROOT

# Names in braces are the reader's own: see `Reader.resolved`.
REPLACED = {
    # Other machines become this one.
    r"postgresql://\S+": "{postgres}",
    r"spark://\S+|local\[\*\]": "local[1]",
    r"s3a://bucket": "file://{folder}/bucket",
    r"(?<![\w.])/data/": "{folder}/",
    r"--host 0\.0\.0\.0": "--host 127.0.0.1",
    # Searches end after their first trial.
    r"(?<=budget[ =])(\"?)\d+m": r"\g<1>0.001s",
    r"--trials \d+": "--trials 1",
    # So that the events just sent are old enough to prune.
    r"received < \d+": "received < 9000000000000000",
}
# Spark takes seconds for each job, and `auto` has many. `tests/spark` fits it there.
ON_SPARK = {
    "b2p fit ": "b2p fit --model trending ",
    "b2p evaluate ": "b2p evaluate --model trending --windows 1 ",
    "b2p.spark.fit(events, items": 'b2p.spark.fit(events, "trending", items',
    '["auto", "ease"]': '["trending"], windows=1',
}
# An address that is only written into something, or is nginx's name for the server.
UNCONTACTED = ("https://recs.example.com", "http://b2p;")


def program(name):
    """Its path, or a skip. Debian keeps nginx off an ordinary user's PATH."""
    return (
        shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"needs {name}")
    )


def pip(arguments):
    """Nothing is downloaded, but the extras must exist. `.ci/run` really installs them."""
    command, *_, wanted = arguments
    assert command == "install"
    assert set(arguments[1:-1]) <= {"-q", "-e"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = re.fullmatch(r"\.(?:\[(.+)\])?", wanted)[1]
    for extra in extras.split(",") if extras else ():
        assert extra in project["optional-dependencies"], f"{extra}: no such extra"
    return 0


def whole_suite(arguments):
    """The README's test command is the one that CI runs. Here pytest only takes its options."""
    assert "grep -m 1 'bin/pytest' README.md" in (ROOT / ".ci/run").read_text(encoding="utf-8")
    command = [sys.executable, "-m", "pytest", *arguments, "--markers"]
    return subprocess.run(command, stdout=sys.stdout, stderr=sys.stderr).returncode


def python(arguments):
    """A virtual environment is made without pip, and a benchmark stops once it has its options."""
    if arguments[:2] == ["-m", "venv"]:
        venv.create(*arguments[2:], symlinks=True)
        return 0
    as_module = arguments[0] == "-m"
    name, *options = arguments[as_module:]
    path = ROOT / (name.replace(".", "/") if as_module else name)
    script = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
    assert script.is_relative_to(ROOT / "benchmarks")
    assert "parse_args(" in script.read_text(encoding="utf-8"), "it would run in full"
    with (
        patch.object(argparse.ArgumentParser, "parse_args", _parse_and_stop),
        patch.object(sys, "argv", [str(script), *options]),
        patch.object(sys, "path", [str(ROOT if as_module else script.parent), *sys.path]),
        chdir(ROOT),
        suppress(_Parsed),
    ):
        before = {*sys.modules}
        try:
            (runpy.run_module if as_module else runpy.run_path)(name, run_name="__main__")
        finally:
            _forget_benchmarks(sys.modules.keys() - before)
        pytest.fail(f"{name} parsed no arguments")
    return 0


class _Parsed(Exception):
    pass


def _parse_and_stop(parser, arguments=None):
    assert not parser.parse_known_args(arguments)[1], "unknown arguments"
    raise _Parsed


def _forget_benchmarks(imported):
    """Scripts import their neighbours by bare names, such as `inputs`."""
    for name in imported:
        file = vars(sys.modules[name]).get("__file__") or ""
        if Path(file).is_relative_to(ROOT / "benchmarks"):
            del sys.modules[name]
