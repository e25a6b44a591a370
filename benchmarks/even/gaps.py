"""gap = what a case costs / what its job needs

What the job needs is judged from the same case on a tenth of the log, and on the plain shape.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.even.cases import CASES
from benchmarks.even.shapes import SHAPES

# Ratios of costs under these mean little.
_JOB_SECONDS, _REQUEST_SECONDS, _BYTES = 0.02, 0.001, 3e8
_ITEM_SECONDS = 1e-6  # for each item in the history of the user who asks


class Gap(NamedTuple):
    ratio: float
    cost: str  # the key of the results that is compared
    result: dict
    base: dict  # the result that it is compared with


def gaps(results: Sequence[dict], clock: str) -> list[Gap]:
    """The worst of each case on each shape, in time or in memory. The worst of them come first."""
    timed = {(r["case"], r["shape"], r["size"]): r for r in results if clock in r}
    every = (gap for result in timed.values() for gap in _of(result, timed, clock))
    worst: dict[tuple[str, str], Gap] = {}
    for gap in sorted(every, key=lambda gap: -gap.ratio):
        worst.setdefault((gap.result["case"], gap.result["shape"]), gap)
    return list(worst.values())


def _of(result: dict, timed: dict, clock: str) -> Iterator[Gap]:
    name, shape, size = result["case"], result["shape"], result["size"]
    case, own = CASES[name], SHAPES[shape]
    allowances = {(name, own.against, size): own.allowance}
    if size == "large":
        # Where the catalogue grows with the log, so does what each list is chosen from.
        choice = 10 if case.searches or (own.wide and (case.lists or not case.linear)) else 1
        allowances[name, shape, "usual"] = choice * (10 if case.linear else 1)
    least = _JOB_SECONDS if case.linear else _REQUEST_SECONDS
    floors = {clock: least + _ITEM_SECONDS * result["history"], "added_bytes": _BYTES}
    for other, allowance in allowances.items():
        for cost, floor in floors.items() if other in timed else ():
            needed = max(timed[other][cost] * allowance, floor)
            yield Gap(result[cost] / needed, cost, result, timed[other])
