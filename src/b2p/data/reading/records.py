"""JSON Lines, and JSON arrays of objects or of ids."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from b2p.data.reading.frames import polars_table
from b2p.data.reading.spellings import name_key
from b2p.data.reading.table import EmptyFile, Table, check_width, refusing
from b2p.errors import InputError

DEEPEST_JSON, MOST_KEYS = 64, 5000

_BLOCK = 2**22
# Past any comments too: they are not JSON, but the records below must not be taken for CSV.
_START = re.compile(
    rb'\s*+(?:[#/`][^\n]*\n\s*+){0,20}(\{\s*"|\[\s*([{\[\]]|("[^"]*"|\d+)\s*[,\]]))'
)
_UP_TO_NAN = re.compile(rb'((?:[^"N]++|"(?:[^"\\]++|\\.)*+"?)*+)(NaN)?', re.S)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)


def is_json(data: bytes) -> bool:
    start = _START.match(data)
    # "[2024] Sales" is a title.
    return start is not None and (not start[3] or data[-100:].rstrip().endswith(b"]"))


def json_table(name: str, data: bytes, known: Mapping[str, bool]) -> Table:
    _check_depth(name, data)
    if b"NaN" in data:  # How Python writes pandas' missing values, though it is not JSON.
        data = _UP_TO_NAN.sub(lambda part: part[1] + b"null" * bool(part[2]), data)
    listed = _listed_as_lines(name, data, known)
    lines = data if listed is None else listed
    if not lines:
        raise EmptyFile(name)
    _check_keys(name, lines)
    fault = "is not a list of JSON objects"
    with refusing(f"{name} {fault}"):
        try:
            schema = pl.scan_ndjson(lines, infer_schema_length=None).collect_schema()
        except pl.exceptions.PolarsError:
            for number, line in _numbered(lines):  # Polars does not say where the fault is.
                _decode(name, line, msgspec.Raw, number)
            raise
    check_width(name, sum(map(_width, schema.values())))
    table = polars_table(name, pl.scan_ndjson(lines, schema=schema), fault)
    if listed is not None:
        return replace(table, unit="record", scan=None)

    def locate(rows: Sequence[int]) -> list[int]:
        numbered = _numbered(lines)
        return [numbered[row][0] for row in rows]

    return replace(table, locate=locate, unit="line", scan=None)


def _listed_as_lines(name: str, data: bytes, known: Mapping[str, bool]) -> bytes | None:
    """The records of an array, bare or as in {"events": [...]}; None if these are lines already."""
    if not re.match(rb"\s*\[", data):
        fields: dict[str, msgspec.Raw] = {}
        if re.match(rb"\s*\{\s*\n", data):
            fields, alone = _decode(name, data, dict[str, msgspec.Raw]), _one_line(data)
        else:
            alone = None
            with suppress(msgspec.DecodeError):
                fields = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        arrays = [raw for raw in fields.values() if re.match(rb"\[\s*\{", memoryview(raw))]
        # One record may hold a list of objects too, but beside the columns that are wanted.
        wanted = [known[key] for key in map(name_key, fields) if key in known]
        if len(arrays) != 1 or any(wanted) or len(wanted) > 1:
            return alone
        data = bytes(arrays[0])
    records = _decode(name, data, list[msgspec.Raw])
    if records and bytes(records[0])[:1] not in b"[{":
        records = [b'{"id":%b}' % record for record in records]
    return _one_line(b"\0".join(records)).replace(b"\0", b"\n")


def _one_line(document: bytes) -> bytes:
    return document.replace(b"\n", b" ")


def _decode(name: str, document: bytes, kind: Any, first_line: int = 1) -> Any:
    try:
        return msgspec.json.decode(document, type=kind)
    except msgspec.DecodeError as error:
        cause, _, at = str(error).removeprefix("JSON is malformed: ").partition(" (byte ")
        line = first_line + document.rstrip().count(b"\n", 0, int(at[:-1]) if at else None)
        raise InputError(f"{name} line {line}: not valid JSON ({cause.lower()})") from None


def _numbered(data: bytes) -> list[tuple[int, bytes]]:
    return [(number, line) for number, line in enumerate(data.split(b"\n"), 1) if line.strip()]


def _check_depth(name: str, data: bytes) -> None:
    """Polars recurses into each level, and ends the process if its stack overflows."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(data.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    quoted = np.logical_xor.accumulate(marks == ord('"'))
    if _STEPS[marks[~quoted]].cumsum(dtype=np.int32).max(initial=0) > DEEPEST_JSON:
        raise InputError(f"{name} is JSON that is nested more than {DEEPEST_JSON} deep")


def _check_keys(name: str, lines: bytes) -> None:
    """Polars' time to find the types grows with the square of the keys, as where they are ids."""
    keys: set[str] = set()
    for start in range(0, len(lines), _BLOCK):
        # Most logs repeat their keys, so the rest of a block matters only if its start has news.
        if not keys.issuperset(_keys_in(lines[start : start + _BLOCK // 16])):
            keys.update(_keys_in(lines[start : start + _BLOCK]))
        if len(keys) > MOST_KEYS:
            raise InputError(
                f"{name} is JSON with over {MOST_KEYS:,} different keys; "
                'give a list of records, such as {"user_id": 7, "item_id": 12}'
            )


def _keys_in(text: bytes) -> pl.Series:
    found = pl.Series([text.decode(errors="ignore")]).str.extract_all(r"""[{,]\s*"[^"]*"\s*:""")
    return found.explode().drop_nulls().unique().str.strip_chars("{,: \t")


def _width(dtype: Any) -> int:
    """Every key, at any depth, takes room in every row."""
    if isinstance(dtype, pl.Struct):
        return sum(_width(field.dtype) for field in dtype.fields)
    return _width(dtype.inner) if isinstance(dtype, pl.List) else 1
