"""Lengths of time and instants as people write them. Inside, both are microseconds."""

import re
import time
from datetime import UTC, datetime, timedelta

from b2p.errors import InputError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEAR = 365 * DAY
LONGEST = 1000 * YEAR

Duration = str | timedelta

_UNITS = {
    name: size
    for size, names in {
        SECOND: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w week weeks",
        30 * DAY: "mo month months",
        YEAR: "y year years",
    }.items()
    for name in names.split()
}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,12})?) ?([a-z]{1,7}) ?"
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
# The years 1 to 9999, which a datetime can hold.
FIRST_INSTANT, LAST_INSTANT = (
    (edge.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND for edge in (datetime.min, datetime.max)
)


def parse_duration(value: Duration, name: str) -> int:
    """Read "24h", "1.5 days", "1h30m" or a timedelta. `name` is the setting, for the message."""
    length = 0
    if isinstance(value, timedelta):
        length = value // _MICROSECOND
    elif re.fullmatch(f"(?:{_PART}){{1,6}}", text := str(value).strip().lower()):
        parts = re.findall(_PART, text)
        if all(unit in _UNITS for _, unit in parts):
            length = round(sum(float(number) * _UNITS[unit] for number, unit in parts))
    if not 0 < length <= LONGEST:
        raise InputError(
            f"{name} must be a length of time such as 30m, 24h or 7d, "
            f"above zero and at most 1000y, not {str(value)[:40]!r}"
        )
    return length


def format_duration(length: float) -> str:
    """In the largest unit that is whole, else to three figures in the largest that fits."""
    units = [("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND)]
    for name, size in units:
        if length >= size and (length % size == 0 or length >= 2 * size):
            return f"{length / size:.{0 if length >= 100 * size else 1}f}".removesuffix(".0") + name
    return f"{length / SECOND:.3g}s"


def wall_clock() -> int:
    """The present instant by this machine's clock, which need not be a log's "now"."""
    return time.time_ns() // 1000


def to_datetime(instant: int) -> datetime:
    """Or the nearest that there is, for the year 0 or 10000."""
    return _EPOCH + min(max(instant, FIRST_INSTANT), LAST_INSTANT) * _MICROSECOND


def from_datetime(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def format_instant(instant: int) -> str:
    return to_datetime(instant).strftime("%Y-%m-%d %H:%M UTC")
