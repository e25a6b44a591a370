"""CSV and its kin. Every cell is read as text, so that "007" and "NA" survive."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from itertools import islice

import polars as pl

from b2p.data.reading.dialect import Dialect, find_dialect
from b2p.data.reading.grid import data_rows
from b2p.data.reading.header import HEAD_ROWS, find_layout
from b2p.data.reading.table import ROW, Table, refusing
from b2p.errors import InputError

_SAMPLE_BYTES = 1 << 16
_SURPLUS = "__surplus__"


def delimited_table(
    name: str, data: bytes, separator: str | None, known: Mapping[str, bool]
) -> Table:
    dialect = find_dialect(name, _sample(data), separator)
    data, separator = _standardise(data, dialect)
    broken = f"{name} has a quote that is out of place or never closed"

    reader = csv.reader(
        io.StringIO(_sample(data).decode(), newline=""),
        delimiter=separator,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
    )
    with refusing(broken, csv.Error):
        head = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
    layout = find_layout([row for row, _ in head], known)
    if layout is None:
        raise InputError(f"{name} is empty")
    skipped = head[layout.start - 1][1] if layout.start else 0
    grid = pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        quote_char=dialect.quote,
        skip_lines=skipped,
        schema=dict.fromkeys([*layout.columns, _SURPLUS], pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        raise_if_empty=False,
    ).with_row_index(ROW)

    def locate(rows: Sequence[int]) -> list[int]:
        inside = [0] * len(rows)
        if dialect.quote and dialect.quote.encode() in data:
            breaks = pl.sum_horizontal(pl.exclude(ROW).str.count_matches("\n", literal=True))
            counts = grid.head(max(rows) + 1).select(breaks.cum_sum() - breaks).collect()
            inside = counts.to_series().gather(rows).to_list()
        return [skipped + row + extra + 1 for row, extra in zip(rows, inside, strict=True)]

    def load(columns: Sequence[str]) -> pl.DataFrame:
        with refusing(broken):
            cells = grid.select(*columns, _SURPLUS, ROW).collect()
            if cells[_SURPLUS].null_count() < cells.height:
                long = cells.filter(pl.col(_SURPLUS).str.strip_chars() != "")[ROW]
                if len(long):
                    raise InputError(
                        f"{table.place([long[0]])}: more than {len(layout.columns)} fields; "
                        f"a value that holds {dialect.separator!r} needs quotes around it"
                    )
            return data_rows(cells.drop(_SURPLUS), grid, layout)

    table = Table(name, layout.columns, load, locate, "line", layout.first_rows)
    return table


def _sample(data: bytes) -> bytes:
    return data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or None]


def _standardise(data: bytes, dialect: Dialect) -> tuple[bytes, str]:
    """The text in a dialect that Polars parses, and its separator."""
    separator = dialect.separator.encode()
    if len(separator) > 1:
        data, separator = data.replace(separator, b"\x1f"), b"\x1f"
    if dialect.backslash_escapes:
        data = re.sub(rb'\\(["\\])', lambda match: b'""' if match[1] == b'"' else b"\\", data)
    return data, separator.decode()
