"""Time one contender, from the start of its process to its exit."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from environments import VARIABLES, prepare
from jobs import Contender

_HERE = Path(__file__).resolve().parent
_QUICK_SECONDS = 15


class ContenderError(Exception):
    """A contender crashed, ran out of time, or gave a wrong answer."""


class Pythons:
    """The contenders' interpreters, each set up when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.found: dict[str, dict] = {}  # what each environment holds
        self._folder, self._paths = folder, {}

    def of(self, contender: Contender) -> Path:
        if (name := contender.environment) not in self._paths:
            try:
                self._paths[name], self.found[name] = prepare(name, self._folder)
            except (OSError, subprocess.CalledProcessError) as error:
                raise ContenderError("its environment could not be set up") from error
        return self._paths[name]


@dataclass(frozen=True)
class Trial:
    contender: Contender
    python: Path
    inputs: Path
    outputs: Path
    time_box: float
    limit: float

    def median_run(self, repeats: int) -> dict:
        """The median of `repeats` runs if the contender is quick, and otherwise its one run."""
        shutil.rmtree(self.outputs, ignore_errors=True)
        self.outputs.mkdir(parents=True)
        for command in self.contender.setup:
            self._execute(command)
        runs = [self._run()]
        if runs[0]["wall_seconds"] < _QUICK_SECONDS and "sampled_users" not in runs[0]:
            runs += [self._run() for _ in range(repeats - 1)]
        median = sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]
        return {**median, "all_seconds": [run["seconds"] for run in runs]}

    def _run(self) -> dict:
        steps = [self._execute(command) for command in self.contender.commands]
        path = self.outputs / "report.json"
        report = json.loads(path.read_text()) if path.exists() else {}
        if len(steps) > 1:
            report["fit_seconds"] = steps[0]["seconds"]
        wall = sum(step["seconds"] for step in steps)
        return {
            "seconds": report.pop("request_seconds", wall + report.get("skipped_seconds", 0)),
            "wall_seconds": wall,
            "peak_bytes": max(step["peak_bytes"] for step in steps),
            **report,
        }

    def _arguments(self, command: str) -> list:
        program, *words = command.split()
        if program == "b2p":
            return [self.python.with_name("b2p"), *(w.format(inputs=self.inputs) for w in words)]
        script = _HERE / "contenders" / program
        return [self.python, script, *words, self.inputs, self.outputs, str(self.time_box)]

    def _execute(self, command: str) -> dict:
        log = self.outputs / "log.txt"
        with (
            log.open("w") as stream,
            subprocess.Popen(
                [sys.executable, _HERE / "stopwatch.py", *self._arguments(command)],
                cwd=self.outputs,
                env=VARIABLES,
                stdout=subprocess.PIPE,
                stderr=stream,
                process_group=0,  # So that its workers can be stopped with it.
            ) as process,
        ):
            try:
                printed, _ = process.communicate(timeout=self.limit)
            except subprocess.TimeoutExpired:
                raise ContenderError(f"stopped after {self.limit:g} s") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        step = json.loads(printed) if printed else {"status": process.returncode}
        if step["status"] < 0:
            raise ContenderError(f"killed by {signal.Signals(-step['status']).name}")
        if step["status"]:
            lines = log.read_text(errors="replace").strip().splitlines() or ["no message"]
            raise ContenderError(f"failed: {lines[-1][:120]}")
        return step
