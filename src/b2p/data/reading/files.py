"""A file's format, told by its first bytes rather than its name, and its compression."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath

import polars as pl

from b2p.data.reading.decoding import to_utf8
from b2p.data.reading.delimited import delimited_table
from b2p.data.reading.frames import polars_table
from b2p.data.reading.options import ReadOptions
from b2p.data.reading.records import is_json, json_table
from b2p.data.reading.table import Table, refusing
from b2p.data.reading.workbooks import workbook_table
from b2p.errors import InputError

_PARQUET = b"PAR1"
_BAD_PARQUET = "is a Parquet file that is cut short or damaged"
_NOT_DATA = re.compile(r"^([._~]|readme|licen[cs]e)|\.(md|pdf|html|log|py|b2p)$", re.IGNORECASE)


def is_data(member: PurePath) -> bool:
    """Whether a file in a folder or an archive is data, unlike _SUCCESS, a lock or a README."""
    return not any(map(_NOT_DATA.search, member.parts))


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
        yield polars_table(str(path), pl.scan_parquet(path, glob=False), _BAD_PARQUET)
    else:
        yield from tables_in(str(path), data, options, known)


def tables_in(
    name: str, data: bytes, options: ReadOptions, known: Mapping[str, bool]
) -> Iterator[Table]:
    data = _decompress(name, data)
    if data.startswith(_PARQUET):
        yield polars_table(name, pl.scan_parquet(data), _BAD_PARQUET)
    elif data.startswith(b"ARROW1\0"):
        yield polars_table(name, pl.scan_ipc(data), "is an Arrow file that is cut short or damaged")
    elif data.startswith(b"PK\x03\x04") and (members := _unzip(name, data)):
        for member, content in members.items():
            yield from tables_in(f"{name}/{member}", content, options, known)
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        yield workbook_table(name, data, options.get("sheet"), known)
    else:
        data = to_utf8(name, data, options.get("encoding"))
        if not data or data.isspace():
            raise InputError(f"{name} is empty")
        if is_json(data):
            yield json_table(name, data)
        else:
            yield delimited_table(name, data, options.get("sep"), known)


def _decompress(name: str, data: bytes) -> bytes:
    codecs: dict[bytes, Callable[[bytes], bytes]] = {
        rb"\x1f\x8b": gzip.decompress,
        rb"BZh\d1AY": bz2.decompress,
        rb"\xfd7zXZ": lzma.decompress,
        rb"\x28\xb5\x2f\xfd": _unzstd,
    }
    for signature, decompress in codecs.items():
        if re.match(signature, data):
            faults = OSError, EOFError, ValueError, zlib.error, lzma.LZMAError
            with refusing(f"{name} is a compressed file that is cut short or damaged", *faults):
                return decompress(data)
    return data


def _unzstd(data: bytes) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        return zstd.decompress(data)
    except zstd.ZstdError as error:
        raise ValueError(error) from error


def _unzip(name: str, data: bytes) -> dict[str, bytes]:
    """An archive's data files; none if it is a workbook, which is a zip archive too."""
    faults = zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError
    with (
        refusing(f"{name} is cut short, damaged or has a password", *faults),
        zipfile.ZipFile(io.BytesIO(data)) as archive,
    ):
        members = sorted(member for member in archive.namelist() if not member.endswith("/"))
        if {"[Content_Types].xml", "mimetype"}.intersection(members):
            return {}
        return {member: archive.read(member) for member in members if is_data(PurePath(member))}
