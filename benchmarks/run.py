"""Time b2p beside its peers on simulated logs, each in a process and environment of its own.

Prints Markdown tables, and keeps results.md and results.json in the work folder up to date as each
contender finishes. Run it on an idle machine, and compare times only within one run.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from checks import check_lists, check_metrics
from environments import describe_machine
from inputs import lists_folder, log_folder
from jobs import JOBS, SHAPES, Contender
from tables import duration, markdown
from timing import ContenderError, Pythons, Trial


def parse_options() -> argparse.Namespace:
    here = Path(__file__).parent
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)} (default: all)")
    add("--shape", nargs="+", choices=SHAPES, default=SHAPES[1:], help="default: all but small")
    add("--only", nargs="+", default=[""], metavar="TEXT", help="contenders with this in the name")
    add("--envs", type=Path, default=here / ".envs", metavar="DIR", help="the peers' environments")
    add("--work", type=Path, default=here / ".work", metavar="DIR", help="inputs and results")
    add("--repeats", type=int, default=3, metavar="N", help="runs of each quick contender")
    add("--time-box", type=float, default=15, metavar="SECONDS", help="for a slow peer's sample")
    add("--limit", type=float, default=420, metavar="SECONDS", help="for any one process")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"unknown job {unknown.pop()!r}; choose from {', '.join(JOBS)}")
    options.envs, options.work = options.envs.resolve(), options.work.resolve()
    return options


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
    run = {"machine": describe_machine(), "environments": benchmark.pythons.found, "results": []}
    for shape in options.shape:
        for job in options.jobs or JOBS:
            if shape not in JOBS[job].shapes:
                continue
            for result in benchmark.results(job, shape):
                outcome = result.get("error") or duration(result["seconds"])
                print(f"{job}, {shape}, {result['contender']}: {outcome}", file=sys.stderr)
                run["results"].append(result)
                (options.work / "results.json").write_text(json.dumps(run, indent=2))
                (options.work / "results.md").write_text(markdown(run), encoding="utf-8")
    print(markdown(run))
    return int(any("error" in result for result in run["results"]))


if __name__ == "__main__":
    sys.exit(main())
