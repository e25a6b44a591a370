"""From ids as callers give them to positions."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
import polars as pl
from msgspec import Meta

from b2p.data.ids import Id, Ids, clean_ids, id_order, ids_from, like
from b2p.data.state import State
from b2p.errors import InputError
from b2p.kernels.arrays import Indices

FloatId = Annotated[float, Meta(gt=-(2**53), lt=2**53)]  # A larger one stands for several ids.
AnyId = int | FloatId | str  # as JSON may spell one
SomeIds = Id | Iterable[Any]  # one id, or any collection or column of them

_FEW = 256  # users. So many are looked up one by one, since a join would read every known id.


def asked_users(state: State, users: SomeIds | None) -> tuple[pl.Series, Indices]:
    """Ids and positions: each user once, as asked; with none named, everyone, in order of id."""
    if users is None:
        order = id_order(state.users.values)
        return state.users.values.gather(order), order
    if hasattr(users, "dtype") and getattr(users, "ndim", 1) == 1 and users.dtype != object:
        ids = clean_ids(pl.Series(values=each(users)))
    else:
        ids = ids_from(each(users))
    if ids.has_nulls():
        raise InputError("a user id is blank; for a visitor with no id, pass a history instead")
    ids = like(ids.unique(maintain_order=True), state.users.kind)
    if len(ids) <= _FEW:
        return ids, np.array([*map(state.users.position, ids)], np.int32)
    return ids, state.users.find(ids)


def known_positions(ids: Ids, values: SomeIds) -> list[int]:
    return [at for at in map(ids.position, each(values)) if at >= 0]


def each(values: SomeIds) -> Iterable[Any]:
    if hasattr(values, "columns"):
        raise InputError("pass one column of ids, not a whole frame")
    if isinstance(values, bytes):  # Each byte would pass for a numbered id.
        raise InputError("ids are numbers or text, not bytes")
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
