"""What the log holds."""

from binascii import crc32
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import Any

import msgspec
import numpy as np
import polars as pl

_BUCKETS = 2**12


class Kind(IntEnum):
    BLANK = 0  # once an event of a user who has been erased
    EVENT = 1
    ITEM = 2
    ERASURE = 3


class Record(msgspec.Struct, array_like=True, gc=False):
    """One row of the log, with a field for each column. Ids are text, and times microseconds."""

    kind: Kind
    user_id: str | None = None
    item_id: str | None = None
    time: int | None = None
    rating: float | None = None
    event_id: str | None = None
    detail: str | None = None  # an item's changed fields, as a JSON object
    # The store fills in the rest.
    position: int = 0
    received: int = 0
    user_key: int | None = None
    event_key: str | None = None


class Stretch(msgspec.Struct):
    """All the records after position `start`, up to and including `end`."""

    start: int
    end: int
    records: list[Record]

    def of(self, kind: Kind) -> list[Record]:
        return [record for record in self.records if record.kind is kind]

    @property
    def erased(self) -> set[int]:
        """The keys of the users whom it erases."""
        return {record.user_key or 0 for record in self.of(Kind.ERASURE)}


class Digests:
    """Salted one-way keys, which stand for ids in indexes and in what an erasure leaves."""

    def __init__(self, salt: str) -> None:
        self._salt = salt.encode()

    def event(self, event_id: str) -> str:
        return blake2b(self._salt + event_id.encode(), digest_size=12).hexdigest()

    def user(self, user_id: str) -> int:
        """51 bits of BLAKE2, then 12 of a quick hash, by which `among` skips most users."""
        text = user_id.encode()
        strong = int.from_bytes(blake2b(self._salt + text, digest_size=8).digest()) >> 13
        return strong * _BUCKETS + crc32(text) % _BUCKETS

    def among(self, users: pl.Series, keys: Collection[int]) -> list[str]:
        """Those of these distinct ids that have one of the keys."""
        if not keys:
            return []
        texts = users.drop_nulls().cast(pl.String)
        quick = np.fromiter(map(crc32, texts.cast(pl.Binary)), np.int64, len(texts)) % _BUCKETS
        likely = texts.filter(np.isin(quick, [key % _BUCKETS for key in keys]))
        return [user for user in likely if self.user(user) in keys]


def events_frame(events: Sequence[Record]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            pl.Series("user_id", [event.user_id for event in events], pl.String),
            pl.Series("item_id", [event.item_id for event in events], pl.String),
            pl.Series("timestamp", [event.time for event in events], pl.Datetime("us", "UTC")),
            pl.Series("rating", [event.rating for event in events], pl.Float32),
        ]
    )


def merged_items(changes: Iterable[Record]) -> list[dict[str, Any]]:
    """One row for each item, with the last that was said of each field."""
    items: dict[str | None, dict[str, Any]] = {}
    for change in changes:
        row = items.setdefault(change.item_id, {"item_id": change.item_id})
        row |= msgspec.json.decode(change.detail or "{}")
    return list(items.values())
