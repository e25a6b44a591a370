"""The results as Markdown: the worst gaps for whoever ran them, and an overview for the docs."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.even.gaps import Gap, gaps
from benchmarks.even.shapes import SHAPES
from benchmarks.formats import duration, grid

_MARKED = re.compile(r"(?<=<!-- even -->\n).*?(?=<!-- /even -->)", re.DOTALL)
_COLUMNS = "Size", "Against", "Cost", "There", "Gap"
_PROCESSES = "[a new process]", "[with nothing compiled]", "[until it answers]"


def worst_first(results: Sequence[dict], clock: str, top: int) -> str:
    failures = (
        f"{r['case']}, {r['shape']}, {r['size']}: {r['error']}" for r in results if "error" in r
    )
    lines = [["Case", "Shape", *_COLUMNS]]
    for gap in gaps(results, clock)[:top]:
        lines.append([f"`{gap.result['case']}`", f"`{gap.result['shape']}`", *_cells(gap)])
    return "\n\n".join([*failures, grid(lines, labels=4), _tally(results)])


def overview(results: Sequence[dict], clock: str) -> str:
    found = gaps(results, clock)
    shapes = [["Shape", "Log", "Median gap", "Worst case", *_COLUMNS]]
    for name, shape in SHAPES.items():
        if own := [gap for gap in found if gap.result["shape"] == name]:
            middle, worst = median(gap.ratio for gap in own), own[0]
            about = f"`{name}`", shape.about, f"{middle:.1f}"
            shapes.append([*about, f"`{worst.result['case']}`", *_cells(worst)])
    starts = [["At the usual size", "Time", "Memory"]] + [
        [f"`{r['case']}`", duration(r[clock]), _gb(r["added_bytes"])]
        for r in results
        if r["case"].endswith(_PROCESSES) and r["size"] == "usual" and clock in r
    ]
    kind = "the clock's" if clock == "seconds" else "CPU times"
    threads = results[-1]["threads"]
    setting = f"{_tally(results)} Times are {kind}, with `B2P_THREADS={threads}`."
    return "\n\n".join([setting, grid(shapes, labels=6), grid(starts)])


def rewrite(page: Path, text: str) -> None:
    rewritten, count = _MARKED.subn(lambda _: f"\n{text}\n\n", page.read_text(encoding="utf-8"))
    if not count:
        raise SystemExit(f"{page} has no lines <!-- even --> and <!-- /even --> to write between")
    page.write_text(rewritten, encoding="utf-8")


def _tally(results: Sequence[dict]) -> str:
    cases = len({result["case"] for result in results})
    timed, refused, failed = (sum(k in r for r in results) for k in ("seconds", "refused", "error"))
    return (
        f"{timed:,} timings of {cases} cases took {results[-1]['elapsed'] / 60:.0f} minutes. "
        f"Another {refused} were refused as bad input, and {failed} failed or passed a cap."
    )


def _cells(gap: Gap) -> list[str]:
    ratio, cost, result, base = gap
    against = base["size"] if base["shape"] == result["shape"] else f"`{base['shape']}`"
    show = _gb if cost == "added_bytes" else duration
    return [result["size"], against, show(result[cost]), show(base[cost]), f"{ratio:.1f}"]


def _gb(size: float) -> str:
    return f"{size / 1e9:.2f} GB"
