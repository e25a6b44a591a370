"""python -m benchmarks.even"""

import argparse
import json
import sys
import time
from pathlib import Path

from b2p import progress
from b2p.kernels.threads import thread_count
from benchmarks import even
from benchmarks.even import report
from benchmarks.even.cases import CASES
from benchmarks.even.measuring import Cell, measured
from benchmarks.even.shapes import SHAPES, SIZES


def options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.even", description=even.__doc__)
    add, work = parser.add_argument, Path(__file__).parents[1] / ".work"
    add("cases", nargs="*", default=[""], metavar="TEXT", help="cases with this in the name")
    add("--skip", nargs="+", default=[], metavar="TEXT", help="but not those with this")
    add("--shape", nargs="+", choices=SHAPES, default=list(SHAPES))
    add("--size", nargs="+", choices=SIZES, default=list(SIZES))
    add("--seconds", type=float, default=90, help="the cap on a case's time, and on its inputs'")
    add("--gb", type=float, default=10, help="the cap on its memory")
    add("--cpu", action="store_true", help="judge by CPU time, as on a busy machine")
    add("--top", type=int, default=30, metavar="N", help="how many gaps to print")
    add("--results", type=Path, default=work / "even.jsonl", metavar="FILE", help="a line a timing")
    add("--again", action="store_true", help="report on that file, and run nothing")
    add("--page", type=Path, metavar="FILE.md", help="whose marked tables to rewrite")
    asked = parser.parse_args(arguments)
    if not cells_of(asked):
        parser.error("no case has that name, shape and size")
    return asked


def cells_of(asked: argparse.Namespace) -> list[Cell]:
    return [
        Cell(name, shape, size)
        for shape in asked.shape
        for size in asked.size
        for name, case in CASES.items()
        if shape in case.shapes and size in case.sizes
        if any(text in name for text in asked.cases) and not any(t in name for t in asked.skip)
    ]


def main(arguments: list[str] | None = None) -> int:
    asked = options(arguments)
    if not asked.again:
        cells, started = cells_of(asked), time.monotonic()
        asked.results.parent.mkdir(parents=True, exist_ok=True)
        with asked.results.open("w", buffering=1) as file:
            outcomes = measured(cells, asked.seconds, asked.gb * 1e9)
            for result in progress.track(outcomes, "Timing", len(cells)):
                setting = {"elapsed": time.monotonic() - started, "threads": thread_count()}
                print(json.dumps(result | setting), file=file)
    results = [json.loads(line) for line in asked.results.read_text().splitlines()]
    clock = "cpu_seconds" if asked.cpu else "seconds"
    print(report.worst_first(results, clock, asked.top))
    if asked.page:
        report.rewrite(asked.page, report.overview(results, clock))
    return int(any("error" in result for result in results))


if __name__ == "__main__":
    sys.exit(main())
