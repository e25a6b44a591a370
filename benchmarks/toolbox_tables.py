"""The toolbox's results as Markdown: a table for each log."""

from itertools import groupby

from formats import grid
from tables import setting_of
from toolbox_jobs import LOGS

_HEADER = [
    "Model",
    "Library",
    "Fit, s",
    "÷ b2p",
    "Job, s",
    "÷ b2p",
    "Start, s",
    "Memory, GB",
    "Accuracy",
]
_NOTES = """\
The job is reading, fitting, and writing lists or predictions, timed in a warm process. Start is the
rest of the process: imports, and a first run on a tiny log. Ratios above 1 favour b2p.

\\* Timed on a sample of users, and that part scaled up. The memory is the sample's."""


def markdown(run: dict) -> str:
    parts = [setting_of(run)]
    for log, rows in groupby(run["results"], lambda row: row["shape"]):
        lines = [_HEADER]
        for job, own in groupby(rows, lambda row: row["job"]):
            first, *others = own
            ours = first if first["environment"] == "b2p" and "error" not in first else None
            lines += [
                [f"`{job}`", *_cells(first, None)],
                *(["", *_cells(row, ours)] for row in others),
            ]
        parts += [f"### {LOGS[log]}", grid(lines, labels=2)]
    return "\n\n".join([*parts, _NOTES]) + "\n"


def _cells(row: dict, ours: dict | None) -> list[str]:
    if "error" in row:
        return [row["contender"], row["error"].replace("|", "/"), *[""] * (len(_HEADER) - 3)]
    fit, job = (
        f"{row[key] / ours[key]:,.1f}" if ours and row["environment"] != "b2p" else ""
        for key in ("fit_seconds", "job_seconds")
    )
    accuracy = [f"{name.upper()} {row[name]:.4f}" for name in ("map", "rmse") if name in row]
    return [
        row["contender"],
        _seconds(row["fit_seconds"]),
        fit,
        _seconds(row["job_seconds"]) + "\\*" * ("sampled_users" in row),
        job,
        f"{row['start_seconds']:.1f}",
        f"{row['peak_bytes'] / 1e9:.2f}",
        "".join(accuracy),
    ]


def _seconds(seconds: float) -> str:
    digits = sum(seconds < limit for limit in (0.01, 1, 10, 100))
    return f"{seconds:,.{digits}f}"
