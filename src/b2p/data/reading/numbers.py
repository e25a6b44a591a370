"""Numbers, however a spreadsheet or a locale spells them."""

import re
from collections.abc import Iterable

import polars as pl

from b2p.data.reading.cells import MISSING, as_text, refuse_any

_UNIT = (
    r"%|(?:US|CA|AU|NZ|HK|[ACRS])?\p{Sc}|kr\.?|zł|Kč|Ft|円|元"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN"
)
# A mark is decimal after a lone zero, before other than three digits, or after the other mark.
_DECIMAL = re.compile(
    r"[^\w.,]*(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,})|\d+([.,])\d{3}(?:\3\d{3})*(?!\3)([.,])\d+)"
    r"[^\w.,]*"
)
_TWO_WAYS = (
    "could have a decimal {0} or a thousands {0}; save the column without thousands marks, "
    "or with other than three decimals"
)


def to_numbers(column: pl.Series) -> pl.Series:
    """Float64, with null for whatever is not a number."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    text = column if column.dtype == pl.String else as_text(column)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    text, units = _without_units(text.str.normalize("NFKC").str.replace("−", "-", literal=True))
    text = text.str.replace_all(r"[\s'’](\d{3})|^\s+|\s+$", "${1}")
    text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
    # "1,234" reads either way, so the column's other values decide what a comma is.
    thousands = text.str.contains(r"^-?[1-9]\d{0,2}(,\d\d)*(,\d{3})+(\.\d+)?$")
    if (text.str.contains(r",|\.\d{3}\.\d{3}") & ~thousands).any():
        grouped = text.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$").fill_null(False)
        text = text.str.replace_all(".", "", literal=True).zip_with(grouped, text)
        text = text.str.replace(",", ".", literal=True)
    elif text.str.contains(r"\.|,.*,").any():
        text = text.str.replace_all(",", "", literal=True)
    text = (text + "e-2").zip_with((units == "%").fill_null(False), text)
    return text.cast(pl.Float64, strict=False)


def _without_units(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The text without a currency or a percent sign, and that unit."""
    units = text.str.extract(f"({_UNIT})")
    if units.count():
        bare = text.str.replace(rf"\s*(?:{_UNIT})\s*", "").str.strip_chars()
        # The accounting format shows zero as a dash.
        text = bare.replace("-", "0").zip_with(units.is_not_null(), text)
    return text, units


def decimal_mark(cells: Iterable[str]) -> str:
    """The point or the comma, if just one of them is plainly decimal in some of these cells."""
    numbers = (_DECIMAL.fullmatch(cell) for cell in cells if len(cell) < 30)
    marks = {number[1] or number[2] or number[4] for number in numbers if number}
    return marks.pop() if len(marks) == 1 else ""


def ungrouped(column: pl.Series, decimals: str) -> pl.Series:
    """Settle 1.234 and 1,234 by the file's `decimals`, where the column itself does not."""
    if column.dtype != pl.String or not decimals:
        return column
    for mark, word in ((".", "point"), (",", "comma")):
        if decimals == mark == "." or not (marked := column.str.contains(mark, literal=True)).any():
            continue
        two_ways = rf"^[^\d.,]*[1-9]\d{{0,2}}([{mark}]\d{{3}})+[^\d.,]*$"
        if not column.filter(marked).str.contains(two_ways).all():
            continue
        if mark not in decimals or column.str.count_matches(mark, literal=True).gt(1).any():
            column = column.str.replace_all(mark, "", literal=True)
        elif decimals == mark:
            column = column.str.replace(mark, ".", literal=True)
        else:
            refuse_any(column, marked, _TWO_WAYS.format(word))
    return column


def parse_numbers(column: pl.Series, what: str) -> pl.Series:
    """Finite numbers, with null for blank or NA."""
    numbers = to_numbers(column)
    if column.dtype == pl.String and column.cast(pl.Float64, strict=False).count() < column.count():
        units = _without_units(column)[1]
        if units.count():
            first = units.drop_nulls()[0]
            refuse_any(column, units != first, f"is not in {first}, as the values above it are")
    if numbers.null_count() > column.null_count():
        text = as_text(column)
        bad = numbers.is_null() & ~text.str.to_lowercase().is_in(MISSING)
        two_ways = text.str.contains(r"^\W*\d{1,3},\d{3}\W*$")
        refuse_any(text, bad & two_ways, _TWO_WAYS.format("comma"))
        refuse_any(text, bad, f"is not a {what}; give a number or leave it blank")
    refuse_any(column, ~numbers.cast(pl.Float32).is_finite(), f"is not a finite {what}")
    return numbers
