"""Tables that come with types: Polars, pandas and Arrow frames, and Parquet and Arrow files."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from b2p.data.reading.table import ROW, Table, refusing
from b2p.errors import InputError

_NAME = "the frame"


def polars_table(name: str, frame: pl.LazyFrame, fault: str = "cannot be read") -> Table:
    def load(columns: Sequence[str]) -> pl.DataFrame:
        with refusing(f"{name} {fault}", OSError):
            return frame.select(pl.selectors.by_name(columns)).collect().with_row_index(ROW)

    with refusing(f"{name} {fault}", OSError):
        schema = frame.collect_schema()
    dated = [column for column, dtype in schema.items() if dtype in (pl.Date, pl.Datetime)]
    return Table(name, schema.names(), load, dated=dated)


def frame_table(frame: Any) -> Table:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return polars_table(_NAME, frame.lazy())
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _pandas_table(frame)
    if hasattr(frame, "__arrow_c_stream__"):
        with refusing(f"{_NAME} cannot be read", TypeError, ValueError):
            return polars_table(_NAME, pl.DataFrame(_arrow_in_utc(frame)).lazy())
    raise InputError(
        f"cannot read a {type(frame).__name__}; give a path or a pandas, Polars or Arrow frame"
    )


def _arrow_in_utc(frame: Any) -> Any:
    """Arrow stores instants in UTC anyway, and Polars knows no zone such as +05:30."""
    if not type(frame).__module__.startswith("pyarrow"):
        return frame
    pyarrow = sys.modules["pyarrow"]
    fields = [
        field.with_type(pyarrow.timestamp(field.type.unit)) if hasattr(field.type, "tz") else field
        for field in frame.schema
    ]
    return pyarrow.table(frame).cast(pyarrow.schema(fields))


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
        column = column.dt.tz_convert("UTC")  # Polars knows no zone such as +05:30.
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
