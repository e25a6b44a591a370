"""Tables that come with types: Polars, pandas and Arrow frames, and Parquet and Arrow files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import polars as pl

from b2p.data.reading.table import ROW, Table, check_width, refusing
from b2p.data.room import check_room
from b2p.errors import InputError

_NAME = "the frame"
_LEAST_ROW_BYTES = 16


def polars_table(name: str, frame: pl.LazyFrame, fault: str = "cannot be read") -> Table:
    def load(columns: Sequence[str]) -> pl.DataFrame:
        with refusing(f"{name} {fault}", OSError), _any_zone():
            chosen = frame.select(pl.selectors.by_name(columns))
            in_utc = pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC")
            # Numbered once collected, the rows would all be copied into one chunk.
            return chosen.with_columns(in_utc).with_row_index(ROW).collect()

    with refusing(f"{name} {fault}", OSError), _any_zone():
        schema = frame.collect_schema()
    check_width(name, len(schema))
    dated = [column for column, dtype in schema.items() if dtype in (pl.Date, pl.Datetime)]
    return Table(name, schema.names(), load, dated=dated, scan=frame)


def stored_table(name: str, scan: pl.LazyFrame, kind: str) -> Table:
    """A file's table. Billions of like rows fit in a small file, so they are counted first."""
    fault = f"is {kind} file that is cut short or damaged"
    with refusing(f"{name} {fault}", OSError), _any_zone():
        rows = scan.select(pl.len()).collect().item()
    check_room(f"{name}, with {rows:,} rows,", _LEAST_ROW_BYTES * rows, "split it")
    return polars_table(name, scan, fault)


def frame_table(frame: Any) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return polars_table(_NAME, frame.lazy())
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _pandas_table(frame)
    if hasattr(frame, "__arrow_c_stream__"):
        with refusing(f"{_NAME} cannot be read", TypeError, ValueError), _any_zone():
            return polars_table(_NAME, pl.DataFrame(frame).lazy())
    raise InputError(
        f"cannot read a {type(frame).__name__}; give a path or a pandas, Polars or Arrow frame"
    )


@contextmanager
def _any_zone() -> Iterator[None]:
    """Polars refuses a zone such as +05:30, though instants are stored in UTC in any zone."""
    switch = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
    unset = switch not in os.environ
    os.environ.setdefault(switch, "1")
    try:
        yield
    finally:
        if unset:
            os.environ.pop(switch, None)


def _pandas_table(frame: Any) -> Table:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [str(name) for name in frame.columns]

    def load(columns: Sequence[str]) -> pl.DataFrame:
        loaded = {name: _from_pandas(frame.iloc[:, names.index(name)]) for name in columns}
        return pl.DataFrame(loaded).with_row_index(ROW)

    dated = [name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype.kind == "M"]
    return Table(_NAME, list(dict.fromkeys(names)), load, dated=dated)


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind == "M" and column.dt.tz is not None:
        column = column.dt.tz_convert("UTC")
    with suppress(ImportError, TypeError, ValueError, OverflowError):
        # NaN stays NaN, so that a rating which is not a number is caught.
        converted = pl.from_pandas(column.to_frame("a"), nan_to_null=column.dtype.kind != "f")["a"]
        if not isinstance(converted.dtype, pl.BaseExtension):
            return converted
    # Mixed values, a type of pandas' own, or pandas without Arrow. Every parser accepts text.
    values = column.astype(object).where(column.notna(), None)
    return pl.Series([_as_text(value) for value in values], dtype=pl.String)


def _as_text(value: object) -> str | None:
    if isinstance(value, list | tuple | set):
        return "|".join(map(str, value))
    return None if value is None else str(value)
