"""Rows of several tables stacked by role, each still knowing its file and line."""

import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import polars as pl

from b2p.data.ids import clean_ids
from b2p.data.reading.cells import BadCell, as_text
from b2p.data.reading.numbers import ungrouped
from b2p.data.reading.table import ROW, Table
from b2p.errors import InputError

_TABLE = "__table__"
_PLACES_SHOWN = 3


@dataclass(frozen=True)
class Note:
    """Something to tell the user about some rows: "{rows} rows {reason}"."""

    rows: int
    reason: str
    left_out: bool

    def log(self) -> None:
        """For a reader whose result has no place for notes."""
        logging.getLogger("b2p").info("Left out the rows that %s: %d.", self.reason, self.rows)


@dataclass
class Rows:
    frame: pl.DataFrame
    tables: list[Table]
    columns: list[Mapping[str, str]]  # For each table, the column that each role came from.
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def stack(cls, parts: Iterable[tuple[Table, Mapping[str, str]]]) -> "Rows":
        """Load each table's columns under their roles' names, with users and items as clean ids."""
        tables: list[Table] = []
        chosen, frames = [], []
        for table, columns in parts:
            _check_alike(tables[-1] if tables else table, table)
            frames.append(_load(table, columns).with_columns(pl.lit(len(tables)).alias(_TABLE)))
            tables.append(table)
            chosen.append(columns)
        return cls(_concatenate(frames), tables, chosen)

    @property
    def name(self) -> str:
        others = len(self.tables) - 1
        return self.tables[0].name + (f" (and {others} more)" if others else "")

    def count_from(self, tables: list[int]) -> int:
        return int(self.frame[_TABLE].is_in(tables).sum())

    def values(self) -> pl.DataFrame:
        return self.frame.drop(ROW, _TABLE)

    def parse(self, role: str, parser: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """Replace a column by its parsed values, and say where any bad cell is."""
        try:
            parsed = parser(self.frame[role]).alias(role)
        except BadCell as bad:
            raise InputError(f"{self._places(self.frame[bad.index])}: {bad}") from None
        self.frame = self.frame.with_columns(parsed)
        return parsed

    def parse_numbers(self, role: str, parser: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """`parse`, once the files' other numbers have settled what 1.234 means."""
        decimals = "".join(sorted({mark for table in self.tables for mark in table.decimals}))
        return self.parse(role, lambda column: parser(ungrouped(column, decimals)))

    def note(self, which: pl.Series, reason: str, *, leave_out: bool = False) -> None:
        if count := int(which.sum()):
            places = self._places(self.frame[which.arg_true().head(_PLACES_SHOWN)])
            more = ", …" if count > _PLACES_SHOWN else ""
            self.notes.append(Note(count, f"{reason} ({places}{more})", leave_out))
            if leave_out:
                self.frame = self.frame.filter(~which.fill_null(False))

    def _places(self, rows: pl.DataFrame) -> str:
        by_table = rows.group_by(_TABLE, maintain_order=True).agg(ROW)
        return "; ".join(self.tables[table].place(indices) for table, indices in by_table.rows())


def _check_alike(one: Table, other: Table) -> None:
    """With no headers, nothing else would show that a folder holds more than one kind of file."""
    bare = all(table.swept and table.first_rows for table in (one, other))
    if bare and len(one.columns) != len(other.columns):
        raise InputError(
            f"{one.name} has {len(one.columns)} columns and {other.name} has {len(other.columns)}, "
            "with no headers; name the files to read in place of their folder"
        )


def _load(table: Table, columns: Mapping[str, str]) -> pl.DataFrame:
    loaded = table.load(list(dict.fromkeys(columns.values())))
    by_role = {role: loaded[name] for role, name in columns.items()}
    ids = [role for role in ("user", "item") if role in by_role]
    try:
        # Cleaning text ids costs as much as loading them, and takes one core for each column.
        with ThreadPoolExecutor() as pool:
            by_role.update(zip(ids, pool.map(clean_ids, [by_role[r] for r in ids]), strict=True))
    except (InputError, pl.exceptions.ComputeError) as error:
        raise InputError(f"{table.name}: {error}".partition("\n")[0]) from None
    return pl.DataFrame(by_role | {ROW: loaded[ROW]})


def _concatenate(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Where the tables disagree on a column's type it becomes text, which every parser accepts."""
    if len(frames) == 1:
        return frames[0]
    for name in {name for frame in frames for name in frame.columns}:
        holders = {at: frame[name] for at, frame in enumerate(frames) if name in frame}
        types = {column.dtype for column in holders.values() if column.count()}
        dtype = types.pop() if len(types) == 1 else None
        for at, column in holders.items():
            if dtype is None:
                column = as_text(column)
            elif column.dtype != dtype:
                column = pl.Series(name, [None] * len(column), dtype)
            frames[at] = frames[at].with_columns(column)
    return pl.concat(frames, how="diagonal")
