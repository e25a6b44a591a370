"""Cells as text, and the refusal of one."""

import polars as pl

from b2p.errors import InputError

# How R, databases and spreadsheets write that a value is missing.
MISSING = ["na", "n/a", "#n/a", "#nv", "null", "none", "\\n"]


class BadCell(InputError):
    """A value that a parser refuses. Whoever knows the file adds the place."""

    def __init__(self, column: pl.Series, index: int, cause: str) -> None:
        value = column[index : index + 1].to_list()[0]
        super().__init__(f"{'' if value is None else str(value)[:60]!r} {cause}")
        self.index = index


def refuse_any(column: pl.Series, bad: pl.Series, cause: str) -> None:
    if bad.any():
        raise BadCell(column, bad.arg_true()[0], cause)


def as_text(column: pl.Series) -> pl.Series:
    """Trimmed text, with null for blank. A list becomes `a|b`."""
    if isinstance(column.dtype, pl.List | pl.Array) and not column.dtype.inner.is_nested():
        column = column.cast(pl.List(pl.String)).list.join("|")
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        texts = [None if value is None else str(value) for value in column.to_list()]
        column = pl.Series(column.name, texts, pl.String)
    elif column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String).str.strip_chars()
    return text.replace("", None) if (text == "").any() else text
