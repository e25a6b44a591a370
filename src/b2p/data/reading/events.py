"""An event log: who did something with what, and when."""

import re
from dataclasses import dataclass
from typing import Unpack

import polars as pl

from b2p.data.reading.cells import as_text, parse_numbers, to_numbers
from b2p.data.reading.columns import fill_by_position, find_columns, free_columns, require
from b2p.data.reading.dates import is_date
from b2p.data.reading.items import merge_items
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.rows import Note, Rows
from b2p.data.reading.sources import Source, open_tables
from b2p.data.reading.spellings import name_key
from b2p.data.reading.strays import find_strays
from b2p.data.reading.table import Table
from b2p.data.reading.times import parse_times
from b2p.errors import InputError

_NAMES = {"user": "user_id", "item": "item_id", "time": "timestamp", "rating": "rating"}
_ROLES = (*_NAMES, "quantity", "title", "genres")
# Such as `watched_at` or `OrderDate`, but not `watch_time`, which is a duration.
_TIME_LIKE = re.compile(r"[ _](at|ts|on)$|(?-i:[a-z]At)$|(?<!up)date|timestamp", re.IGNORECASE)
_NOT_OF_THE_EVENT = re.compile(
    r"birth|sign.?up|regist|join|releas|publi|expir|candid", re.IGNORECASE
)


@dataclass(frozen=True)
class Events:
    # user_id and item_id; timestamp (microseconds, UTC) and rating where the source has them.
    frame: pl.DataFrame
    notes: tuple[Note, ...]
    # As from `read_items`, where the log itself carries titles or genres.
    items: pl.DataFrame | None


def read_events(source: Source, **options: Unpack[ReadOptions]) -> Events:
    """The events in the order given. Whatever is left out or blanked is in the notes."""
    tables = open_tables(source, _ROLES, options)
    rows = Rows.stack((table, _columns(table, options)) for table in tables)
    if rows.frame.is_empty():
        raise InputError(f"{rows.name} has a header but no events")
    rows.note(rows.frame["item"].is_null(), "have no item", leave_out=True)
    if "quantity" in rows.frame:
        returns = to_numbers(rows.frame["quantity"]) <= 0
        rows.note(returns, "are returns, with a quantity of 0 or less", leave_out=True)
    if rows.frame.is_empty():
        reasons = " or ".join(note.reason for note in rows.notes)
        raise InputError(f"{rows.name} has no usable events: all rows {reasons}")
    rows.note(rows.frame["user"].is_null(), "have no user")
    if "time" in rows.frame:
        _read_times(rows, options.get("date_order"))
    if "rating" in rows.frame:
        rows.parse("rating", lambda column: parse_numbers(column, "rating").cast(pl.Float32))

    frame = rows.frame.select(
        pl.col(role).alias(name)
        for role, name in _NAMES.items()
        if role in rows.frame and (role == "user" or rows.frame[role].count())
    )
    described = [role for role in ("title", "genres") if role in rows.frame]
    items = merge_items(rows.frame.select("item", *described)) if described else None
    return Events(frame, tuple(rows.notes), items)


def _read_times(rows: Rows, date_order: str | None) -> None:
    if "clock" in rows.frame:
        day, clock = as_text(rows.frame["time"]), as_text(rows.frame["clock"])
        # A workbook's date cell comes with a midnight, and its time cell with a day in 1899.
        clock = clock.str.extract(r"^(?:1899-12-3\d )?(\d\d?:\d\d.*)")
        joined = day.str.replace(r"[ T]00:00:00$", "") + " " + clock
        rows.frame = rows.frame.with_columns(time=joined.fill_null(day))
    times = rows.parse("time", lambda column: parse_times(column, date_order))
    rows.note(times.is_null(), "have no time")
    if (strays := find_strays(times)).any():
        rows.note(strays, "have a date far from the rest, which is ignored")
        rows.frame = rows.frame.with_columns(times.set(strays, None))


def _columns(table: Table, options: ReadOptions) -> dict[str, str]:
    found = find_columns(table, _ROLES, options, strict=_NAMES)
    fill_by_position(table, found, ("user", "item"))
    require(table, found, "user", "item")
    if name_key(found.get("title", "")) == "name" and not options.get("title_col"):
        del found["title"]  # In a log it may as well be the user's name, or the event's.

    for column, values in free_columns(table, found).items():
        if all(is_date(value) or re.fullmatch(r"\d{8,}(\.\d+)?", value) for value in values[:3]):
            found.setdefault("time", column)
        elif all(re.fullmatch(r"-?\d{1,7}([.,]\d+)?", value) for value in values[:3]):
            found.setdefault("rating", column)

    free = [column for column in table.columns if column not in found.values()]
    if "time" not in found:
        likely = [c for c in free if _TIME_LIKE.search(c) and not _NOT_OF_THE_EVENT.search(c)]
        if len(likely) > 1:
            names = " or ".join(map(repr, likely))
            raise InputError(f"{table.name}: the time could be {names}; choose with --time-col")
        if likely:
            found["time"] = likely[0]
    day = name_key(found.get("time", ""))
    if day.endswith("date"):
        found |= {"clock": c for c in free if name_key(c) == day.removesuffix("date") + "time"}
    elif day.endswith("time") and not options.get("time_col"):
        for column in free:
            if name_key(column) == day.removesuffix("time") + "date" and day != "datetime":
                found |= {"time": column, "clock": found["time"]}
    return found
