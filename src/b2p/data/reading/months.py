"""Dates whose month is named in another language, as Excel saves "dd-mmm-yy" there."""

from functools import cache

import polars as pl

_LANGUAGES = "en de de_AT fr es pt it nl sv da nb fi pl cs sk ro tr el ru uk ca"
_ENGLISH = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
# As in "Freitag, 8. März 2024", "8 de marzo de 2024 a las 14:30" and "1er févr. 2024".
_DATE = (
    r"^(?:[\p{L}-]+\.?,? )?(?<day>\d\d?)(?:er|º|\.)?(?: de |[ /-]?)(?<month>\p{L}{3,})\.?"
    r"(?: de |[ /-]?)(?<year>\d{4}|\d\d)(?: ?[гр]\.)?(?:,? [\p{L} .]*(?<clock>\d\d?:\d\d.*))?$"
)


def in_english(text: pl.Series) -> pl.Series:
    """Such dates as "8 Mar 2024", and other values as they are."""
    parts = text.str.normalize("NFC").str.extract_groups(_DATE).struct.unnest()
    if not parts["month"].count():
        return text
    month = pl.col("month").str.to_lowercase().replace_strict(_months(), default=None)
    clock = (" " + pl.col("clock")).fill_null("")
    return parts.select(
        pl.format("{} {} {}{}", "day", month, "year", clock).fill_null(text)
    ).to_series()


@cache
def _months() -> dict[str, str]:
    """Every name and abbreviation that means one month in all of the languages."""
    from babel import Locale

    meanings = {"mrz": {3}}  # Windows' own.
    for language in _LANGUAGES.split():
        for widths in Locale.parse(language).months.values():
            for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                meanings.setdefault(name.lower().rstrip("."), set()).add(number)
    return {name: _ENGLISH[min(found) - 1] for name, found in meanings.items() if len(found) == 1}
