"""Lists of users or items, and the ranked lists of another recommender."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack

import polars as pl

from b2p.data.reading.columns import fill_by_position, find_columns, free_columns, require
from b2p.data.reading.numbers import parse_numbers
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.rows import Rows
from b2p.data.reading.sources import Source, open_tables
from b2p.data.reading.spellings import SPELLINGS, name_key
from b2p.data.reading.table import EmptyFile, Table, refusing
from b2p.errors import InputError

_LIST_ROLES = ("user", "item", "rank", "score")
_TOO_WIDE = (pl.UInt64, pl.Int128, pl.UInt128)


def read_ids(
    source: Source, role: Literal["user", "item"], **options: Unpack[ReadOptions]
) -> pl.Series:
    """The distinct ids in the order given, without blanks. A list of items may be empty."""

    def column(table: Table) -> dict[str, str]:
        found = find_columns(table, (role, "id"), options)
        if role not in found and (other := found.get("id") or _only_column(table, role)):
            found[role] = other
        elif role not in found and len(table.first_rows or ()) == 1:
            raise InputError(f"{table.name} has one line of several fields; give one {role} a line")
        elif role not in found and _is_split_id(table):
            raise InputError(f"{table.name}: ids that hold a separator need a header, {role}_id")
        fill_by_position(table, found, (role,))
        require(table, found, role)
        return {role: found[role]}

    try:
        rows = Rows.stack((t, column(t)) for t in open_tables(source, (role, "id"), options))
    except EmptyFile as empty:
        # Among several files, it would hide the others' ids.
        alone = isinstance(source, str | PathLike) and Path(source) == Path(empty.name)
        if role == "user" or not alone:
            raise
        return pl.Series("item_id", [], pl.String)
    ids = rows.frame[role].drop_nulls().unique(maintain_order=True)
    if ids.is_empty() and role == "user":
        raise InputError(f"{rows.name} has a header but no users")
    return ids.alias(f"{role}_id")


def read_lists(source: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """user_id, item_id and rank from 1: by the source's rank, else its score, else row order."""
    return _renumbered(_list_rows(_list_tables(source, options)))


def scan_lists(source: Source, **options: Unpack[ReadOptions]) -> pl.LazyFrame:
    """As `read_lists`, but whole-number ranks stay as they are, and rows in their order.

    That spares a sort, and a typed file of whole numbers is not even loaded.
    """
    parts = _list_tables(source, options)
    table, found = first = next(parts)
    second = list(islice(parts, 1))
    if table.scan is not None and not second and "rank" in found:
        scan = table.scan.select(pl.selectors.by_name(found[r]).alias(r) for r in _LIST_ROLES[:3])
        if all(t.is_integer() and t not in _TOO_WIDE for t in scan.collect_schema().values()):
            with refusing(f"{table.name} cannot be read", OSError):
                blanks = scan.select("user", "item").null_count().collect().row(0)
            if not any(blanks):
                return _as_ranked(scan.cast(pl.Int64))
    rows = _list_rows(chain([first], second, parts))
    if "rank" in rows.frame:
        ranks = _numbers(rows, "rank")
        if ranks.cast(pl.Int64, strict=False).eq_missing(ranks).all():
            return _as_ranked(rows.frame.lazy())
    return _renumbered(rows).lazy()


def _as_ranked(rows: pl.LazyFrame) -> pl.LazyFrame:
    rank = pl.col("rank").cast(pl.Int64).fill_null(2**62)  # A blank rank comes last.
    return rows.select(user_id="user", item_id="item", rank=rank)


def _list_tables(source: Source, options: ReadOptions) -> Iterator[tuple[Table, dict[str, str]]]:
    for table in open_tables(source, _LIST_ROLES, options):
        found = find_columns(table, _LIST_ROLES, options)
        fill_by_position(table, found, ("user", "item"))
        require(table, found, "user", "item")
        if free_columns(table, found):
            raise InputError(f"{table.name} needs a header, to tell a rank from a score")
        if "rank" in found:
            found.pop("score", None)
        yield table, found


def _list_rows(parts: Iterable[tuple[Table, dict[str, str]]]) -> Rows:
    rows = Rows.stack(parts)
    for role in ("user", "item"):
        rows.note(rows.frame[role].is_null(), f"are in a list but have no {role}", leave_out=True)
    if rows.frame.is_empty():
        raise InputError(f"{rows.name} has a header but no lists")
    for note in rows.notes:
        note.log()
    return rows


def _renumbered(rows: Rows) -> pl.DataFrame:
    order = [pl.col("first_seen")]
    if "rank" in rows.frame:
        order.append(pl.lit(_numbers(rows, "rank")))
    if "score" in rows.frame:
        order.append(-pl.lit(_numbers(rows, "score")))
    return (
        rows.frame.select(user_id="user", item_id="item")
        .with_row_index("first_seen")
        .with_columns(pl.col("first_seen").min().over("user_id"))
        .sort(order, nulls_last=True, maintain_order=True)
        .unique(["user_id", "item_id"], keep="first", maintain_order=True)
        .select("user_id", "item_id", rank=pl.int_range(1, pl.len() + 1).over("user_id"))
    )


def _numbers(rows: Rows, role: str) -> pl.Series:
    return rows.parse_numbers(role, lambda column: parse_numbers(column, role))


def _only_column(table: Table, role: str) -> str | None:
    """The column of a bare list, unless its name says that it lists the other kind of id."""
    other = SPELLINGS["item" if role == "user" else "user"]
    only = len(table.columns) == 1 and name_key(table.columns[0]) not in other
    return table.columns[0] if only else None


def _is_split_id(table: Table) -> bool:
    """Whether two bare columns look like the halves of ids such as `auth0|12`."""
    return len(table.columns) == 2 and len({row[0] for row in table.first_rows or ()}) == 1
