"""Which column of a table plays which role."""

from collections.abc import Iterable

from b2p.data.reading.options import ReadOptions, named_column
from b2p.data.reading.spellings import SPELLINGS, name_key
from b2p.data.reading.table import Table
from b2p.errors import InputError


def find_columns(
    table: Table, roles: Iterable[str], options: ReadOptions, *, strict: Iterable[str] = ()
) -> dict[str, str]:
    """The column of each role that the table has: the one given, else the best spelt.

    One set of options serves several files, so only a `strict` role's given column must exist.
    """
    by_key = {name_key(column): column for column in reversed(table.columns)}
    found = {}
    for role in roles:
        if (given := named_column(options, role)) is None:
            continue
        if column := given if given in table.columns else by_key.get(name_key(given)):
            found[role] = column
        elif role in strict:
            raise InputError(
                f"{table.name} has no column {given!r} for --{role}-col; {columns_found(table)}"
            )
    for role in roles:
        spelt = (by_key[key] for key in SPELLINGS[role] if key in by_key)
        if column := next((column for column in spelt if column not in found.values()), None):
            found.setdefault(role, column)
    return found


def fill_by_position(table: Table, found: dict[str, str], roles: Iterable[str]) -> None:
    """In a table with no header, give each role that has no column the next one with values."""
    if table.first_rows is not None:
        free = iter(free_columns(table, found))
        for role in roles:
            if role not in found and (column := next(free, None)):
                found[role] = column


def free_columns(table: Table, found: dict[str, str]) -> dict[str, list[str]]:
    """The first values of each column that has no role yet, in a table with no header."""
    columns = zip(table.columns, zip(*table.first_rows or (), strict=True), strict=False)
    return {
        column: [value for value in values if value]
        for column, values in columns
        if any(values) and column not in found.values()
    }


def require(table: Table, found: dict[str, str], *roles: str) -> None:
    for role in roles:
        if role not in found:
            fix = f"name one with --{role}-col"
            if table.swept:
                fix += ", or name the files to read in place of their folder"
            elif len(table.columns) == 1 and table.unit == "line":
                fix += ", or the separator with --sep"
            raise InputError(f"{table.name} has no {role} column; {columns_found(table)}; {fix}")
    if len({found[role] for role in roles}) < len(roles):
        raise InputError(f"{table.name}: the {' and the '.join(roles)} need different columns")


def columns_found(table: Table) -> str:
    if table.first_rows is not None:
        return f"it has no header, and {len(table.columns)} column(s) numbered from 1"
    names = ", ".join(repr(column[:40]) for column in table.columns[:20]) or "none"
    return f"the columns found are {names}{', …' if len(table.columns) > 20 else ''}"
