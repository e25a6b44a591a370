"""Excel and OpenDocument workbooks."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from b2p.data.reading.footer import TAIL_ROWS, footer_rows
from b2p.data.reading.grid import data_rows
from b2p.data.reading.header import HEAD_ROWS, Layout, find_layout
from b2p.data.reading.table import ROW, EmptyFile, Table, refusing
from b2p.errors import InputError
from b2p.memory import GB, memory_limit

# The memory that a workbook may take: this many times its size, and at least this much.
WORKBOOK_GROWTH, WORKBOOK_BYTES = 200, GB

_TRIAL = """
import sys, fastexcel
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
try:
    book = fastexcel.read_excel(sys.stdin.buffer.read())
    options = dict(header_row=None, skip_rows=0, dtypes="string")
    named = enumerate(book.sheet_names, 1)
    titles = [t for at, t in named if sys.argv[2] in ("", str(at), t.strip().casefold())]
    sheets = (book.load_sheet(title, **options) for title in titles)
    arrays = [sheet.__arrow_c_array__() for sheet in sheets if sheet.width]
except fastexcel.FastExcelError:
    pass
except BaseException:
    sys.exit(2)
"""


def workbook_table(name: str, data: bytes, sheet: str | None, known: Mapping[str, bool]) -> Table:
    """The sheet that was asked for, or else the one whose header fits best."""
    import fastexcel

    _try_apart(name, data, "" if sheet is None else str(sheet).strip().casefold())
    sheets: dict[str, tuple[pl.DataFrame, Layout]] = {}
    with refusing(f"{name}: the workbook is damaged or has a password", fastexcel.FastExcelError):
        book = fastexcel.read_excel(data)
        for title in _titles(name, book.sheet_names, sheet):
            loaded = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if loaded.width and (sheet or loaded.visible == "visible"):
                cells = pl.DataFrame(loaded)
                if layout := find_layout(cells.head(HEAD_ROWS).fill_null("").rows(), known):
                    sheets[title] = cells, layout
    if not sheets:
        raise EmptyFile(name)
    most = max(layout.recognised for _, layout in sheets.values())
    best = [title for title, (_, layout) in sheets.items() if layout.recognised == most]
    if len(best) > 1:
        raise InputError(f"{name}: choose one of the sheets {', '.join(best)} with --sheet")
    return _sheet_table(name, *sheets[best[0]])


def _try_apart(name: str, data: bytes, sheet: str) -> None:
    """Load it in a process of its own first, since the library ends one that runs out of memory.

    A tiny file can do that: by two cells in opposite corners, or one long text in every cell.
    """
    allowed = min(max(WORKBOOK_GROWTH * len(data), WORKBOOK_BYTES), memory_limit())
    command = [sys.executable, "-P", "-c", _TRIAL, str(allowed), sheet]
    # 1 is a trial that could not start, which says nothing about the file.
    if subprocess.run(command, input=data, capture_output=True).returncode not in (0, 1):
        raise InputError(
            f"{name} is damaged or needs over {allowed / GB:.2g} GB of memory; "
            "delete any cells far from its table, or save it as CSV"
        )


def _titles(name: str, titles: list[str], sheet: str | None) -> list[str]:
    if sheet is None:
        return titles
    by_key = {str(position): title for position, title in enumerate(titles, 1)}
    by_key |= {title.strip().casefold(): title for title in titles}
    if (title := by_key.get(str(sheet).strip().casefold())) is None:
        raise InputError(f"{name} has no sheet {sheet!r}; --sheet is one of {', '.join(titles)}")
    return [title]


def _sheet_table(name: str, cells: pl.DataFrame, layout: Layout) -> Table:
    cells.columns = layout.columns
    body = cells.with_row_index(ROW).slice(layout.start)
    tail = body.drop(ROW).tail(TAIL_ROWS).fill_null("").rows()
    grid = body.head(body.height - footer_rows(name, tail, cells.width))

    def load(columns: Sequence[str]) -> pl.DataFrame:
        return data_rows(grid[[*columns, ROW]], grid.lazy(), layout)

    table = Table(name, layout.columns, load, first_rows=layout.first_rows, dated=layout.dated)
    return replace(table, decimals=layout.decimals)
