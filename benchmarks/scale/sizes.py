"""Time and memory on large simulated logs: from events to a file of top-20 lists for everyone."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import environments
from formats import duration
from jobs import Contender
from running import parser_for, publish
from timing import ContenderError, Pythons, Trial

environments.VERSIONS["sansa"] = "1.1.0"  # It needs SuiteSparse's headers to install.

SHAPES = {  # users, items, events
    "2m": (200_000, 50_000, 2_000_000),
    "10m": (1_000_000, 500_000, 10_000_000),
    "20m": (2_000_000, 500_000, 20_000_000),
    "100m": (10_000_000, 500_000, 100_000_000),
    "iplayer": (896_311, 2_766, 3_450_175),
}

_FIT = "b2p fit {inputs}/events.parquet --items {inputs}/items.parquet -o model.b2p"
_LIST = "b2p recommend model.b2p -o lists.parquet"
AUTO = Contender("b2p auto", (_FIT, _LIST))
IN_PYTHON = Contender("b2p auto, in Python", ("with_b2p.py auto",))  # as the peers are run
PEERS = (
    Contender("implicit kNN", ("with_implicit.py item-knn",), "implicit"),
    Contender("irspack RP3β", ("with_irspack.py rp3beta",), "irspack"),
    Contender("SANSA", ("../scale/with_sansa.py sansa",), "sansa"),
)
ON_SPARK = tuple(
    Contender(name, (f"../scale/on_spark.py {model}",))
    for name, model in (
        ("Spark: b2p auto", "auto"),
        ("Spark: b2p b2p", "b2p"),
        ("Spark: ALS", "als"),
    )
)
JOBS = {
    "2m": (AUTO,),
    "10m": (AUTO,),
    "20m": (AUTO, IN_PYTHON, Contender("one request", ("../scale/one_request.py auto",)), *PEERS),
    "100m": (AUTO,),
    "iplayer": ON_SPARK,
}


def inputs(shape: str, work: Path) -> Path:
    folder = work / f"scale-{shape}"
    if not (folder / "items.parquet").exists():
        sizes = map("--{}={}".format, ("users", "items", "events"), SHAPES[shape])
        preset = "iplayer" if shape == "iplayer" else "small"
        command = [sys.executable, "-m", "b2p", "simulate", f"--preset={preset}", *sizes]
        subprocess.run([*command, "-o", folder], check=True)
    return folder


def results(options, pythons: Pythons) -> Iterator[dict]:
    for shape in options.jobs or JOBS:
        for contender in JOBS[shape]:
            if not any(text in contender.name for text in options.only):
                continue
            folder = inputs(shape, options.work)
            result = {"job": "lists", "shape": shape, "contender": contender.name}
            try:
                limits = options.time_box, options.limit
                outputs = folder / contender.name.replace(" ", "-").replace(":", "")
                trial = Trial(contender, pythons.of(contender), folder, outputs, *limits)
                yield result | trial.median_run(1)
            except ContenderError as error:
                yield result | {"error": str(error)}


def markdown(run: dict) -> str:
    lines = ["| Users | Items | Events | Contender | Time | To fit | Peak memory |"]
    lines += ["|---:|---:|---:|---|---:|---:|---:|"]
    for result in run["results"]:
        cells = [*(f"{size:,}" for size in SHAPES[result["shape"]]), result["contender"]]
        if "error" in result:
            cells += [result["error"], "", ""]
        else:
            cells += [
                duration(result["seconds"]) + "*" * ("sampled_users" in result),
                duration(result["fit_seconds"]) if "fit_seconds" in result else "",
                "" if "Spark" in result["contender"] else f"{result['peak_bytes'] / 1e9:.1f} GB",
            ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([*lines, "", "\\* Lists were timed on a sample of users and scaled up."])


if __name__ == "__main__":
    options = parser_for(__doc__, JOBS, time_box=10, limit=1800).parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    pythons = Pythons(options.envs)
    sys.exit(publish(results(options, pythons), pythons, options.work / "scale", markdown))
