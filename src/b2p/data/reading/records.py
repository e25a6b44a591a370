"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from b2p.data.reading.frames import polars_table
from b2p.data.reading.table import Table, refusing
from b2p.errors import InputError

# Past any comments too: they are not JSON, but the records below must not be taken for CSV.
is_json = re.compile(rb'\s*(?:[#/`][^\n]*\n\s*){0,20}(\{\s*"|\[\s*[{\]])').match


def json_table(name: str, data: bytes) -> Table:
    is_document = re.match(rb"\s*(\[|\{\s*\n)", data) is not None
    with refusing(f"{name} is not a list of JSON objects"):
        try:
            read = pl.read_json if is_document else pl.read_ndjson
            frame = read(data, infer_schema_length=None)
        except pl.exceptions.PolarsError:
            # Polars does not say where the fault is.
            _check_syntax(name, [(1, data)] if is_document else _lines(data))
            raise
        lists = [c for c in frame if isinstance(c.dtype, pl.List) and c.dtype.inner == pl.Struct]
        if frame.width == frame.height == len(lists) == 1:  # A wrapper: {"events": [...]}.
            frame, is_document = lists[0][0].struct.unnest(), True
    if frame.is_empty():
        raise InputError(f"{name} is empty")
    table = polars_table(name, frame.lazy())
    if is_document:
        return replace(table, unit="record")

    def locate(rows: Sequence[int]) -> list[int]:
        lines = _lines(data)
        return [lines[row][0] for row in rows]

    return replace(table, locate=locate, unit="line")


def _lines(data: bytes) -> list[tuple[int, bytes]]:
    return [(number, line) for number, line in enumerate(data.split(b"\n"), 1) if line.strip()]


def _check_syntax(name: str, documents: list[tuple[int, bytes]]) -> None:
    for first_line, document in documents:
        try:
            json.loads(document)
        except json.JSONDecodeError as error:
            line = first_line + error.lineno - 1
            raise InputError(f"{name} line {line}: not valid JSON ({error.msg})") from None
