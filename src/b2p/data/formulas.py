"""Keep users' text from running as a formula when a CSV file is opened in a spreadsheet."""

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
