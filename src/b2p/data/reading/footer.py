"""Where the table ends in a grid of text, above any totals and remarks."""

import logging
import math
import re
from collections.abc import Sequence

import polars as pl

from b2p.data.reading.numbers import to_numbers

TAIL_ROWS = 20

# A code fence, DOS's end of file, a comment, a rule, and the counts of SQL clients.
_TRAILER = re.compile(r"```|\x1a|# .*|[-=+]{3,}|\(?\d+ rows?( affected| selected)?[.)]?")
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum|average|mean|total g[eé]n[eé]ral|gesamt(ergebnis|summe)?|summe"
    r"|somme|suma|summa|totale|totaal|razem|итого|всего|合计|总计|合計|総計|합계) ?:?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\W*[\d.,\s']*\W*")
_has_words = re.compile(r"[^\W\d]\S* ").match


def footer_rows(name: str, tail: Sequence[Sequence[str]], width: int) -> int:
    """How many of the last rows below a header are no part of the table: totals, and remarks."""
    grid = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in tail]
    rows = [[cell for cell in row if cell] for row in grid]
    end = len(rows)
    for at in reversed(range(len(rows))):
        if not (row := rows[at]):
            continue
        trailer = len(row) == 1 and _TRAILER.fullmatch(row[0])
        if trailer or (width > 1 and _is_remark(rows[: at + 1], width)):
            end = at
        elif width > 1 and _TOTAL.fullmatch(row[0]) and all(map(_is_figure, row[1:])):
            # Suma may be a user. An average goes with the total above it.
            above = [cells for cells in grid[:at] if any(cells)]
            if above and _stands_out(grid[at], above, whole=len(tail) < TAIL_ROWS):
                end = at
        else:
            break
    if skipped := [row[0][:60] for row in rows[end:] if row]:
        logging.getLogger("b2p").info("Skipped the footer of %s, from %r.", name, skipped[0])
    return len(rows) - end


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell[:60]))


def _stands_out(row: Sequence[str], above: Sequence[Sequence[str]], whole: bool) -> bool:
    """Whether it is blank, words or a figure where no row above is, or else holds their sums."""
    sums = []
    for column in zip(row, *above, strict=False):
        own, *others = ((bool(cell), _is_figure(cell)) for cell in column)
        if own not in others:
            return True
        numbers = to_numbers(pl.Series(column))
        if (figure := numbers[0]) is not None:
            total = numbers[1:].sum()
            sums.append(math.isclose(figure, total, rel_tol=1e-3) or (not whole and figure > total))
    return bool(sums) and all(sums)


def _is_remark(rows: Sequence[Sequence[str]], width: int) -> bool:
    """Whether the last row is in a paragraph below an empty row, and unlike the rows above that."""
    gap = max((at for at, row in enumerate(rows) if not row), default=0)
    prose = [len(row) < width and _has_words(row[0]) for row in rows[gap + 1 :]]
    above = [row[0] for row in rows[:gap] if row and not _TOTAL.fullmatch(row[0])]
    return bool(above) and all(prose) and not any(map(_has_words, above))
