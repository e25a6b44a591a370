"""An event log: who did something with what, and when."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import polars as pl

from b2p.data.reading.cells import as_text
from b2p.data.reading.event_columns import EVENT_ROLES, event_columns
from b2p.data.reading.items import merge_items
from b2p.data.reading.numbers import parse_numbers, to_numbers
from b2p.data.reading.options import ReadOptions, named_column
from b2p.data.reading.rows import Note, Rows
from b2p.data.reading.sources import Source, open_tables
from b2p.data.reading.strays import STRAY, find_strays
from b2p.data.reading.table import Table
from b2p.data.reading.times import join_date_and_clock, parse_times
from b2p.errors import NoEventsError

_NAMES = {"user": "user_id", "item": "item_id", "time": "timestamp", "rating": "rating"}


@dataclass(frozen=True)
class Events:
    # user_id and item_id; timestamp (microseconds, UTC) and rating where the source has them.
    frame: pl.DataFrame
    notes: tuple[Note, ...]
    # As from `read_items`, where the log itself carries titles or genres.
    items: pl.DataFrame | None


def read_events(source: Source, *, strays: bool = True, **options: Unpack[ReadOptions]) -> Events:
    """The events in the order given. Whatever is left out or blanked is in the notes.

    With `strays`, dates far from the source's others are blanked.
    """
    return events_of(open_tables(source, EVENT_ROLES, options), strays, options)


def events_of(tables: Iterable[Table], strays: bool, options: ReadOptions) -> Events:
    rows = Rows.stack((table, event_columns(table, options)) for table in tables)
    if rows.frame.is_empty():
        raise NoEventsError(f"{rows.name} has a header but no events")
    _note_guessed_columns(rows, options)
    rows.note(rows.frame["item"].is_null(), "have no item", leave_out=True)
    if "quantity" in rows.frame:
        rows.note(
            _is_return(rows.frame["quantity"]),
            "are returns, with a quantity of 0 or less",
            leave_out=True,
        )
    if rows.frame.is_empty():
        reasons = " or ".join(note.reason for note in rows.notes)
        raise NoEventsError(f"{rows.name} has no usable events: all rows {reasons}")
    rows.note(rows.frame["user"].is_null(), "have no user")
    _note_damage(rows)
    if "time" in rows.frame:
        _read_times(rows, options.get("date_order"), strays)
    if "rating" in rows.frame:
        _read_ratings(rows)

    frame = rows.frame.select(
        pl.col(role).alias(name)
        for role, name in _NAMES.items()
        if role in rows.frame and (role == "user" or rows.frame[role].count())
    )
    described = [role for role in ("title", "genres") if role in rows.frame]
    items = merge_items(rows.frame.select("item", *described)) if described else None
    return Events(frame, tuple(rows.notes), items)


def _read_ratings(rows: Rows) -> None:
    given = rows.frame["rating"]
    # Counts would not all be in the thousands, so a column of 3.125 and 4.000 has decimals.
    plain = given.dtype == pl.String and given.str.contains(r"^\d\d?\.\d{3}$").all()
    parse = rows.parse if plain else rows.parse_numbers
    parse("rating", lambda column: parse_numbers(column, "rating").cast(pl.Float32))


def _is_return(quantities: pl.Series) -> pl.Series:
    if not quantities.dtype.is_numeric():  # -1,200 has one sign, whatever its comma means.
        quantities = as_text(quantities).str.replace_all("[.,]", "")
    return to_numbers(quantities) <= 0


def _note_guessed_columns(rows: Rows, options: ReadOptions) -> None:
    bare = [at for at, table in enumerate(rows.tables) if table.first_rows]
    if bare and not all(named_column(options, role) for role in rows.columns[bare[0]]):
        columns = sorted(rows.columns[bare[0]].items(), key=lambda pair: int(pair[1]))
        guess = ", ".join(f"{role} {position}" for role, position in columns)
        reason = f"have no header, so their columns are taken as {guess}"
        rows.notes.append(Note(rows.count_from(bare), reason, left_out=False))


def _note_damage(rows: Rows) -> None:
    """What a spreadsheet or a database did to a text file that cannot be undone."""
    if not any(table.unit == "line" for table in rows.tables):
        return
    for role, what in (("user", "user ids"), ("item", "item ids"), ("time", "times")):
        if role not in rows.frame or (text := rows.frame[role]).dtype != pl.String:
            continue
        if text.str.contains("E+", literal=True).any():
            rounded = text.str.contains(r"^\d([.,]\d+)?E\+\d+$")
            rows.note(rounded, f"have {what} that a spreadsheet rounded, like 9.1E+15")
        if role != "time":
            nulls = (text == "NULL") | (text == "\\N") | (text == "#N/A")
            rows.note(nulls, f"have {what} like NULL, which are taken as ids; blank them if not")


def _read_times(rows: Rows, date_order: str | None, blank_strays: bool) -> None:
    if "clock" in rows.frame:
        joined = join_date_and_clock(rows.frame["time"], rows.frame["clock"])
        rows.frame = rows.frame.with_columns(time=joined)
    times = rows.parse("time", lambda column: parse_times(column, date_order))
    rows.note(times.is_null(), "have no time")
    if blank_strays and (strays := find_strays(times)).any():
        rows.note(strays, STRAY)
        rows.frame = rows.frame.with_columns(times.set(strays, None))
