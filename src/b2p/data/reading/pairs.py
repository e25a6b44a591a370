"""Pairs of a user and an item."""

from typing import Unpack

import polars as pl

from b2p.data.reading.columns import fill_by_position, find_columns, require
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.rows import Rows
from b2p.data.reading.sources import Source, open_tables
from b2p.data.reading.table import Table

_ROLES = ("user", "item")


def read_pairs(source: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """user_id and item_id, row for row. Either may be blank."""

    def columns(table: Table) -> dict[str, str]:
        found = find_columns(table, _ROLES, options)
        fill_by_position(table, found, _ROLES)
        require(table, found, *_ROLES)
        return found

    rows = Rows.stack((table, columns(table)) for table in open_tables(source, _ROLES, options))
    return rows.frame.select(user_id="user", item_id="item")
