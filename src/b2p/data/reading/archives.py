"""Compressed files and archives, unpacked only as far as is plausible."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import IO, Any

from b2p.data.reading.folders import data_files
from b2p.data.reading.table import refusing
from b2p.data.room import check_room
from b2p.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Logs shrink 3 to 30 times, and very repetitive JSON about 100 times.
MOST_EXPANSION, ALWAYS_UNPACKED = 500, 2**27
MOST_LAYERS = 4

FAULTS = OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zstd.ZstdError
_ARCHIVE_FAULTS = *FAULTS, zipfile.BadZipFile, tarfile.TarError, RuntimeError
_CODECS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
}
_BLOCK = 2**22
_FILE_COST = 2**14  # Or a million empty files would be free.
_COPIES = 3  # The bytes, their columns as text, and those parsed.


def decompressed(file: IO[bytes]) -> IO[bytes]:
    """A stream of the file's content; the file itself if it is not compressed."""
    start = file.read(8)
    file.seek(0)
    return next((wrap(file) for mark, wrap in _CODECS.items() if re.match(mark, start)), file)


def unpacked(name: str, data: bytes, of_users: bool) -> list[tuple[str, bytes]]:
    """The name and content of each data file within, or of the file itself if it is plain."""
    return list(_Unpacking(name, len(data), of_users).files(name, data, 0))


class _Unpacking:
    """One allowance serves all layers, or each could multiply what the last gave."""

    def __init__(self, name: str, size: int, of_users: bool) -> None:
        self.name, self.of_users = name, of_users
        self.left, self.held = max(MOST_EXPANSION * size, ALWAYS_UNPACKED), 0

    def files(self, name: str, data: bytes, layers: int) -> Iterator[tuple[str, bytes]]:
        if layers > MOST_LAYERS:
            raise InputError(f"{self.name} is packed more than {MOST_LAYERS} deep; unpack it first")
        plain = True
        for inner, content in self._within(name, data):
            plain = False
            yield from self.files(inner, content, layers + 1)
        if plain:
            yield name, data

    def _within(self, name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
        file = io.BytesIO(data)
        with refusing(f"{name} is cut short or damaged, or has a password", *_ARCHIVE_FAULTS):
            if (stream := decompressed(file)) is not file:
                yield name, self._read(stream)
            elif data.startswith(b"PK\x03\x04"):
                archive = zipfile.ZipFile(file)
                members = [member for member in archive.namelist() if not member.endswith("/")]
                if {"[Content_Types].xml", "mimetype"}.isdisjoint(members):
                    yield from self._members(name, members, archive.open)
                else:  # A workbook, which its own library unpacks.
                    self._spend(sum(member.file_size for member in archive.infolist()))
            elif data.startswith((b"ustar\0", b"ustar  \0"), 257):
                with tarfile.open(fileobj=file) as tape:
                    files = {member.name: member for member in tape if member.isfile()}
                    yield from self._members(name, [*files], lambda m: tape.extractfile(files[m]))

    def _members(
        self, name: str, members: list[str], open_one: Callable[[str], Any]
    ) -> Iterator[tuple[str, bytes]]:
        by_path = {PurePath(member): member for member in members}
        for path in data_files(name, by_path, self.of_users):
            yield f"{name}/{path}", self._read(open_one(by_path[path]))

    def _read(self, stream: IO[bytes]) -> bytes:
        content = io.BytesIO()
        self._spend(_FILE_COST)
        while block := stream.read(_BLOCK):
            self._spend(content.write(block))
            self.held += len(block)
            if self.held > ALWAYS_UNPACKED:
                job = f"{self.name}, unpacked as far as {self.held >> 20} MB,"
                check_room(job, _COPIES * self.held, "split it, or save it as Parquet")
        return content.getvalue()

    def _spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise InputError(
                f"{self.name} unpacks to over {MOST_EXPANSION} times its size, as real data "
                "seldom does; if you trust it, unpack it first"
            )
