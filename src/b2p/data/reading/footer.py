"""Where the table ends in a grid of text, above any totals and remarks."""

import logging
import re
from collections.abc import Sequence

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
    """How many of a grid's last rows are no part of the table: totals, and remarks below it."""
    rows = [[text for cell in row if (text := cell.strip())] for row in tail]
    end = len(rows)
    for at in reversed(range(len(rows))):
        if not (row := rows[at]):
            continue
        trailer = len(row) == 1 and _TRAILER.fullmatch(row[0])
        total = _TOTAL.fullmatch(row[0]) and all(_FIGURE.fullmatch(cell[:60]) for cell in row[1:])
        if not (trailer or (width > 1 and (total or _is_remark(rows[: at + 1], width)))):
            break
        end = at
    if skipped := [row[0][:60] for row in rows[end:] if row]:
        logging.getLogger("b2p").info("Skipped the footer of %s, from %r.", name, skipped[0])
    return len(rows) - end


def _is_remark(rows: Sequence[Sequence[str]], width: int) -> bool:
    """Whether the last row is in a paragraph below an empty row, and unlike the row above that."""
    gap = max((at for at, row in enumerate(rows) if not row), default=0)
    prose = [len(row) < width and _has_words(row[0]) for row in rows[gap + 1 :]]
    above = [row for row in rows[:gap] if row]
    return bool(above) and all(prose) and not _has_words(above[-1][0])
