"""Times written as numbers."""

import polars as pl

from b2p.data.reading.cells import refuse_any

# Each unit ends in 2286, where the next has reached only April 1970.
_UNIT_LIMITS = {10**10: 10**9, 10**13: 10**6, 10**16: 10**3}
_PACKED_DATES = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SPREADSHEET_1970, _SPREADSHEET_2100 = 25_569, 73_051


def parse_epochs(numbers: pl.Series, *, maybe_days: bool) -> pl.Series:
    """Microseconds from seconds to nanoseconds since 1970, 20240308, or a spreadsheet's days."""
    if not numbers.dtype.is_integer():
        numbers = numbers.cast(pl.Float64).fill_nan(None)
    if not numbers.count():
        return numbers.cast(pl.Int64)
    low, high = _range(numbers)
    if max(-low, high) >= 9e18:
        refuse_any(numbers, numbers.cast(pl.Float64).abs() >= 9e18, "is not a time")
    if numbers.dtype.is_integer():
        numbers = numbers.cast(pl.Int64)

    # Zero stands for "unknown" in any notation, so it says nothing about the rest.
    given = numbers.filter(numbers != 0) if low == 0 < high else numbers
    least = _range(given)[0] if low == 0 else low
    if maybe_days and _SPREADSHEET_1970 < least <= high < _SPREADSHEET_2100:
        return ((numbers - _SPREADSHEET_1970) * 86_400_000.0).round().cast(pl.Int64) * 1000
    for digits, pattern in _PACKED_DATES.items():
        if 19 * 10 ** (digits - 2) < least <= high < 21 * 10 ** (digits - 2):
            text = numbers.cast(pl.Int64).cast(pl.String)
            dates = text.str.to_datetime(pattern, time_unit="us", strict=False)
            if dates.count() >= 0.9 * given.count():
                refuse_any(numbers, dates.is_null() & (numbers != 0), "is not a date")
                return dates.to_physical()

    if low >= 0 and _nanoseconds(low) == _nanoseconds(high):
        return pl.select(_scale(numbers, _nanoseconds(high))).to_series()
    # Logs joined from several systems mix units, so each value's size tells its own.
    scaled = _scale(numbers, 1)
    for limit, unit in reversed(_UNIT_LIMITS.items()):
        scaled = pl.when(numbers.abs() < limit).then(_scale(numbers, unit)).otherwise(scaled)
    return pl.select(scaled).to_series()


def _range(numbers: pl.Series) -> tuple[float, float]:
    low, high = pl.select(low=pl.lit(numbers).min(), high=pl.lit(numbers).max()).row(0)
    return low, high


def _nanoseconds(number: float) -> int:
    return next((unit for limit, unit in _UNIT_LIMITS.items() if number < limit), 1)


def _scale(numbers: pl.Series, nanoseconds: int) -> pl.Expr:
    values = pl.lit(numbers)
    if nanoseconds == 1:
        return values.cast(pl.Int64) // 1000
    factor = nanoseconds // 1000
    if numbers.dtype.is_integer():
        return values * factor
    # The whole part is scaled as an integer, where no digit is lost.
    whole = values.floor()
    return whole.cast(pl.Int64) * factor + ((values - whole) * factor).round().cast(pl.Int64)
