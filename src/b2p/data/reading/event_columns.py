"""The columns of an event log, including those that no usual name points to."""

import re

from b2p.data.reading.columns import fill_by_position, find_columns, free_columns, require
from b2p.data.reading.dates import is_date
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.spellings import name_key
from b2p.data.reading.table import Table
from b2p.errors import InputError

EVENT_ROLES = ("user", "item", "time", "rating", "quantity", "title", "genres")

# Such as `watched_at` or `OrderDate`, but not `watch_time`, which is a duration.
_TIME_LIKE = re.compile(
    r"[ _](at|ts)$|ed[ _]on$|(?-i:[a-z](At|Date))$|(^|[ _])date([ _]|$)|timestamp|datetime",
    re.IGNORECASE,
)
_NOT_OF_THE_EVENT = re.compile(
    r"birth|dob|since|sign.?up|regist|join|releas|publi|expir", re.IGNORECASE
)


def event_columns(table: Table, options: ReadOptions) -> dict[str, str]:
    """Each role's column. A `clock` holds the time of day where `time` holds only the date."""
    found = find_columns(table, EVENT_ROLES, options, strict=("user", "item", "time", "rating"))
    fill_by_position(table, found, ("user", "item"))
    require(table, found, "user", "item")
    if name_key(found.get("title", "")) == "name" and not options.get("title_col"):
        del found["title"]  # In a log it may as well be the user's name, or the event's.

    for column, values in free_columns(table, found).items():
        if any(is_date(value) or re.fullmatch(r"\d{8,}(\.\d+)?", value) for value in values):
            found.setdefault("time", column)
        elif re.fullmatch(r"-?\d+([.,]\d+)?", values[0]):
            found.setdefault("rating", column)

    free = [column for column in table.columns if column not in found.values()]
    if "time" not in found:
        possible = [column for column in free if not _NOT_OF_THE_EVENT.search(column)]
        likely = [c for c in possible if c in table.dated or _TIME_LIKE.search(c)]
        if len(likely) > 1:
            names = " or ".join(map(repr, likely))
            raise InputError(f"{table.name}: the time could be {names}; choose with --time-col")
        if not likely:
            return found
        found["time"] = likely[0]
    by_key = {name_key(column): column for column in free}
    key = name_key(found["time"])
    if key.endswith("date") and (clock := by_key.get(key.removesuffix("date") + "time")):
        found["clock"] = clock
    return found
