"""Users' and items' ids, and their positions in the arrays."""

import numbers
import re
from collections.abc import Iterable

import polars as pl

from b2p.errors import InputError

Id = int | str

# What a whole number looks like once pandas has passed it through a float column.
_FLOATED = r"^(0|-?[1-9][0-9]*)\.0+$"
_floated = re.compile(_FLOATED).match


def id_text(value: object) -> str:
    """The text by which ids are compared: 7, 7.0 and " 7" all give "7", but "007" stays."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).strip()
    return match[1] if "." in text and (match := _floated(text)) else text


def clean_ids(ids: pl.Series) -> pl.Series:
    """A column of ids as Int64 if it held whole numbers, else as their `id_text`; blank is null."""
    if ids.dtype.is_nested() or ids.dtype == pl.Boolean:
        raise InputError(f"column {ids.name!r} holds {ids.dtype}, but ids are numbers or text")
    if ids.dtype == pl.Object:
        return ids_from(ids.to_list()).alias(ids.name)
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
        if (ids.abs() > 2 ** (24 if ids.dtype == pl.Float32 else 53)).any():
            raise InputError(
                f"column {ids.name!r} holds ids as floats too large to be exact; "
                "pass them as integers or text"
            )
    if ids.dtype.is_numeric():
        whole = ids.cast(pl.Int64, strict=False)
        if whole.null_count() == ids.null_count() and (whole == ids).all():
            return whole
    text = ids.cast(pl.String).str.strip_chars()
    if text.str.ends_with(".0").any() or text.str.ends_with(".00").any():
        text = text.str.replace(_FLOATED, "${1}")
    return text.replace("", None) if (text == "").any() else text


def ids_from(values: Iterable[object]) -> pl.Series:
    """`clean_ids` for Python values, which may be of mixed types."""
    listed = [None if value != value else value for value in values]
    text = pl.Series([None if value is None else id_text(value) or None for value in listed])
    if all(value is None or isinstance(value, numbers.Real) for value in listed):
        whole = text.cast(pl.Int64, strict=False)
        if whole.null_count() == text.null_count():
            return whole
    return text.cast(pl.String)
