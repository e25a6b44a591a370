"""Time the classical models beside implicit, irspack, LensKit and Surprise, and score them.

Each runs in a process of its own, with the same hyperparameters and threads, from a file of events
to a file of every user's list, or of the held-out pairs' predictions. Prints Markdown tables, and
keeps toolbox.md and toolbox.json in the work folder up to date. Run it on an idle machine.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from checks import held_out_map, held_out_rmse
from inputs import split_folder
from jobs import Contender
from running import parser_for, publish
from timing import ContenderError, Pythons, Trial
from toolbox_jobs import JOBS, LOGS, PUBLIC
from toolbox_tables import markdown

_RMSE_USERS = 1000  # of the large log: few enough that a slow peer's sample holds them


def parse_options() -> argparse.Namespace:
    parser = parser_for(__doc__, JOBS, time_box=1.5, limit=120)
    parser.add_argument("--log", nargs="+", choices=LOGS, help="default: all that are at hand")
    folders = f"holds LOG/events.parquet for {' and '.join(PUBLIC)}"
    parser.add_argument("--data", type=Path, metavar="DIR", help=folders)
    options = parser.parse_args()
    options.log = options.log or [log for log in LOGS if options.data or log not in PUBLIC]
    for log in set(options.log) & set(PUBLIC):
        if not (options.data and (options.data / log / "events.parquet").is_file()):
            parser.error(f"--data must name a folder that holds {log}/events.parquet")
    return options


class Toolbox:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.pythons = options, Pythons(options.envs)
        self._warm: set[object] = set()

    def results(self, name: str, log: str) -> Iterator[dict]:
        job = JOBS[name]
        for number, contender in enumerate(job.contenders):
            wanted = any(text.lower() in contender.name.lower() for text in self.options.only)
            if not wanted or log not in job.shapes or log not in contender.shapes:
                continue
            outputs = self.options.work / "outputs" / f"{name}-{log}-{number}"
            try:
                result = self._measure(contender, job.product == "lists", log, outputs)
            except ContenderError as error:
                print(f"See {outputs}", file=sys.stderr)
                result = {"error": str(error)}
            labels = {"contender": contender.name, "environment": contender.environment}
            yield {"job": name, "shape": log, **labels, **result}

    def _measure(self, contender: Contender, lists: bool, log: str, outputs: Path) -> dict:
        options, library = self.options, contender.environment
        tiny, inputs = (split_folder(name, options.data, options.work) for name in ("tiny", log))
        # Accuracy needs every user. Only LensKit's lists are too slow for that on a small log.
        whole = log in PUBLIC and not (lists and library == "lenskit")
        time_box = math.inf if whole else options.time_box
        trial = Trial(
            contender, self.pythons.of(contender), inputs, outputs, time_box, options.limit
        )
        # Fills numba's cache for each of b2p's models, and each peer's bytecode cache.
        if (cached := contender if library == "b2p" else library) not in self._warm:
            replace(trial, inputs=tiny).median_run(repeats=1)
            self._warm.add(cached)
        result = trial.median_run(repeats=1)
        result["start_seconds"] = result["wall_seconds"] - result["timed_seconds"]
        if lists:
            return result | held_out_map(result, inputs, outputs)
        return result | held_out_rmse(result, inputs, outputs, math.inf if whole else _RMSE_USERS)


def main() -> int:
    options = parse_options()
    toolbox = Toolbox(options)
    pairs = product(options.log, options.jobs or JOBS)
    results = (result for log, job in pairs for result in toolbox.results(job, log))
    return publish(results, toolbox.pythons, options.work / "toolbox", markdown)


if __name__ == "__main__":
    sys.exit(main())
