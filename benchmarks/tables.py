"""Results as Markdown."""

from collections.abc import Callable
from itertools import groupby

from formats import duration, grid
from jobs import JOBS

_NOTES = """\
Times run from a process's start to its exit, except for requests, which are medians within one
warm process. Memory is the peak resident size of the largest process. Ratios above 1 favour b2p.

\\* Timed on a sample of users, and that part scaled up. The memory is the sample's."""


# A column is shown if any row of its table has the key.
_COLUMNS: dict[str, tuple[str, Callable]] = {
    "p99_seconds": ("99th percentile", duration),
    "fit_seconds": ("Fit", duration),
    "metrics_seconds": ("Metrics alone", duration),
    "peak_bytes": ("Memory", lambda size: f"{size / 1e9:.2f} GB"),
    "filled": ("Places filled", "{:.1%}".format),
    "overlap": ("Overlap with first row", "{:.1%}".format),
    "compared": ("Metrics compared", str),
    "difference": ("Largest difference", "{:.0e}".format),
}


def setting_of(run: dict) -> str:
    """The machine, and what each environment holds."""
    machine = run["machine"]
    lines = (
        f"- {name} {found['versions'][name]}: NumPy {found['versions']['numpy']}, "
        f"SciPy {found['versions']['scipy']}, {', '.join(found['blas'])}"
        for name, found in run["environments"].items()
    )
    size = f"{machine['cores']} cores, {machine['memory_bytes'] / 1e9:.0f} GB"
    return "\n".join([f"{machine['cpu']}, {size}.", "", *lines])


def markdown(run: dict) -> str:
    parts = [setting_of(run), "All logs are simulated."]
    for (job, shape), rows in groupby(run["results"], lambda row: (row["job"], row["shape"])):
        parts += [f"### {JOBS[job].title}: `{shape}` shape", _table(list(rows))]
    return "\n\n".join([*parts, _NOTES]) + "\n"


def _table(rows: list[dict]) -> str:
    baselines = [row for row in rows if row["baseline"] and "seconds" in row]
    columns = {key: column for key, column in _COLUMNS.items() if any(key in row for row in rows)}
    header = [
        "Contender",
        "Time",
        *(f"÷ {row['contender']}" for row in baselines),
        *(title for title, _ in columns.values()),
    ]
    lines = [header]
    for row in rows:
        if "error" in row:
            cells = [row["error"].replace("|", "/"), *[""] * (len(header) - 2)]
        else:
            star = "\\*" if "sampled_users" in row else ""
            cells = [
                duration(row["seconds"]) + star,
                *(f"{row['seconds'] / baseline['seconds']:,.1f}" for baseline in baselines),
                *(show(row[key]) if key in row else "" for key, (_, show) in columns.items()),
            ]
        lines.append([row["contender"], *cells])
    return grid(lines)
