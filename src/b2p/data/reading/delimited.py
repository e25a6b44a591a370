"""CSV and its kin. Every cell is read as text, so that "007" and "NA" survive."""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import islice

import polars as pl

from b2p.data.reading.grid import data_rows
from b2p.data.reading.header import HEAD_ROWS, find_layout
from b2p.data.reading.quoting import standardise_quotes
from b2p.data.reading.separators import find_separator
from b2p.data.reading.table import ROW, Table, refusing
from b2p.errors import InputError

_SAMPLE_BYTES = 1 << 16
_SURPLUS = "__surplus__"


def delimited_table(
    name: str, data: bytes, given_separator: str | None, known: Mapping[str, bool]
) -> Table:
    typed = find_separator(name, _sample(data), given_separator, known)
    # Polars splits on one byte. MovieLens, whose separator has two, never quotes.
    separator = typed if len(typed.encode()) == 1 else "\x1f"
    if separator != typed:
        data = data.replace(typed.encode(), separator.encode())
    data, quote = (data, None) if typed == "::" else standardise_quotes(name, data, separator)
    broken = f"{name} cannot be read as a table"

    reader = csv.reader(
        io.StringIO(_sample(data), newline=""),
        delimiter=separator,
        quotechar=quote,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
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
            cells = grid.select(*columns, _SURPLUS, ROW).collect()
            if cells[_SURPLUS].null_count() < cells.height:
                long = cells.filter(pl.col(_SURPLUS).str.strip_chars() != "")[ROW]
                if len(long):
                    raise InputError(
                        f"{table.place([long[0]])}: more fields than the {len(layout.columns)} "
                        f"expected; a value that holds {typed!r} needs quotes around it"
                    )
            return data_rows(cells.drop(_SURPLUS), grid, layout)

    table = Table(name, layout.columns, load, locate, "line", layout.first_rows, layout.dated)
    return table


def _sample(data: bytes) -> str:
    return data[: data.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode()
