"""The bytes of a model file: a preamble, JSON, then raw arrays that can be memory-mapped.

    magic (8)  version (u64)  JSON's length (u64)  JSON's checksum (u64)  JSON  arrays

Numbers are little-endian and checksums are XXH3. Each array starts on a multiple of 64 bytes.
"""

import math
import mmap
import os
import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from xxhash import xxh3_64
from xxhash import xxh3_64_intdigest as checksum

from b2p.data.writing import Target, replacing
from b2p.errors import InputError
from b2p.kernels.arrays import CACHE_LINE
from b2p.kernels.pairs import FACTS

MAGIC = b"\x89B2P\r\n\x1a\n"
VERSION = 2  # Format 1 differs only in that a mix has no `fixed_lift`.
DEEPEST = 100  # levels of JSON; far below where anything that recurses through it gives out

_PREAMBLE = struct.Struct("<8sQQQ")
_DTYPES = {
    name: np.dtype(name) for name in ("bool", "uint8", "int32", "int64", "float32", "float64")
}
_DTYPES["facts"] = FACTS
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


class _Entry(msgspec.Struct):
    dtype: str
    shape: Annotated[tuple[Annotated[int, Meta(ge=0, le=2**48)], ...], Meta(max_length=8)]
    offset: int  # from the first array
    checksum: int


class _Header(msgspec.Struct):
    content: Any
    arrays: list[_Entry]


class Reserved(NamedTuple):
    """Room for an array that comes in pieces."""

    dtype: np.dtype[Any]
    shape: tuple[int]


def write_container(
    target: Target,
    content: object,
    arrays: Sequence[NDArray[Any] | Reserved],
    pieces: Iterable[tuple[int, NDArray[Any]]] = (),
) -> None:
    """Each of `pieces` continues the reserved array at that position."""
    if _is_too_deep(content):
        raise InputError(f"cannot write {target}: its marks or models nest over {DEEPEST} deep")
    sizes = [array.dtype.itemsize * math.prod(array.shape) for array in arrays]
    starts = [0, *accumulate(map(_aligned, sizes))][:-1]

    def header(checksums: list[int]) -> bytes:
        described = zip(arrays, starts, checksums, strict=True)
        entries = [_Entry(_NAMES[array.dtype], array.shape, *rest) for array, *rest in described]
        return msgspec.json.encode(_Header(content, entries))

    # The checksums are known last, so the JSON gets room for the longest, and is padded.
    length = len(header([2**64 - 1] * len(arrays)))
    base, written = _aligned(_PREAMBLE.size + length), [0] * len(arrays)
    digests = [xxh3_64() for _ in arrays]
    whole = ((at, array) for at, array in enumerate(arrays) if not isinstance(array, Reserved))
    with replacing(target) as file:
        for at, piece in chain(whole, pieces):
            blob = np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
            file.seek(base + starts[at] + written[at])
            written[at] += file.write(blob)
            digests[at].update(blob)
        if written != sizes:
            raise InputError(f"cannot write {target}: the log changed while it was being read")
        file.truncate(base + (starts[-1] + sizes[-1] if arrays else 0))
        text = header([digest.intdigest() for digest in digests]).ljust(length)
        file.seek(0)
        file.write(_PREAMBLE.pack(MAGIC, VERSION, length, checksum(text)) + text)


def is_container(source: Target) -> bool:
    if not (path := Path(source)).is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_container(source: Target, mapped: bool = False) -> tuple[Any, list[NDArray[Any]]]:
    """The JSON's content, and the arrays. Raises ValueError if the file is damaged."""
    try:
        with Path(source).expanduser().open("rb") as file:
            preamble = file.read(_PREAMBLE.size)
            if not preamble.startswith(MAGIC):
                raise InputError(f"{source} is not a b2p model file; `b2p fit` makes one")
            if mapped:  # Copy-on-write: processes share the pages, and kernels see ordinary arrays.
                content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
            else:
                content = memoryview(mmap.mmap(-1, os.fstat(file.fileno()).st_size))  # aligned
                file.seek(0)
                file.readinto(content)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from error
    _, version, length, expected = _PREAMBLE.unpack(preamble.ljust(_PREAMBLE.size, b"\0"))
    if version > VERSION:
        raise InputError(
            f"{source} has model format {version}, and this b2p reads up to {VERSION}; upgrade b2p"
        )
    header = msgspec.json.decode(_verified(content, _PREAMBLE.size, length, expected), type=_Header)
    if _is_too_deep(header.content):
        raise ValueError(f"it is nested over {DEEPEST} deep")
    base, arrays, end = _aligned(_PREAMBLE.size + length), [], 0
    for entry in header.arrays:
        dtype = _DTYPES[entry.dtype]
        size = dtype.itemsize * math.prod(entry.shape)
        # So they are aligned and share no bytes, and the work is bounded by the file's size.
        if entry.offset != _aligned(end):
            raise ValueError("its arrays do not follow one another")
        end = entry.offset + size
        blob = _verified(content, base + entry.offset, size, entry.checksum)
        arrays.append(np.frombuffer(blob, dtype).reshape(entry.shape))
    return header.content, arrays


def _is_too_deep(content: object) -> bool:
    level = [content]
    for _ in range(DEEPEST + 1):
        held = (
            part.values() if isinstance(part, dict) else part
            for part in level
            if isinstance(part, dict | list | tuple)
        )
        level = [*chain(*held)]
    return bool(level)


def _verified(content: memoryview, start: int, size: int, expected: int) -> memoryview:
    if start + size > len(content):
        raise ValueError("it is cut short")
    if checksum(blob := content[start : start + size]) != expected:
        raise ValueError("a checksum does not match")
    return blob


def _aligned(offset: int) -> int:
    return offset + -offset % CACHE_LINE
