"""Columns that the user names, from any file or frame that the one reader opens."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

import polars as pl

from b2p.data.reading import ReadOptions, Source
from b2p.data.reading.cells import MISSING, as_text, refuse_any
from b2p.data.reading.columns import columns_found, find_columns
from b2p.data.reading.numbers import parse_numbers
from b2p.data.reading.rows import Rows
from b2p.data.reading.sources import open_tables
from b2p.data.reading.spellings import name_key
from b2p.data.reading.table import Table
from b2p.errors import InputError

Parser = Callable[[pl.Series], pl.Series]

SPELLINGS = {
    "variant": ("variant", "variation", "arm", "group", "testgroup", "bucket", "version"),
    "action": ("action", "variant", "arm", "itemid"),
    "time": ("firstexposure", "exposedat", "assignedat", "timestamp", "datetime", "date", "time"),
    "history": ("history", "historylength"),
    "probability": ("probability", "propensity", "propensityscore", "pscore"),
    "items": ("items", "itemids"),
    "reward": ("reward", "click", "clicked", "converted"),
}
# In the languages whose spreadsheets translate TRUE and FALSE when they save.
_YES = """true t yes y wahr ja vrai oui verdadero sí si vero sì waar verdadeiro sim sant
sand sann tosi prawda pravda igaz doğru истина"""
_NO = """false f no n falsch nein faux non falso onwaar nee não nej nei falskt falsk usann epätosi
fałsz nepravda hamis yanliş yanlış ложь"""
_MISSING = [*MISSING, "nan", "-", "."]
_WORDS = (
    dict.fromkeys(_YES.split(), "1") | dict.fromkeys(_NO.split(), "0") | dict.fromkeys(_MISSING)
)


def tables_of(source: Source, options: ReadOptions, *named: str | None) -> Iterator[Table]:
    """The source's tables. The header is the row with the most of these or of the usual names."""
    names = [*filter(None, named), *chain(*SPELLINGS.values())]
    return open_tables(source, ("user", "time"), options, names)


def column_named(table: Table, name: str) -> str | None:
    """As written, or else apart from case and punctuation."""
    if name in table.columns:
        return name
    alike = [column for column in table.columns if name_key(column) == name_key(name)]
    return alike[0] if len(alike) == 1 and name_key(name) else None


def required(table: Table, name: str, option: str) -> str:
    if (column := column_named(table, name)) is None:
        raise InputError(
            f"{table.name} has no column {name!r} for {option}; {columns_found(table)}"
        )
    return column


def role_columns(
    table: Table, given: Mapping[str, str | None], needed: Sequence[str], options: ReadOptions
) -> dict[str, str]:
    """The column of the user and of each role in `given`: the one named, else the best spelt."""
    found = {role: required(table, name, f"--{role}-col") for role, name in given.items() if name}
    for role in given.keys() - found.keys():
        spelt = (column_named(table, name) for name in SPELLINGS[role])
        if column := next((name for name in spelt if name and name not in found.values()), None):
            found[role] = column
    # Unless it holds dates, `time` is as likely the time that a user spent.
    vague = name_key(found.get("time", "")) == "time" and found["time"] not in table.dated
    if vague and not given["time"] and "time" not in needed:
        del found["time"]
    user = find_columns(table, ("user", "id"), options, strict=("user",))
    # A column of `users` or `visitors` is more often a count than an id.
    column = user.get("user") or user.get("id")
    if column and (options.get("user_col") or not name_key(column).endswith("rs")):
        found["user"] = column
    for role in needed:
        if role not in found:
            raise InputError(
                f"{table.name} has no {role} column; {columns_found(table)}; "
                f"name one with --{role}-col"
            )
    return found


def stacked(
    parts: Sequence[tuple[Table, Mapping[str, str]]], parsers: Mapping[str, Parser] | None = None
) -> Rows:
    """The roles that all the tables have. Each is parsed before the next is read.

    A cell takes four times the memory as text, and a column's pass over a file is cheap.
    """
    rows = None
    for role in parts[0][1]:
        if not all(role in found for _, found in parts):
            continue
        one = Rows.stack((table, {role: found[role]}) for table, found in parts)
        if one.frame.is_empty():
            raise InputError(f"{one.name} has a header but no rows")
        if parsers and role in parsers:
            (one.parse if role in ("variant", "time") else one.parse_numbers)(role, parsers[role])
        rows = rows or one
        rows.frame = rows.frame.with_columns(one.frame[role])
    assert rows is not None
    return rows


def parse_outcomes(column: pl.Series) -> pl.Series:
    """Numbers, with 1 for True or yes, 0 for False or no, and null for blank or NA."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return parse_numbers(column.cast(pl.Float64).fill_nan(None), "number")
    text = column if column.dtype == pl.String else as_text(column)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return parse_numbers(numbers.fill_nan(None), "number")
    # Few values are distinct where they are words, so each is worked out once.
    distinct = text.unique(maintain_order=True).drop_nulls()
    plain = as_text(distinct)
    words = plain.str.to_lowercase()
    plain = words.replace(_WORDS).zip_with(words.is_in(list(_WORDS)).fill_null(False), plain)
    try:
        values = parse_numbers(plain, "number")
    except InputError:
        parse_numbers(text.replace_strict(distinct, plain), "number, yes or no")  # to name the row
        raise
    return text.replace_strict(distinct, values, return_dtype=pl.Float64)


def parse_probabilities(column: pl.Series) -> pl.Series:
    values = parse_numbers(column, "probability")
    inside = ((values > 0) & (values <= 1)).fill_null(False)
    refuse_any(column, ~inside, "is not a choice's probability, which is above 0 and at most 1")
    return values


def parse_lengths(column: pl.Series) -> pl.Series:
    values = parse_outcomes(column)
    refuse_any(column, (values < 0) | (values != values.floor()), "is not a history's length")
    return values.clip(0, 2**31 - 1).cast(pl.Int32)


def label_key(name: str) -> str:
    """Names that differ only in case, or in how Unicode writes them, are one variant's."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def parse_labels(column: pl.Series) -> pl.Series:
    """Names as an Enum, each in its commonest spelling."""
    counts = column.drop_nulls().alias("name").value_counts()
    distinct = counts.sort("count", "name", descending=True)["name"]
    first: dict[str, str] = {}
    labels = [name and first.setdefault(label_key(name), name) for name in as_text(distinct)]
    kind = pl.Enum(sorted(first.values()))
    if not first:
        return pl.Series([None] * len(column), dtype=kind)
    return column.replace_strict(distinct, pl.Series(labels, dtype=kind), return_dtype=kind)
