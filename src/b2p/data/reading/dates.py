"""Times written as text: the format that one value follows, for Polars to apply to the rest."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from b2p.data.reading.cells import refuse_any

_DAY_AND_MONTH = r"^(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?\d{2}"

# No calendar date is both, so the first pattern that fits is right. `{0}` is a separator as typed.
_DATES = [
    (r"\d{4}([-/.] ?|年)\d\d?([-/.] ?|月)\d\d?(日?)", "%Y{0}%m{1}%d{2}"),
    (r"\d{8}(?=[T ])", "%Y%m%d"),
    (r"\d\d?([-/.] ?)\d\d?([-/.] ?)YEAR", "FIRST{0}SECOND{1}YEAR"),
    (r"\d\d?(\.? |[-/]?)[a-z]{3,9}(\.?,? |[-/]?)YEAR", "%d{0}%B{1}YEAR"),
    (r"[a-z]{3,9}(\.? |-)\d\d?(,? |-)YEAR", "%B{0}%d{1}YEAR"),
]
_WEEKDAY = r"((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*(?P<comma>,?) )?"
_CLOCK = re.compile(
    r"(?P<gap>T|,? +| at |[_:])(?:(?P<packed>\d{6})|\d\d?(?P<mark>[:.])\d\d(?P<seconds>[:.]\d\d)?)"
    r"(?P<fraction>[.,]\d+)?(?P<half> ?[ap]m)?"
    r"(?P<utc>Z| ?UTC| ?GMT)?(?P<offset> ?[-+]\d\d(:?\d\d)?)?(?P<zone> [a-z]+/[\w/-]+)?",
    re.IGNORECASE,
)


def date_format(value: str, order: str | None) -> tuple[str, str | None] | None:
    """The strftime format of a value and the zone that it names; None if it is no date.

    With no `order`, a date such as 01/02/2024 has no format.
    """
    for shape, template in _DATES:
        pattern = _WEEKDAY + shape.replace("YEAR", r"(?P<year>\d{4}|\d\d)")
        if date := re.match(pattern, value, re.IGNORECASE):
            break
    else:
        return None
    if "FIRST" in template and order is None:
        return None
    first, second = ("%d", "%m") if order == "dmy" else ("%m", "%d")
    year = "%y" if len(date.groupdict().get("year", "")) == 2 else "%Y"
    form = template.replace("FIRST", first).replace("SECOND", second).replace("YEAR", year)
    form = (f"%A{date['comma']} " if date[1] else "") + form.format(*date.groups()[2:])
    if date.end() == len(value):
        return form, None
    if not (clock := _CLOCK.fullmatch(value, date.end())):
        return None
    mark = clock["mark"] or ""
    form += f"{clock['gap']}{'%I' if clock['half'] else '%H'}{mark}%M"
    form += f"{mark}%S" if clock["seconds"] or clock["packed"] else ""
    form += "%.f" if clock["fraction"] else ""
    form += _spaced(clock["half"], "%p") + (clock["utc"] or "") + _spaced(clock["offset"], "%#z")
    zone = clock["zone"]
    if zone and not _is_zone(zone.strip()):
        return None
    return form + (zone or ""), zone.strip() if zone and not clock["offset"] else None


def is_date(value: str) -> bool:
    return date_format(value, "dmy") is not None


def find_date_order(text: pl.Series) -> str | None:
    """Whether day or month comes first in a column; None if no value is written that way."""
    parts = text.str.extract_groups(_DAY_AND_MONTH).struct.unnest().cast(pl.UInt8)
    first, second = parts.get_columns()
    if not first.count():
        return None
    day_first, month_first = ((first > 12) & (second <= 12)), ((second > 12) & (first <= 12))
    if day_first.any() or month_first.any():
        # The minority then fail to parse, and are named.
        return "dmy" if day_first.sum() >= month_first.sum() else "mdy"
    # Nobody writes the month first with dots.
    undecided = (first != second) & (first <= 12) & ~text.str.contains(r"^\d+\.")
    choice = "could be day-first or month-first; choose with --date-order dmy or --date-order mdy"
    refuse_any(text, undecided, choice)
    return "dmy"


def _spaced(written: str | None, code: str) -> str:
    return "" if not written else f" {code}" if written.startswith(" ") else code


def _is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
