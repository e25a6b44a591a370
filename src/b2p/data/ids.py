"""Users' and items' ids, and their positions in the arrays."""

import re
import typing
from collections.abc import Iterable
from functools import cached_property
from numbers import Real

import numpy as np
import polars as pl

from b2p.data.id_index import IdIndex, number_in
from b2p.errors import InputError
from b2p.kernels.arrays import Indices
from b2p.kernels.positions import looked_up

Id = int | str

# What a whole number looks like once pandas has passed it through a float column.
_FLOATED = r"^(0|-?[1-9][0-9]*)\.0+$"
_floated = re.compile(_FLOATED).match
_MANY = 1000
_JOIN = 50  # One look-up takes as long as a join spends on about so many known ids.
_FEW = 2**16  # ids. So many are kept in a dict, which is quicker but takes ten times the memory.


def id_text(value: object) -> str:
    """The text by which ids are compared: 7, 7.0 and " 7" all give "7", but "007" stays."""
    if isinstance(value, float) and value.is_integer():
        if abs(value) >= 2**53:
            raise InputError(
                f"{value!r} is a float too large to be an exact id; pass it as an integer or text"
            )
        value = int(value)
    text = str(value).strip()
    return match[1] if "." in text and (match := _floated(text)) else text


def clean_ids(ids: pl.Series) -> pl.Series:
    """A column of ids as Int64 if it held whole numbers, else as their `id_text`; blank is null."""
    if ids.dtype.is_nested() or ids.dtype == pl.Boolean:
        raise InputError(f"column {ids.name!r} holds {ids.dtype}, but ids are numbers or text")
    if ids.dtype == pl.Object:
        return ids_from(ids.to_list()).alias(ids.name)
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
        if (ids.abs() >= 2 ** (24 if ids.dtype == pl.Float32 else 53)).any():
            raise InputError(
                f"column {ids.name!r} holds ids as floats too large to be exact; "
                "pass them as integers or text"
            )
    if ids.dtype.is_numeric():
        whole = ids.cast(pl.Int64, strict=False)
        if whole.null_count() == ids.null_count() and (whole == ids).all():
            return whole
    text = ids.cast(pl.String).str.strip_chars()
    if text.str.contains(".0", literal=True).any():
        text = text.str.replace(_FLOATED, "${1}")
    return text.replace("", None) if (text == "").any() else text


def without_missing(values: Iterable[object]) -> list[object]:
    """None in place of NaN and pandas' missing values, which do not equal themselves."""
    return [None if str(value == value) in ("False", "<NA>") else value for value in values]


def ids_from(values: Iterable[object]) -> pl.Series:
    """`clean_ids` for Python values, which may be of mixed types."""
    listed = without_missing(values)
    text = pl.Series([None if value is None else id_text(value) or None for value in listed])
    if all(value is None or isinstance(value, Real) for value in listed):
        whole = text.cast(pl.Int64, strict=False)
        if whole.null_count() == text.null_count():
            return whole
    return text.cast(pl.String)


def as_type(ids: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Clean ids in the other representation; null where there is none, as for "007"."""
    if ids.dtype == dtype:
        return ids
    cast = ids.cast(dtype, strict=False)
    return cast.set(cast.cast(ids.dtype).ne_missing(ids), None) if dtype == pl.Int64 else cast


def like(ids: pl.Series, others: pl.Series) -> pl.Series:
    """`ids` in the type of `others` if none is lost that way, else as they are."""
    cast = as_type(ids, others.dtype)
    return cast if cast.null_count() == ids.null_count() else ids


def id_order(ids: pl.Series) -> Indices:
    """Whole numbers by value and then text, so that 7 and "7" sort alike."""
    if ids.dtype == pl.Int64:
        return np.argsort(ids.to_numpy(), kind="stable").astype(np.int32)
    keys = pl.DataFrame({"number": as_type(ids, pl.Int64()), "id": ids})
    order = keys.select(pl.arg_sort_by("number", "id", nulls_last=True))
    return order.to_series().to_numpy().astype(np.int32)


class Ids:
    """Distinct ids, each at a position. New ones go at the end."""

    def __init__(self, values: pl.Series) -> None:
        self._base, self._few = values, len(values) <= _FEW  # The base never changes.
        self._placed: dict[int, str] = {}  # at the positions that have changed since
        self._values: pl.Series | None = values
        self._numeric = values.dtype == pl.Int64
        self._size = len(values)

    @classmethod
    def encode(cls, column: pl.Series) -> tuple["Ids", Indices]:
        """A clean column's distinct ids in `id_order`, and each row's position; -1 for null."""
        if column.dtype == pl.Int64 and len(column) and not column.has_nulls():
            low, high = typing.cast(tuple[int, int], (column.min(), column.max()))
            if high - low < min(4 * len(column), 2**31):  # Close together: a table beats hashing.
                chunks = (chunk.to_numpy() - low for chunk in column.get_chunks())
                numbers = np.concatenate([chunk.astype(np.int32) for chunk in chunks])
                present = np.zeros(high - low + 1, np.bool_)
                present[numbers] = True
                values = pl.Series(column.name, np.flatnonzero(present) + low)
                return cls(values), looked_up(np.cumsum(present, dtype=np.int32) - 1, numbers)
        values = column.drop_nulls().unique()
        ids = cls(values.gather(id_order(values)))
        return ids, ids.find(column)

    def __len__(self) -> int:
        return self._size

    @property
    def values(self) -> pl.Series:
        if (values := self._values) is None:
            base, kind = self._base, self.kind.dtype
            at = np.fromiter(self._placed, np.int64, len(self._placed))
            placed = pl.Series(base.name, [*self._placed.values()], pl.String).cast(kind)
            order = np.arange(self._size)
            order[at] = len(base) + np.arange(len(at))
            values = self._values = pl.concat([base.cast(kind), placed], rechunk=True).gather(order)
        return values

    @property
    def kind(self) -> pl.Series:
        """No ids, in the type of these."""
        return pl.Series(dtype=pl.Int64 if self._numeric else pl.String)

    def add(self, value: Id) -> int:
        """The id's position, a new one if need be. One that is no number makes them all text."""
        if (position := self._position(text := id_text(value))) < 0:
            if self._numeric and number_in(text) is None:
                self._numeric = False
                vars(self).pop("listed", None)
            position, self._values = self._size, None
            self._placed[position], self._positions[text] = text, position
            self._size += 1
            if "listed" in vars(self):
                self.listed.append(int(text) if self._numeric else text)
        return position

    def add_all(self, values: list[Id]) -> Indices:
        """`add` for each. From `_MANY` up they must be clean and of one type, as if read."""
        if self._few or len(values) < max(_MANY, self._size / _JOIN):
            return np.array([*map(self.add, values)], np.int32)
        positions = self.find(pl.Series(values))
        new = np.flatnonzero(positions < 0)
        positions[new] = [self.add(values[at]) for at in new.tolist()]
        return positions

    def remove(self, position: int) -> None:
        """The last id takes its place."""
        last, positions = self._size - 1, self._positions
        gone, moved = (self._placed.get(at) or str(self._base[at]) for at in (position, last))
        self._placed[position], positions[moved] = moved, position
        self._placed.pop(last, None)
        positions.pop(gone, None)
        self._size, self._values = last, None
        vars(self).pop("listed", None)

    def find(self, ids: pl.Series) -> Indices:
        """The position of each clean id, or -1."""
        asked = as_type(ids, self.values.dtype).to_frame("id")
        known = self.values.to_frame("id").with_row_index("position")
        found = asked.join(known, on="id", how="left", maintain_order="left")["position"]
        return found.cast(pl.Int32).fill_null(-1).to_numpy(writable=True)

    def position(self, value: object) -> int:
        """`find` for one Python value, in a microsecond or two."""
        return self._position(id_text(value))

    @cached_property
    def listed(self) -> list[Id]:
        """A Python object for each, so it is for items and not for users."""
        return self.values.to_list()

    def _position(self, text: str) -> int:
        position = self._positions.get(text, -1)
        if position >= 0 or self._few:
            return position
        position = self._index.position(text)
        return -1 if position >= self._size or position in self._placed else position

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Of the placed ids, and of all the others if they are few."""
        texts = self._base.cast(pl.String).to_list() if self._few else []
        return dict(zip(texts, range(len(texts)), strict=True))

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self._base)
