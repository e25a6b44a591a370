"""Excel and OpenDocument workbooks."""

from collections.abc import Mapping, Sequence

import polars as pl

from b2p.data.reading.grid import data_rows
from b2p.data.reading.header import HEAD_ROWS, Layout, find_layout
from b2p.data.reading.table import ROW, Table, refusing
from b2p.errors import InputError


def workbook_table(name: str, data: bytes, sheet: str | None, known: Mapping[str, bool]) -> Table:
    """The sheet that was asked for, or else the one whose header fits best."""
    import fastexcel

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
        raise InputError(f"{name} is empty")
    most = max(layout.recognised for _, layout in sheets.values())
    best = [title for title, (_, layout) in sheets.items() if layout.recognised == most]
    if len(best) > 1:
        raise InputError(f"{name}: choose one of the sheets {', '.join(best)} with --sheet")
    return _sheet_table(name, *sheets[best[0]])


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
    grid = cells.with_row_index(ROW).slice(layout.start)

    def load(columns: Sequence[str]) -> pl.DataFrame:
        return data_rows(grid.select(*columns, ROW), grid.lazy(), layout)

    return Table(name, layout.columns, load, first_rows=layout.first_rows, dated=layout.dated)
