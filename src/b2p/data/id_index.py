"""Find one id among millions, without a Python object for each."""

import re
from bisect import bisect_left
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

_whole = re.compile(r"0|-?[1-9][0-9]{0,18}").fullmatch
_CHUNK = 2**16


def number_in(text: str) -> int | None:
    """The Int64 that is written just so, if there is one."""
    return number if _whole(text) and -(2**63) <= (number := int(text)) < 2**63 else None


class IdIndex:
    """A binary search of the ids if they are numbers, and otherwise of their hashes."""

    def __init__(self, ids: pl.Series) -> None:
        self._ids, self._numeric = ids, ids.dtype == pl.Int64
        if self._numeric:
            keys = ids.to_numpy()
        else:
            chunks = (ids[at : at + _CHUNK].to_list() for at in range(0, len(ids), _CHUNK))
            keys = np.fromiter(map(hash, chain.from_iterable(chunks)), np.int64, len(ids))
        # A memoryview gives its entries as plain ints, which is much quicker than an array.
        self._order: range | memoryview = range(len(ids))
        if (keys[1:] < keys[:-1]).any():
            order = keys.argsort().astype(np.int32)
            keys, self._order = keys[order], order.data
        self._keys = keys.data

    def position(self, text: str) -> int:
        """-1 if no id has this text."""
        if (key := number_in(text) if self._numeric else hash(text)) is None:
            return -1
        at = bisect_left(keys := self._keys, key)
        while at < len(keys) and keys[at] == key:
            if self._numeric or self._ids.item(self._order[at]) == text:
                return self._order[at]
            at += 1
        return -1

    def __reduce__(self) -> tuple[Any, ...]:
        return IdIndex, (self._ids,)  # Each process hashes text in its own way.
