"""A catalogue: one row for each item."""

from typing import Unpack

import polars as pl

from b2p.data.reading.cells import as_text
from b2p.data.reading.columns import fill_by_position, find_columns, free_columns, require
from b2p.data.reading.dates import is_date
from b2p.data.reading.genres import split_genres
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.rows import Rows
from b2p.data.reading.sources import Source, open_tables
from b2p.data.reading.spellings import name_key
from b2p.data.reading.table import Table
from b2p.data.reading.times import parse_times
from b2p.errors import InputError

_WINDOW = ("available_from", "available_until")
_ROLES = ("item", "id", "title", "genres", "published", *_WINDOW)
# Beside an `id`, such a column holds names.
_NAMED_THINGS = ("movie", "film", "book", "song", "track", "show", "product", "artist", "game")


def read_items(source: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """item_id, title, genres, `published` if the source has such a date, and its other columns."""
    if options.get("user_col") and str(options.get("item_col")).isdecimal():
        options["item_col"] = None  # Beside a user's, that position is one in the events file.
    tables = open_tables(source, _ROLES, options)
    rows = Rows.stack((table, _columns(table, options)) for table in tables)
    rows.frame = rows.frame.drop_nulls("item")
    if rows.frame.is_empty():
        raise InputError(f"{rows.name} has a header but no items")
    if rows.columns[0].get("genres", "").endswith(":token_seq"):  # RecBole's lists have spaces.
        rows.parse("genres", lambda column: as_text(column).str.replace_all(" ", "|"))
    if "published" in rows.frame:
        rows.parse("published", lambda column: _published(column, options.get("date_order")))
    for edge in _WINDOW:
        if edge in rows.frame:
            rows.parse(edge, lambda column: parse_times(column, options.get("date_order")))
    return merge_items(rows.values())


def merge_items(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each `item`, with all of its genres and the first value of everything else."""
    listed = "genres" in rows and rows["genres"].dtype.is_nested()
    blank = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    rows = rows.with_columns(
        title=as_text(rows.get_column("title", default=blank)),
        genres=as_text(rows.get_column("genres", default=blank)),
    )
    items = rows.group_by("item", maintain_order=True).agg(
        pl.exclude("genres").drop_nulls().first(),
        pl.col("genres").drop_nulls().unique(maintain_order=True),
    )
    return items.select(
        item_id="item",
        title=pl.col("title").str.normalize("NFC"),
        genres=split_genres(items["genres"], listed=listed),
    ).hstack(items.drop("item", "title", "genres"))


def _published(column: pl.Series, date_order: str | None) -> pl.Series:
    # Catalogues often know just the year or the month, or say "TBA".
    text = as_text(column).str.replace(r"^(\d{4})(\.0)?$", "${1}-01")
    return parse_times(text.str.replace(r"^(\d{4}-\d\d)$", "${1}-01"), date_order, lenient=True)


def _columns(table: Table, options: ReadOptions) -> dict[str, str]:
    found = find_columns(table, _ROLES, options, strict=("title", "genres"))
    if plain_id := found.pop("id", None):
        if "title" not in found and name_key(found.get("item", "")) in _NAMED_THINGS:
            found["title"] = found.pop("item")
        found.setdefault("item", plain_id)
    fill_by_position(table, found, ("item", "title"))
    require(table, found, "item")
    for column, values in free_columns(table, found).items():
        if is_date(values[0]):
            found.setdefault("published", column)
        elif not values[0].isdecimal() and (len(table.columns) == 3 or "|" in "".join(values)):
            found.setdefault("genres", column)
    taken = {*found.values(), *found, "title", "genres", "published", "item_id", "user"}
    return found | {column: column for column in table.columns if column not in taken}
