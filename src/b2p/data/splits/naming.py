"""Schemes by the names and options that users type."""

import dataclasses
from typing import Any

from b2p.data.splits.at_random import ByItem, ByRating, ByUser
from b2p.data.splits.by_time import ByTime
from b2p.data.splits.split import Scheme
from b2p.errors import InputError

_SCHEMES: dict[str, type[ByTime | ByRating | ByUser | ByItem]] = {
    "time": ByTime,
    "rating": ByRating,
    "user": ByUser,
    "item": ByItem,
}


def scheme_named(name: str, **options: Any) -> Scheme:
    if name not in _SCHEMES:
        raise InputError(f"there is no split {name!r}. There are: {', '.join(_SCHEMES)}")
    for key in sorted(
        options.keys() - {field.name for field in dataclasses.fields(_SCHEMES[name])}
    ):
        raise InputError(f"--{key.replace('_', '-')} does not go with --split {name}")
    return _SCHEMES[name](**options)
