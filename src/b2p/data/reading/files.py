"""A file's format, told by its first bytes rather than its name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from b2p.data.reading.archives import unpacked
from b2p.data.reading.decoding import to_utf8
from b2p.data.reading.delimited import delimited_table
from b2p.data.reading.frames import stored_table
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.records import is_json, json_table
from b2p.data.reading.spellings import names_users
from b2p.data.reading.table import EmptyFile, Table
from b2p.data.reading.workbooks import workbook_table
from b2p.errors import InputError

_PARQUET = b"PAR1"
# Many sites' "export to Excel" is a web page named .xls.
_is_markup = re.compile(rb"\s*<(\?xml|!doctype|html|table|meta|head|div|style)\b", re.I).match


def file_tables(path: Path, options: ReadOptions, known: Mapping[str, bool]) -> Iterator[Table]:
    try:
        with path.open("rb", buffering=0) as file:
            # A pipe can be read only once, whereas Polars reads just the needed parts of a file.
            start = file.read(len(_PARQUET)) if path.is_file() else b""
            if start:
                file.seek(0)
            data = None if start == _PARQUET else file.readall()
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    if data is None:
        yield stored_table(str(path), pl.scan_parquet(path, glob=False), "a Parquet")
    else:
        yield from tables_in(str(path), data, options, known)


def tables_in(
    name: str, data: bytes, options: ReadOptions, known: Mapping[str, bool]
) -> Iterator[Table]:
    for inner, content in unpacked(name, data, names_users(known)):
        yield replace(_table(inner, content, options, known), swept=inner != name)


def _table(name: str, data: bytes, options: ReadOptions, known: Mapping[str, bool]) -> Table:
    if data.startswith(_PARQUET):
        return stored_table(name, pl.scan_parquet(data), "a Parquet")
    if data.startswith(b"ARROW1\0"):
        return stored_table(name, pl.scan_ipc(data), "an Arrow")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_table(name, data, options.get("sheet"), known)
    data = to_utf8(name, data, options.get("encoding"))
    if not data or data.isspace():
        raise EmptyFile(name)
    if _is_markup(data):
        raise InputError(f"{name} is HTML or XML; open it in a spreadsheet and save it as .xlsx")
    if is_json(data):
        return json_table(name, data, known)
    return delimited_table(name, data, options.get("sep"), known)
