"""Any column of times as microseconds since 1970, UTC. A time without a zone is UTC."""

from datetime import date, datetime

import polars as pl

from b2p.data.reading.cells import MISSING, BadCell, as_text, refuse_any
from b2p.data.reading.dates import date_format, find_date_order, is_date, refuse_ambiguous, respell
from b2p.data.reading.epochs import parse_epochs
from b2p.data.reading.months import in_english
from b2p.data.reading.numbers import to_numbers
from b2p.errors import InputError

_MISSING = [*MISSING, "nan", "nat", "0000-00-00", "0000-00-00 00:00:00"]
_YEAR_100 = -59 * 10**15
_SAMPLE = 2000
_NOT_A_TIME = "is not a time, such as 2024-03-08, 2024-03-08T14:30:00Z or seconds since 1970"


def parse_instant(value: str | datetime | date | int | float, date_order: str | None = None) -> int:
    """One time, read as the time column is."""
    column = pl.Series([str(value) if isinstance(value, date) else value], strict=False)
    instant: int | None = parse_times(column, date_order)[0]
    if instant is None:
        raise InputError(f"{value!r} {_NOT_A_TIME}")
    return instant


def parse_times(column: pl.Series, date_order: str | None, *, lenient: bool = False) -> pl.Series:
    """Int64 microseconds, with null for blank and, if `lenient`, for text that is no time."""
    if column.dtype == pl.Date:
        column = column.cast(pl.Datetime("us"))
    if column.dtype == pl.Datetime:
        return column.dt.epoch("us")
    if column.dtype.is_numeric():
        return parse_epochs(column, maybe_days=column.dtype.is_float())
    if column.dtype == pl.String and column.count():
        # Nearly every file has one format throughout, which needs no trimming and no bookkeeping.
        sample = column.drop_nulls().gather_every(column.count() // _SAMPLE + 1)
        first = sample[0]
        if first.isdecimal():
            whole = column.cast(pl.Int64, strict=False)
            if whole.null_count() == column.null_count():
                return parse_epochs(whole, maybe_days=True)
        elif form := date_format(first, date_order or find_date_order(sample)):
            times = _apply(column, *form)
            # Polars reads "24" as the year 24 where the format expects four digits.
            if times.null_count() == column.null_count() and not (times < _YEAR_100).any():
                return times
    return _parse_mixed(as_text(column), date_order, lenient)


def join_date_and_clock(days: pl.Series, clocks: pl.Series) -> pl.Series:
    """One column of text from a date column and the time column beside it."""
    # A workbook's date cell comes with a midnight, and its time cell with a day in 1899.
    day = pl.lit(as_text(days))
    clock = pl.lit(as_text(clocks)).str.replace(r"^1899-12-3\d ", "")
    return pl.select(
        pl.when(clock.str.contains(r"^\d\d?:\d\d"))
        .then(day.str.replace(r"[ T]00:00:00(\.0+)?$", "") + " " + clock)
        .when(clock.str.contains(r"\d[ T]\d\d?:\d\d|^\d{9,}"))  # It is a whole time already.
        .then(clock)
        .otherwise(day)
    ).to_series()


def _parse_mixed(text: pl.Series, date_order: str | None, lenient: bool) -> pl.Series:
    whole = text.cast(pl.Int64, strict=False)
    numbers = to_numbers(text.set(~text.str.contains(r"^[-+]?\d[\d.,eE+]*$"), None))
    # Integers where possible, since floats would lose digits of nanoseconds.
    times = parse_epochs(numbers if numbers.count() > whole.count() else whole, maybe_days=True)

    left = text.set(times.is_not_null(), None)
    order = date_order or find_date_order(left)
    if order is None:
        refuse_ambiguous(left)
    _fill_by_shape(times, respell(left), order)
    if times.count() < text.count():
        _fill_by_shape(times, respell(in_english(text.set(times.is_not_null(), None))), order)

    bad = times.is_null() & text.is_not_null()
    if not lenient and bad.any():
        bad &= ~text.str.to_lowercase().is_in(_MISSING)
        if bad.any() and order and is_date(text[index := bad.arg_true()[0]]):
            first = "day" if order == "dmy" else "month"
            raise BadCell(text, index, f"is not a real date (read {first}-first; see --date-order)")
        refuse_any(text, bad, _NOT_A_TIME)
    return times


def _fill_by_shape(times: pl.Series, text: pl.Series, order: str | None) -> None:
    """Values of one shape share a format, so each shape is parsed in one go."""
    values = text.to_frame("text").with_row_index().filter(pl.col("text").str.contains(r"\d\d"))
    shapes = values.group_by(shape=pl.col("text").str.replace_many(list("123456789"), ["0"] * 9))
    for _, group in shapes:
        if form := date_format(group["text"][0], order or "dmy"):
            times.scatter(group["index"], _apply(group["text"], *form))


def _apply(text: pl.Series, form: str, zone: str | None) -> pl.Series:
    times = pl.first().str.to_datetime(form, time_unit="us", strict=False, cache=False)
    if zone:
        times = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    # A lazy query runs on every core, where a method of the series would use one.
    return text.to_frame().lazy().select(times.to_physical()).collect().to_series()
