"""CSV and its kin. Every cell is read as text, so that "007" and "NA" survive."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import polars as pl

from b2p.data.reading.footer import TAIL_ROWS, footer_rows
from b2p.data.reading.grid import data_rows
from b2p.data.reading.header import HEAD_ROWS, find_layout
from b2p.data.reading.quoting import standardise_quotes
from b2p.data.reading.separators import find_separator
from b2p.data.reading.table import ROW, EmptyFile, Table, check_width, refusing
from b2p.errors import InputError

LONGEST_LINE = 2**23

_SAMPLE_BYTES = 1 << 16
_SURPLUS = "__surplus__"


def delimited_table(
    name: str, data: bytes, given_separator: str | None, known: Mapping[str, bool]
) -> Table:
    _check_lines(name, data)
    typed = find_separator(name, _sample(data), given_separator, known)
    # Polars splits on one byte. MovieLens, whose separator has two, never quotes.
    separator = typed if len(typed.encode()) == 1 else "\x1f"
    if separator != typed:
        data = data.replace(typed.encode(), separator.encode())
    data, quote = (data, None) if typed == "::" else standardise_quotes(name, data, separator)
    broken = f"{name} cannot be read as a table"

    quoting: Any = csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE
    split = partial(csv.reader, delimiter=separator, quotechar=quote, quoting=quoting)
    reader = split(io.StringIO(_sample(data), newline=""))
    with refusing(broken, csv.Error):
        head = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    check_width(name, max(len(row) for row, _ in head))
    layout = find_layout([row for row, _ in head], known)
    if layout is None and len(head) == HEAD_ROWS:
        raise InputError(f"{name} has nothing in its first {HEAD_ROWS} lines")
    if layout is None:
        raise EmptyFile(name)
    skipped = head[layout.start - 1][1] if layout.start else 0
    tail = _last_lines(data, skipped, quote)
    with refusing(broken, csv.Error):
        last = [next(split([line.decode()]), []) for line in tail]
    if footer := footer_rows(name, last, len(layout.columns)):
        data = data[: -sum(map(len, tail[-footer:]))]
    grid = pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        quote_char=quote,
        skip_lines=skipped,
        schema=dict.fromkeys([*layout.columns, _SURPLUS], pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    ).with_row_index(ROW)

    def locate(rows: Sequence[int]) -> list[int]:
        inside = [0] * len(rows)
        if quote and quote.encode() in data:
            breaks = pl.sum_horizontal(pl.exclude(ROW).str.count_matches("\n", literal=True))
            counts = grid.head(max(rows) + 1).select(breaks.cum_sum() - breaks).collect()
            inside = counts.to_series().gather(list(rows)).to_list()
        return [skipped + row + extra + 1 for row, extra in zip(rows, inside, strict=True)]

    def load(columns: Sequence[str]) -> pl.DataFrame:
        with refusing(broken):
            cells = grid.select(pl.selectors.by_name(*columns, _SURPLUS, ROW)).collect()
            if cells[_SURPLUS].null_count() < cells.height:
                long = cells.filter(pl.col(_SURPLUS).str.strip_chars() != "")[ROW]
                if len(long):
                    raise InputError(
                        f"{name} line {locate([long[0]])[0]}: more fields than the "
                        f"{len(layout.columns)} expected; a value that holds {typed!r} needs "
                        "quotes around it"
                    )
            return data_rows(cells.drop(_SURPLUS), grid, layout)

    table = Table(name, layout.columns, load, locate, "line", layout.first_rows, layout.dated)
    # Semicolons come from where the comma is decimal, though not only from there.
    return replace(table, decimals=layout.decimals or (".," if typed == ";" else ""))


def _check_lines(name: str, data: bytes) -> None:
    at = 0
    while len(data) - at > LONGEST_LINE:
        if (end := data.rfind(b"\n", at, at + LONGEST_LINE + 1)) < 0:
            line = data.count(b"\n", 0, at) + 1
            raise InputError(f"{name} line {line} is longer than {LONGEST_LINE >> 20} MB")
        at = end + 1
    # The csv module has one limit for the process, and a long article exceeds it.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def _last_lines(data: bytes, skipped: int, quote: str | None) -> list[bytes]:
    """Those near the end that are sure to be whole rows, and not among the first `skipped`."""
    first = skipped if len(data) <= _SAMPLE_BYTES else 1
    lines = data[-_SAMPLE_BYTES:].splitlines(keepends=True)[first:][-TAIL_ROWS:]
    torn = [at for at, line in enumerate(lines, 1) if quote and line.count(quote.encode()) % 2]
    return lines[max(torn, default=0) :]


def _sample(data: bytes) -> str:
    return data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode()
