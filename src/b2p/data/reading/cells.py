"""Cells as text and as numbers, however a spreadsheet or a locale spells them."""

import polars as pl

from b2p.errors import InputError


class BadCell(InputError):
    """A value that a parser refuses. Whoever knows the file adds the place."""

    def __init__(self, column: pl.Series, index: int, cause: str) -> None:
        super().__init__(f"{str(column[index : index + 1].to_list()[0])[:60]!r} {cause}")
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


def to_numbers(column: pl.Series) -> pl.Series:
    """Float64, with null for whatever is not a number."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    text = column if column.dtype == pl.String else as_text(column)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    text = (
        text.str.normalize("NFKC")
        .str.replace_all(r"[\s'](\d{3})|^\s+|\s+$", "${1}")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    )
    # "1,234" reads either way, so the column's other values decide what a comma is.
    thousands = text.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
    if (text.str.contains(",", literal=True) & ~thousands).any():
        grouped = text.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$").fill_null(False)
        text = text.str.replace_all(".", "", literal=True).zip_with(grouped, text)
        text = text.str.replace(",", ".", literal=True)
    elif text.str.contains(r"\.|,.*,").any():
        text = text.str.replace_all(",", "", literal=True)
    return text.cast(pl.Float64, strict=False)


def parse_numbers(column: pl.Series, what: str) -> pl.Series:
    """Finite numbers, with null for blank."""
    numbers = to_numbers(column)
    if numbers.null_count() > column.null_count():
        text = as_text(column)
        bad = numbers.is_null() & text.is_not_null()
        two_ways = "could have a decimal comma or a thousands comma; write it without the comma"
        refuse_any(text, bad & text.str.contains(r"^-?\d{1,3},\d{3}$"), two_ways)
        refuse_any(text, bad, f"is not a {what}; give a number or leave it blank")
    refuse_any(column, ~numbers.cast(pl.Float32).is_finite(), f"is not a finite {what}")
    return numbers
