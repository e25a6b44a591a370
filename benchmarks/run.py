"""Time b2p beside its peers on simulated logs, each in a process and environment of its own.

Prints Markdown tables, and keeps results.md and results.json in the work folder up to date as each
contender finishes. Run it on an idle machine, and compare times only within one run.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from checks import check_lists, check_metrics
from inputs import lists_folder, log_folder
from jobs import JOBS, SHAPES, Contender
from running import parser_for, publish
from tables import markdown
from timing import ContenderError, Pythons, Trial


def parse_options() -> argparse.Namespace:
    parser = parser_for(__doc__, JOBS, time_box=15, limit=420)
    add = parser.add_argument
    add("--shape", nargs="+", choices=SHAPES, default=SHAPES[1:], help="default: all but small")
    add("--repeats", type=int, default=3, metavar="N", help="runs of each quick contender")
    return parser.parse_args()


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.pythons = Pythons(options.envs)
        self._warm: set[Contender] = set()

    def results(self, name: str, shape: str) -> Iterator[dict]:
        job, work = JOBS[name], self.options.work
        make_inputs = lists_folder if job.product == "metrics" else log_folder
        first_result = first_outputs = None
        for number, contender in enumerate(job.contenders):
            wanted = any(text.lower() in contender.name.lower() for text in self.options.only)
            if not wanted or shape not in contender.shapes:
                continue
            inputs = make_inputs(shape, work)
            outputs = work / "outputs" / f"{name}-{shape}-{number}"
            try:
                result = self._time(contender, inputs, outputs, make_inputs("small", work))
                if job.product == "lists":
                    result |= check_lists(result, inputs, outputs, first_outputs)
                elif job.product == "metrics":
                    result |= check_metrics(result, first_result)
                if number == 0:
                    first_result, first_outputs = result, outputs
            except ContenderError as error:
                print(f"See {outputs}", file=sys.stderr)
                result = {"error": str(error)}
            labels = {"contender": contender.name, "baseline": contender.baseline}
            yield {"job": name, "shape": shape, **labels, **result}

    def _time(self, contender: Contender, inputs: Path, outputs: Path, small: Path) -> dict:
        options = self.options
        python = self.pythons.of(contender)
        trial = Trial(contender, python, inputs, outputs, options.time_box, options.limit)
        if contender not in self._warm:  # Fills numba's cache, and everyone's bytecode caches.
            replace(trial, inputs=small, time_box=0).median_run(repeats=1)
            self._warm.add(contender)
        return trial.median_run(options.repeats)


def main() -> int:
    options = parse_options()
    benchmark = Benchmark(options)
    results = (
        result
        for shape in options.shape
        for job in options.jobs or JOBS
        if shape in JOBS[job].shapes
        for result in benchmark.results(job, shape)
    )
    return publish(results, benchmark.pythons, options.work / "results", markdown)


if __name__ == "__main__":
    sys.exit(main())
