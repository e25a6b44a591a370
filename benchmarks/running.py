"""What the timing scripts share: their options, and how they keep results."""

import argparse
import json
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from environments import describe_machine
from formats import duration
from timing import Pythons


def parser_for(
    description: str, jobs: Collection[str], time_box: float, limit: float
) -> argparse.ArgumentParser:
    def job(name: str) -> str:
        if name not in jobs:
            raise argparse.ArgumentTypeError(f"unknown job {name!r}; choose from {', '.join(jobs)}")
        return name

    def folder(name: str) -> Path:
        return Path(name).resolve()

    here = Path(__file__).resolve().parent
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("jobs", nargs="*", type=job, metavar="JOB", help=f"any of {', '.join(jobs)} (default: all)")
    add("--only", nargs="+", default=[""], metavar="TEXT", help="contenders with this in the name")
    add("--envs", type=folder, default=here / ".envs", metavar="DIR", help="peers' environments")
    add("--work", type=folder, default=here / ".work", metavar="DIR", help="inputs and results")
    add("--time-box", type=float, default=time_box, metavar="SECONDS", help="for a peer's sample")
    add("--limit", type=float, default=limit, metavar="SECONDS", help="for any one process")
    return parser


def publish(
    results: Iterable[dict], pythons: Pythons, path: Path, markdown: Callable[[dict], str]
) -> int:
    """Keep `path`.json and `path`.md up to date, print the tables, and return the exit status."""
    run = {"machine": describe_machine(), "environments": pythons.found, "results": []}
    for result in results:
        outcome = result.get("error") or duration(result.get("job_seconds") or result["seconds"])
        print("{job}, {shape}, {contender}: ".format(**result) + outcome, file=sys.stderr)
        run["results"].append(result)
        path.with_suffix(".json").write_text(json.dumps(run, indent=2))
        path.with_suffix(".md").write_text(markdown(run), encoding="utf-8")
    print(markdown(run))
    return int(any("error" in result for result in run["results"]))
