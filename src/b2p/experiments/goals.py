"""A metric as people name it: `clicks/lists`, `errors:lower`, `revenue:2%`."""

import re
from typing import NamedTuple

from b2p.errors import InputError

# What exposures and events give.
CONVERSIONS = ("clicked", "converted")
COUNTS = ("returned", "clicks", "events", "lists")
RATIOS = {"click_through": ("clicks", "lists"), "rating": ("rating_sum", "ratings")}

_MARKS = re.compile(r"(?s)(.*?)(:lower)?(?::(\d+(?:\.\d+)?) ?%)?(:lower)?").fullmatch


class Goal(NamedTuple):
    name: str  # a column, or two with a slash between them
    sign: int = 1  # −1 where lower is better
    margin: float | None = None  # the largest relative loss that a guardrail allows

    @classmethod
    def parse(cls, text: str) -> "Goal":
        marks = _MARKS(text.strip())
        if not marks or not marks[1]:
            raise InputError(f"a metric needs a name, such as clicks or clicks/lists, not {text!r}")
        name, lower, margin, late_lower = marks.groups()
        return cls(name, -1 if lower or late_lower else 1, float(margin) / 100 if margin else None)


def check_metric(name: str) -> None:
    parts = name.split("/")
    if name not in RATIOS and not (len(parts) <= 2 and {*parts} <= {*CONVERSIONS, *COUNTS}):
        known = ", ".join([*CONVERSIONS, *COUNTS, *RATIOS])
        raise InputError(f"no metric {name!r} comes from exposures and events; there are {known}")
