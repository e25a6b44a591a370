"""Times written as text: the format that one value follows, for Polars to apply to the rest."""

import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from b2p.data.reading.cells import refuse_any

_DAY_AND_MONTH = r"^(?:[A-Za-z]+,? )?([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?[0-9]{2}"

# How a date looks, and its format. {0}, {1} and {2} are the separators as they were typed.
_DATES = [
    (r"\d{4}([-/.] ?|年)\d\d?([-/.] ?|月)\d\d?(日?)", "%Y{0}%m{1}%d{2}"),
    (r"\d{8}(?=[T ])", "%Y%m%d"),
    (r"\d\d?([-/.] ?)\d\d?([-/.] ?)YEAR", "FIRST{0}SECOND{1}YEAR"),
    (r"\d\d?(\.? |[-/]?)[a-z]{3,9}(\.?,? |[-/]?)YEAR", "%d{0}%B{1}YEAR"),
    (r"[a-z]{3,9}(\.? |-)\d\d?(,? |-)YEAR", "%B{0}%d{1}YEAR"),
]
# Only the zone abbreviations with one meaning: CST, IST and BST have several.
_RESPELLINGS = {
    **{"Sept ": "Sep ", "\u202f": " ", "\xa0": " ", " CET": " +01", " CEST": " +02"},
    **{" EST": " -05", " EDT": " -04", " PST": " -08", " PDT": " -07", " JST": " +09"},
    **{"a. m.": "AM", "p. m.": "PM", "a.m.": "AM", "p.m.": "PM"},
}
_WEEKDAY = r"((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*(?P<comma>,?) )?"
_SHAPES = [
    (re.compile(_WEEKDAY + shape.replace("YEAR", r"(?P<year>\d{4}|\d\d)"), re.IGNORECASE), form)
    for shape, form in _DATES
]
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
    fits = ((shape.match(value), template) for shape, template in _SHAPES)
    date, template = next((fit for fit in fits if fit[0]), (None, ""))
    if date is None or ("FIRST" in template and order is None):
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


def respell(text: pl.Series) -> pl.Series:
    """Spellings that strftime has no code for, as ones that it has."""
    text = text.str.replace_many(list(_RESPELLINGS), list(_RESPELLINGS.values()))
    text = text.str.replace(r"(GMT[-+]\d{4}) \(.*\)$", "${1}")  # JavaScript names the zone too.
    text = text.str.replace(r"(:\d\d),(\d)", "${1}.${2}")
    text = text.str.replace(r"(\d)(?:st|nd|rd|th)\b", "${1}")
    # C, Java and Twitter put the year last: "Sun Mar 17 14:30:00 +0000 2024".
    return text.str.replace(r"^(\w{3} \w{3}) +(\d\d?) (\d\d:.+) (\d{4})$", "${1} ${2} ${4} ${3}")


def is_date(value: str) -> bool:
    return date_format(value, "dmy") is not None


def find_date_order(text: pl.Series) -> str | None:
    """Whether day or month comes first, if any of these values shows it."""
    first, second = _day_and_month(text)
    day_first = ((first > 12) & (second <= 12)).sum()
    month_first = ((second > 12) & (first <= 12)).sum()
    if not day_first and not month_first:
        return None
    # The minority then fail to parse, and are named.
    return "dmy" if day_first >= month_first else "mdy"


def refuse_ambiguous(text: pl.Series) -> None:
    """For a column that shows no order: refuse it unless reading the day first is safe."""
    first, second = _day_and_month(text)
    dotted = text.str.contains(r"^\d+\.")  # Nobody writes the month first with dots.
    choice = "could be day-first or month-first; choose with --date-order dmy or --date-order mdy"
    refuse_any(text, (first != second) & (first <= 12) & ~dotted, choice)


def _day_and_month(text: pl.Series) -> list[pl.Series]:
    return text.str.extract_groups(_DAY_AND_MONTH).struct.unnest().cast(pl.UInt8).get_columns()


def _spaced(written: str | None, code: str) -> str:
    return "" if not written else f" {code}" if written.startswith(" ") else code


def _is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
