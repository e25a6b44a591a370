"""An exposure as a line of text: quick to write by the hundred and to read by the million."""

import re
from binascii import crc32
from collections.abc import Collection
from typing import Any

import msgspec
import polars as pl

BUCKETS = 64
SEPARATOR = "\x1f"  # around each item
SCHEMA = {
    "time": pl.Int64,
    "user": pl.String,
    "variant": pl.UInt8,  # a position among the experiment's names, in their sorted order
    "history": pl.Int32,
    "probability": pl.Float64,
    "items": pl.String,
}

_BLANK = "#"
_SEPARATING = bytes.maketrans(b",", SEPARATOR.encode())
_encode = msgspec.json.Encoder().encode  # several times as quick as `str` of each number


def line_of(
    time: int, user: str, variant: int, history: int, probability: str, items: list[Any]
) -> str:
    """The user's id must hold no control code, as in the log of events."""
    if items and type(items[0]) is int:  # A model's ids are all numbers, or all text.
        listed = _encode(items).translate(_SEPARATING, b"[]").decode()
    else:
        listed = SEPARATOR.join(items)
        if "\t" in listed or "\n" in listed or "\0" in listed:  # No event can name such an item.
            listed = re.sub("[\t\n\0]", " ", listed)
    return f"{time}\t{user}\t{variant}\t{history}\t{probability}\t{SEPARATOR}{listed}{SEPARATOR}\n"


def bucket_of(user: str) -> int:
    return crc32(user.encode()) % BUCKETS


def frame_of(lines: str, items: bool = True) -> pl.DataFrame:
    scan = pl.scan_csv(
        lines.encode(),
        has_header=False,
        separator="\t",
        comment_prefix=_BLANK,
        quote_char=None,
        schema=SCHEMA,
        raise_if_empty=False,
    )
    return (scan if items else scan.drop("items")).collect()


def without(lines: str, users: Collection[str]) -> str:
    """With the users' lines blanked. The size stays, so SQLite overwrites the row where it is."""

    def kept(line: str) -> str:
        theirs = "\t" in line and line.split("\t", 2)[1] in users
        return _BLANK * len(line.encode()) if theirs else line

    return "\n".join(map(kept, lines.split("\n")))
