"""From ids as callers give them to positions and rules."""

import operator
from collections.abc import Iterable, Iterator
from typing import Any, TypedDict, cast

import numpy as np
import polars as pl

from b2p.data.ids import Id, Ids, clean_ids, id_order, ids_from, like
from b2p.data.state import State
from b2p.errors import InputError
from b2p.kernels.arrays import Indices
from b2p.ranking.queries import Queries, Rules, item_bits

SomeIds = Id | Iterable[Any]  # one id, or any collection or column of them


class RuleOptions(TypedDict, total=False):
    """What may be listed. Ids that the catalogue lacks are ignored."""

    repeats: bool  # also the items that the user already has
    allow: SomeIds | None  # only these items
    deny: SomeIds | None  # never these items


def checked_k(k: int) -> int:
    if isinstance(k, bool) or not hasattr(k, "__index__") or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}")
    return operator.index(k)


def rules_of(state: State, options: RuleOptions) -> Rules:
    if not options:
        return Rules()
    for key in options.keys() - RuleOptions.__annotations__:
        raise TypeError(f"unexpected keyword argument {key!r}")
    allow, deny, allowed = options.get("allow"), options.get("deny"), None
    if allow is not None or deny is not None:
        items = np.full(len(state.catalogue), allow is None)
        for ids, value in ((allow, True), (deny, False)):
            if ids is not None:
                items[known_positions(state.catalogue.ids, ids)] = value
        allowed = item_bits(items)
    return Rules(bool(options.get("repeats")), allowed)


def reusable(options: RuleOptions) -> RuleOptions:
    """The same rules with no iterator in them, which a first use would spend."""
    kept = {key: list(v) if isinstance(v, Iterator) else v for key, v in options.items()}
    return cast(RuleOptions, kept)


def one_query(state: State, user: Id | None, history: SomeIds | None, rules: Rules) -> Queries:
    """A user, a history, both together, or nobody."""
    if not isinstance(user, str) and isinstance(user, Iterable):
        raise InputError("recommend_for takes one user; pass items as history=, or use recommend")
    users = np.array([-1 if user is None else state.users.position(user)], np.int32)
    seen = state.histories_of(users)
    if history is not None:
        seen = seen.with_items(known_positions(state.catalogue.ids, history), state.now - 1)
    return Queries.of(state, users, seen, rules)


def asked_users(state: State, users: SomeIds | None) -> tuple[pl.Series, Indices]:
    """Ids and positions: each user once, as asked; with none named, everyone, in order of id."""
    if users is None:
        order = id_order(state.users.values)
        return state.users.values.gather(order), order
    if hasattr(users, "dtype") and getattr(users, "ndim", 1) == 1 and users.dtype != object:
        ids = clean_ids(pl.Series(values=_each(users)))
    else:
        ids = ids_from(_each(users))
    if ids.has_nulls():
        raise InputError("a user id is blank; for a visitor with no id, pass a history instead")
    ids = like(ids.unique(maintain_order=True), state.users.values)
    return ids, state.users.find(ids)


def known_positions(ids: Ids, values: SomeIds) -> list[int]:
    return [at for at in map(ids.position, _each(values)) if at >= 0]


def _each(values: SomeIds) -> Iterable[Any]:
    if hasattr(values, "columns"):
        raise InputError("pass one column of ids, not a whole frame")
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
