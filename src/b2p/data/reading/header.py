"""Where the table starts in a grid of text, below any titles, and whether it has a header."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high

from b2p.data.reading.dates import is_date
from b2p.data.reading.numbers import decimal_mark
from b2p.data.reading.spellings import name_key

HEAD_ROWS = 60

_has_digit = re.compile(r"\d").search
_is_number_or_date = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*").fullmatch
_is_rule = re.compile(r"[-=:+ ]{3,}").fullmatch  # SQL clients and Markdown underline a header.


@dataclass(frozen=True)
class Layout:
    start: int  # The first row of data.
    columns: list[str]
    first_rows: list[list[str]] | None  # As in `Table`.
    dated: list[str]
    decimals: str  # As in `Table`, or empty if no number shows it.
    recognised: int = 0


def find_layout(head: Sequence[Sequence[str]], known: Mapping[str, bool]) -> Layout | None:
    """The layout of a grid with these first rows, or None if they are all empty."""
    rows = {at: [cell.strip() for cell in row] for at, row in enumerate(head)}
    rows = {at: row for at, row in rows.items() if any(row)}
    if not rows:
        return None
    plain = {at: row for at, row in rows.items() if not re.match(r"#( |$)|```", row[0])} or rows
    # A title fills one cell, where the rows of most tables fill several.
    least = min(2, median_high(_filled(row) for row in plain.values()))
    top = next(at for at, row in plain.items() if _filled(row) >= least)
    decimals = decimal_mark(cell for at, row in rows.items() if at >= top for cell in row)

    def recognised(at: int) -> int:
        found = {key for key in map(name_key, rows[at]) if key in known}
        wordy = not any(map(_is_number_or_date, rows[at]))
        # "Movie" or "time" can also be a value, so a row needs two signs of being the header.
        signs = any(known[key] for key in found) + wordy + (at == top or len(found) > 1)
        return len(found) if signs >= 2 else 0

    def below_header(at: int) -> Layout:
        columns = _distinct(rows[at])
        start = at + 1 + bool(_is_rule("".join(rows.get(at + 1, ""))))
        first = next((row for other, row in rows.items() if other >= start), [])
        dated = [name for name, cell in zip(columns, first, strict=False) if is_date(cell)]
        return Layout(start, columns, None, dated, decimals, recognised(at))

    if recognised(best := max(rows, key=recognised)):
        return below_header(best)
    body = [row for at, row in plain.items() if at >= top]
    if _differs_from_body(body[0], body[1:]):
        return below_header(top)
    width = median_high(len(row) for row in body)
    first_rows = [(row + [""] * width)[:width] for row in body]
    return Layout(top, [str(position + 1) for position in range(width)], first_rows, [], decimals)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _differs_from_body(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a row of unknown words is a header."""
    if _filled(row) == 1:
        # In a bare list, a header taken for an id is plain to see, but a lost id is not.
        return bool(re.search(r"([ _]ids?|[ _]IDs?|[a-z ]Ids?|[a-z]IDs?)$", "".join(row)))
    if any(map(_is_number_or_date, row)):
        return False
    for at, cell in enumerate(row):
        below = [other[at] for other in body if at < len(other) and other[at]]
        if cell and below and all(map(_is_number_or_date, below)):
            return True
    return not any(map(_has_digit, row))


def _distinct(names: Sequence[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = unicodedata.normalize("NFC", name) or f"column {position}"
        while name in distinct:
            name += f" ({position})"
        distinct[name] = None
    return list(distinct)
