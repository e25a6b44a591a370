"""What an experiment costs the server: lists a second with and without one, by wrk, in turns.

python -m benchmarks.experiments.cost [LOG] [--cases ...]
"""

import shutil
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.serving import inputs
from benchmarks.serving.clients import Traffic, wrk
from tests.serving import Server

TWO = "[variants.control]\n[variants.b]\n"
CASES = {
    "none": None,
    "same": TWO,  # assignment and recording alone
    "models": TWO + "model = 'copy.b2p'",  # A copy costs as much to ask, but splits each batch.
    "rules": TWO + "rules = { deny = [1] }",
    "bandit": TWO + "model = 'copy.b2p'\n[bandit]\nby_stratum = true",
}


def server_for(case, fitted, folder):
    options = ["--refit", "never"]
    if text := CASES[case]:
        (folder / "test.toml").write_text(text)
        options += ["--experiment", folder / "test.toml"]
        if "copy" in text:
            shutil.copy(fitted, folder / "copy.b2p")
    return Server(shutil.copy(fitted, folder), *options)


def main():
    parser = inputs.parser(__doc__)
    parser.add_argument("--cases", nargs="+", default=list(CASES)[1:])
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--connections", type=int, default=32)
    given = parser.parse_args()
    work = given.work.absolute()
    for log in given.logs:
        events, fitted = inputs.prepared(log, work)
        traffic, turns, servers = Traffic(events), {}, {}
        with ExitStack() as stack:
            for case in ("none", *given.cases):
                folder = Path(stack.enter_context(TemporaryDirectory(dir=work)))
                servers[case] = stack.enter_context(server_for(case, fitted, folder))
            for _ in range(given.turns):
                for case, server in servers.items():
                    url = f"{server.url}/v1/recommendations"
                    used, lists = (
                        sum(server.process.cpu_times()[:2]),
                        server.status["counts"]["lists"],
                    )
                    found = wrk(url, traffic, work, given.connections, given.seconds)
                    assert not found["errors"]
                    lists = server.status["counts"]["lists"] - lists
                    found["cpu"] = 1e6 * (sum(server.process.cpu_times()[:2]) - used) / lists
                    turns.setdefault(case, []).append(found)
        for case, found in turns.items():
            rate, p99, cpu = (median(one[key] for one in found) for key in ("rate", "p99", "cpu"))
            cost = 1 - rate / median(one["rate"] for one in turns["none"])
            print(
                f"{case}: {rate:,.0f} a second ({cost:.1%} less), "
                f"p99 {p99:.1f} ms, {cpu:.0f} µs of CPU each"
            )


if __name__ == "__main__":
    main()
