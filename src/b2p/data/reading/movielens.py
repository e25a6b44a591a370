"""MovieLens' files about items, which have no header to say what their columns hold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from b2p.data.reading.table import ROW, Table
from b2p.errors import InputError

# u.item ends in a flag for each, after one for "unknown".
_GENRES = """Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir
Horror Musical Mystery Romance Sci-Fi Thriller War Western""".split()  # noqa: SIM905
_U_ITEM = re.compile(r"\d+\n.*\n.*\n.*\n.*(\n[01]){19}")
_EVENT = re.compile(r"\d+\n\d+\n(.*)\n\d{9,10}")


def with_header(table: Table) -> Table:
    """u.item or tags.dat under the usual names; any other table as it is."""
    rows = ["\n".join(row) for row in table.first_rows or ()]
    if rows and all(map(_U_ITEM.fullmatch, rows)):
        flags = zip(table.columns[-len(_GENRES) :], _GENRES, strict=True)
        present = (pl.when(pl.col(flag) == "1").then(pl.lit(genre)) for flag, genre in flags)
        genres = pl.concat_str(present, separator="|", ignore_nulls=True)
        return _renamed(table, item_id="1", title="2", published="3", url="5", genres=genres)
    thirds = [event[1] for row in rows if (event := _EVENT.fullmatch(row))]
    if not rows or len(thirds) < len(rows):
        return table
    if all(re.fullmatch(r"[\d.]+", third) for third in thirds):
        raise InputError(f"{table.name} holds ratings, not items; give u.item or movies.dat")
    # By their values alone, these could also be items with a number, a name and a date.
    named = "tag" in PurePath(table.name).name.lower()
    return _renamed(table, item_id="2", tags="3") if named else table


def _renamed(table: Table, **columns: str | pl.Expr) -> Table:
    def load(names: Sequence[str]) -> pl.DataFrame:
        return table.load(table.columns).select(ROW, **{name: columns[name] for name in names})

    return replace(table, columns=list(columns), load=load, first_rows=None)
