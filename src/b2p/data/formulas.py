"""The marks that keep a CSV file's text from becoming a formula or a number in a spreadsheet."""

import polars as pl

# Ids are read back by programs, and many start with a sign or @, so only those that could call
# something are marked. Other text is marked whenever a spreadsheet would try to evaluate it.
_ACTIVE_ID = r"^(=|[+\-@].*[(|!])"
_ACTIVE_TEXT = r"^(\s*[=+\-@]|[\t\r])"


def without_formulas(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Put an apostrophe before each cell that a spreadsheet would run."""
    return frame.with_columns(
        pl.when(pl.col(name).str.contains(_ACTIVE_ID if name.endswith("_id") else _ACTIVE_TEXT))
        .then("'" + pl.col(name))
        .otherwise(name)
        .alias(name)
        for name, dtype in frame.collect_schema().items()
        if dtype == pl.String
    )


def unmarked(cells: pl.DataFrame) -> pl.DataFrame:
    """The text behind those apostrophes, and behind the ="007" and '007 that keep zeros."""
    text = pl.col(pl.String)
    marked = cells.select((text.str.starts_with("'") | text.str.starts_with('="')).any())
    return cells.with_columns(_unmarked(cells[found.name]) for found in marked if found[0])


def _unmarked(column: pl.Series) -> pl.Series:
    column = column.str.replace(r"""^="([^"]*)"$|^'(\s*[=+\-@]|[\t\r])""", "${1}${2}")
    # '71 is a film, unless the column has every number marked, and some too long for a year.
    every = column.str.contains(r"^'\d{3,}$").any() and not column.str.contains(r"^\d+$").any()
    return column.str.replace(r"^'(\d+)$" if every else r"^'(\d{3,})$", "${1}")
