"""Numbers and lists as people read them, in a page or on a terminal."""

import math
from collections.abc import Sequence

from rich.cells import cell_len

from b2p.text import printable

NONE = "–"


def figure(value: float, signed: bool = False) -> str:
    """To four decimals, fewer for large numbers, and in exponent form where four show nothing."""
    if math.isnan(value):
        return NONE
    size = abs(value)
    form = ".1e" if 0 < size < 5e-5 else ".4f" if size < 2 else ".2f" if size < 100 else ",.0f"
    return format(value, "+" * signed + form).replace("-", "−")


def fixed(value: float, signed: bool = False, decimals: int = 2) -> str:
    return NONE if math.isnan(value) else f"{value:{'+' * signed}z,.{decimals}f}".replace("-", "−")


def interval(low: float, high: float, signed: bool = True) -> str:
    return NONE if math.isnan(low) else f"{fixed(low, signed)} to {fixed(high, signed)}"


def percent(share: float) -> str:
    return NONE if math.isnan(share) else f"{share:.{1 if 0 < share < 0.1 else 0}%}"


def change(lift: float) -> str:
    if math.isnan(lift):
        return NONE
    return f"{lift:+,.{1 if abs(lift) < 0.1 else 0}%}".replace("-", "−")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(words: Sequence[str]) -> str:
    """a, b and c"""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def plain_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines of text, with the first column to the left and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, column: int) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return room + cell if column else cell + room

    return ["  ".join(padded(cell, column) for column, cell in enumerate(row)) for row in cells]
