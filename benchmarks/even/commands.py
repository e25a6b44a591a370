"""The cases of the command line. Most run in this process, so that start-up hides nothing."""

import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

from b2p import InputError, cli
from benchmarks.even.cases import FILES, PLAIN, case
from benchmarks.even.endpoints import surveyed
from tests.serving import Server

_LOGS = (*FILES, "heavy-user", "decade")
_FEW = "--trials", 1, "--windows", 1, "--validation-windows", 1


def _run(*words) -> None:
    err = StringIO()
    with Path(os.devnull).open("w") as out, redirect_stdout(out), redirect_stderr(err):
        status = cli.run([str(word) for word in words])
    if status:
        raise (InputError if status == 2 else RuntimeError)(err.getvalue().splitlines()[-1])


def _command(name, shapes, arguments, **more):
    @case(f"b2p {name}", shapes, **more)
    def _(log):
        return partial(_run, *name.partition(" [")[0].split(), *arguments(log))


def _process(name, arguments, environment=lambda log: {}, **more):
    @case(f"b2p {name}", once=True, **more)
    def _(log):
        command = [sys.executable, "-m", "b2p", *map(str, arguments(log))]
        env = os.environ | environment(log)
        return partial(subprocess.run, command, env=env, capture_output=True, check=True)


def _log(log):
    options = (f"--{key.replace('_', '-')}={value}" for key, value in log.options.items())
    return log.file("events"), "--items", log.file("items"), *options


def _report(log):
    return "--report", log.path("html")


_command("inspect [a log]", _LOGS, _log)
_command("inspect [a model]", PLAIN, lambda log: [log.saved()])
_command("fit [b2p]", _LOGS, lambda log: [*_log(log), "--model", "b2p", "-o", log.path("b2p")])
_command("update", _LOGS, lambda log: [log.saved(), log.file("news"), "-o", log.path("b2p")])
_command("recommend [everyone]", _LOGS, lambda log: [log.saved(), "-o", log.path()])
_command(
    "recommend [some, with reasons]",
    (*_LOGS, "genres", "k-1000"),
    lambda log: [log.saved(), "--users", log.file("users"), "-k", log.k, "--reasons"],
)
_command("similar", (*FILES, "k-1000"), lambda log: [log.saved(), log.item, "-k", log.k])
_command("predict", _LOGS, lambda log: [log.saved(), log.file("events"), "-o", log.path()])
_command("forget", _LOGS, lambda log: [log.spare(), "--users", log.file("users")])
_command("evaluate [one window]", PLAIN, lambda log: [*_log(log), "--windows", 1, *_report(log)])
_command(
    "replay [popularity]",
    ("plain", "decade"),
    lambda log: [*_log(log), "--model", "popularity", *_report(log)],
)
_command("tune [b2p]", PLAIN, lambda log: [*_log(log), "--model", "b2p", *_FEW])
_command(
    "study",
    PLAIN,
    lambda log: [*_log(log), "--skip", "mult-vae", "--kappa", 0.1, *_FEW, *_report(log)],
)
_command("models", PLAIN, lambda log: [], linear=False)
_command(
    "simulate",
    ("plain", "csv"),
    lambda log: [
        *("-o", log.path("d"), "--format", log.shape.suffix),
        *("--events", log.size, "--users", log.size // 5),
    ],
)
_command(
    "experiment plan",
    FILES,
    lambda log: [log.file("events"), "--effect", "5%", "--metric", "events", *_report(log)],
)
_command(
    "experiment analyze",
    FILES,
    lambda log: [log.file("outcomes"), "--metric", "clicked", *_report(log)],
)
_command("experiment off-policy", FILES, lambda log: [log.file("choices"), *_report(log)])
_command("survey template", PLAIN, lambda log: [], linear=False)
_command("survey invite", PLAIN, lambda log: [log.server.model, "--users", log.file("users")])
_command("survey export", PLAIN, lambda log: [surveyed(log).model, "-o", log.path()])
_command("survey analyze", ("plain", "csv"), lambda log: [log.file("answers"), *_report(log)])

_process("--help [a new process]", lambda log: ["--help"], sizes=["usual"])
_process("recommend [a new process]", lambda log: ["recommend", log.saved(), "--user", log.user])
_process("demo [a new process]", lambda log: ["demo", *_report(log)], sizes=["usual"])
_process(
    "demo [with nothing compiled]",
    lambda log: ["demo", *_report(log)],
    lambda log: {"NUMBA_CACHE_DIR": str(log.path("cache")), "MPLCONFIGDIR": str(log.path("mpl"))},
    sizes=["usual"],
)


@case("b2p serve [until it answers]", once=True)
def _(log):
    model = log.spare()

    def serve():
        with Server(model) as server:
            server.listed()
            server.stop()

    return serve
