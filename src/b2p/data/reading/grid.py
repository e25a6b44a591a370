"""The data rows of a grid of text, as text files and workbooks hold it."""

from collections.abc import Sequence

import polars as pl

from b2p.data.formulas import unmarked
from b2p.data.reading.header import Layout
from b2p.data.reading.table import ROW


def data_rows(cells: pl.DataFrame, grid: pl.LazyFrame, layout: Layout) -> pl.DataFrame:
    """Some columns of `grid`, without the empty rows and the headers of files joined end to end."""
    names = [name for name in cells.columns if name != ROW]
    first = cells[names[0]]
    # One column rules out nearly every row, which spares a pass over the others.
    doubtful = cells.filter(first.is_null() | (first < "!") | (first == first.name))
    if doubtful.height:
        empty = doubtful.filter(_is_empty(names))[ROW]
        if len(empty) and len(names) < len(layout.columns):
            whole = grid.filter(pl.col(ROW).is_in(empty.implode()), _is_empty(layout.columns))
            empty = whole.select(ROW).collect()[ROW]
        headers = doubtful.filter(pl.all_horizontal(_column(name) == name for name in names))[ROW]
        dropped = empty if layout.first_rows else pl.concat([empty, headers])
        cells = cells.filter(~pl.col(ROW).is_in(dropped.implode())) if len(dropped) else cells
    return unmarked(cells)


def _column(name: str) -> pl.Expr:
    """Unlike `pl.col`, which takes a heading such as * for a pattern."""
    return pl.selectors.by_name(name).as_expr()


def _is_empty(names: Sequence[str]) -> pl.Expr:
    return pl.all_horizontal(pl.selectors.by_name(names).str.strip_chars().fill_null("") == "")
