"""A catalogue: one row for each item."""

from typing import Unpack

import numpy as np
import polars as pl

from b2p.data.reading.cells import as_text
from b2p.data.reading.columns import fill_by_position, find_columns, free_columns, require
from b2p.data.reading.dates import is_date
from b2p.data.reading.genres import split_genres, split_tags, split_tokens
from b2p.data.reading.movielens import with_header
from b2p.data.reading.options import ReadOptions, named_column
from b2p.data.reading.rows import Note, Rows
from b2p.data.reading.sources import Source, open_tables
from b2p.data.reading.spellings import name_key
from b2p.data.reading.table import Table
from b2p.data.reading.times import parse_times
from b2p.data.reading.vectors import numbered_columns, parse_component, parse_vectors, surely_vector
from b2p.errors import InputError

_WINDOW = ("available_from", "available_until")
# In this order, since `description` may also be a title, and `tags` genres.
_ROLES = ("item", "id", "title", "description", "tags", "genres", "vector", "published", *_WINDOW)
_LONGEST_TITLE = 200
# Beside an `id`, such a column holds names.
_NAMED_THINGS = ("movie", "film", "book", "song", "track", "show", "product", "artist", "game")


def read_items(source: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """`read_catalogue`, with its notes sent to the log."""
    items, notes = read_catalogue(source, **options)
    for note in notes:
        note.log()
    return items


def read_catalogue(
    source: Source, **options: Unpack[ReadOptions]
) -> tuple[pl.DataFrame, tuple[Note, ...]]:
    """item_id, title, genres and the source's other columns; and which rows were left out.

    Of the others, description, tags, vector and the dates come parsed, under those names.
    """
    if options.get("user_col") and str(options.get("item_col")).isdecimal():
        options["item_col"] = None  # Beside a user's, that position is one in the events file.
    tables = list(open_tables(source, _ROLES, options))
    if not any(str(named_column(options, role)).isdecimal() for role in _ROLES):
        tables = [*map(with_header, tables)]
    _require_named(tables, options)
    rows = Rows.stack((table, _columns(table, options)) for table in tables)
    rows.note(rows.frame["item"].is_null(), "describe an item with no id", leave_out=True)
    if rows.frame.is_empty():
        raise InputError(f"{rows.name} has a header but no items")
    for role in ("genres", "tags"):
        if rows.columns[0].get(role, "").endswith(":token_seq"):
            rows.parse(role, split_tokens)
    _read_vectors(rows)
    if "published" in rows.frame:
        rows.parse("published", lambda column: _published(column, options.get("date_order")))
    for edge in _WINDOW:
        if edge in rows.frame:
            rows.parse(edge, lambda column: parse_times(column, options.get("date_order")))
    return merge_items(rows.values()), tuple(rows.notes)


def merge_items(rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each `item`, with all of its genres and tags and the first of everything else."""
    listed = "genres" in rows and rows["genres"].dtype.is_nested()
    blank = pl.repeat(None, rows.height, dtype=pl.String, eager=True)
    rows = rows.with_columns(
        *(as_text(rows[name]) for name in ("description", "tags") if name in rows),
        title=as_text(rows.get_column("title", default=blank)),
        genres=as_text(rows.get_column("genres", default=blank)),
    )
    items = rows.group_by("item", maintain_order=True).agg(
        pl.exclude("genres", "tags").drop_nulls().first(),
        pl.col("genres").drop_nulls().unique(maintain_order=True),
        pl.col("^tags$").drop_nulls(),
    )
    if "tags" in items:
        items = items.with_columns(tags=split_tags(items["tags"]))
    items = items.with_columns(pl.col("^(title|description)$").str.normalize("NFC"))
    if "description" in items and not items["title"].count():  # as in a shop's invoice lines
        short = pl.col("description").str.len_chars() <= _LONGEST_TITLE
        items = items.with_columns(title=pl.when(short).then("description"))
    return items.select(
        item_id="item", title="title", genres=split_genres(items["genres"], listed=listed)
    ).hstack(items.drop("item", "title", "genres"))


def _read_vectors(rows: Rows) -> None:
    if "vector" in rows.frame:
        rows.parse("vector", parse_vectors)
    elif parts := numbered_columns(rows.frame.columns):
        frame = rows.frame
        try:
            plain = frame.select(parts).select(pl.selectors.string() | pl.selectors.numeric())
            plain = plain.cast(pl.Float32, strict=False)
            # One pass does for most files what a pass for each of thousands of columns would.
            if plain.width == len(parts) and np.isfinite(plain.to_numpy()).all():
                rows.frame = frame.with_columns(plain)
            else:
                for part in parts:
                    rows.parse(part, parse_component)
            given = pl.any_horizontal(pl.col(parts).is_not_null())
            vectors = pl.when(given).then(pl.concat_list(parts))
            rows.frame = rows.frame.with_columns(vector=vectors).drop(parts)
            rows.parse("vector", parse_vectors)
        except InputError:
            if surely_vector(parts[0]):
                raise
            rows.frame = frame


def _require_named(tables: list[Table], options: ReadOptions) -> None:
    """One of the files must have a column that the user names. A file of tags need not."""
    for role in ("title", "genres", "description", "tags", "vector"):
        refusals = []
        for table in tables:
            try:
                find_columns(table, (role,), options, strict=(role,))
            except InputError as refusal:
                refusals.append(refusal)
        if refusals and len(refusals) == len(tables):
            raise refusals[0]


def _published(column: pl.Series, date_order: str | None) -> pl.Series:
    if column.dtype.is_temporal():
        return parse_times(column, date_order, lenient=True)
    # Catalogues often know just the year or the month, or say "TBA".
    text = as_text(column).str.replace(r"^(\d{4})(\.0)?$", "${1}-01")
    text = text.str.replace(r"^(\d\d?)[/.](\d{4})$", "${2}-${1}-01")
    text = text.str.replace(r"^(\p{L}+\.? \d{4})$", "1 ${1}")
    return parse_times(text.str.replace(r"^(\d{4}-\d\d)$", "${1}-01"), date_order, lenient=True)


def _columns(table: Table, options: ReadOptions) -> dict[str, str]:
    found = find_columns(table, _ROLES, options)
    if name_key(found.get("title", "")) == "description" and not options.get("title_col"):
        found.setdefault("description", found["title"])
        if found["description"] == found["title"]:
            del found["title"]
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
    taken = {*found.values(), *found, *_ROLES[2:], "topics", "item_id", "user"}
    return found | {column: column for column in table.columns if column not in taken}
