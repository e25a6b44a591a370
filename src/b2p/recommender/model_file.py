"""What a model file holds: the model's settings, its scorer, and the state. Never code."""

import dataclasses
import io
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from b2p import models
from b2p.data.catalogue import SCHEMA, Catalogue
from b2p.data.histories import Histories
from b2p.data.ids import Ids
from b2p.data.state import Clock, State
from b2p.data.stored import STORED
from b2p.data.writing import Target
from b2p.errors import InputError
from b2p.kernels.pairs import FACTS
from b2p.ranking.scorer import Scorer
from b2p.recommender.container import read_container, write_container

_CLOCK = ("start", "latest", "now", "horizon")


class Fitted(NamedTuple):
    model: models.Model
    scorer: Scorer
    state: State
    remarks: tuple[str, ...]  # on how the log was read
    marks: Mapping[str, Any] = {}  # the caller's own JSON


def save(target: Target, fitted: Fitted) -> None:
    model, scorer, state, remarks, marks = fitted
    parts = {
        "scorer": scorer,
        "remarks": remarks,
        "users": state.users.values.to_frame("user_id"),
        "items": state.catalogue.frame.select("item_id", *SCHEMA),
        "histories": state.histories,
        "anonymous": state.anonymous,
        "min_rating": state.min_rating,
        **{name: getattr(state, name) for name in _CLOCK},
    }
    arrays: list[NDArray[Any]] = []
    content = {name: _packed(value, arrays) for name, value in parts.items()}
    plain = {"model": model.name, "settings": model.settings(), "marks": marks}
    write_container(target, plain | content, arrays)


def load(source: Target, mapped: bool) -> Fitted:
    try:
        content, arrays = read_container(source, mapped)
        model = models.create(content.pop("model"), content.pop("settings"))
        marks = dict(content.pop("marks"))
        parts = {name: _unpacked(value, arrays) for name, value in content.items()}
        state = State(
            Ids(parts["users"]["user_id"]),
            Catalogue(parts["items"]),
            parts["histories"],
            parts["anonymous"],
            Clock(*(int(parts[name]) for name in _CLOCK)),
            parts["min_rating"],
        )
        _check(state.histories, len(state.users), len(state.catalogue))
        _check(state.anonymous, state.anonymous.rows, len(state.catalogue))
        if not isinstance(parts["scorer"], Scorer) or state.horizon < 1:
            raise ValueError("it holds no model")
        return Fitted(model, parts["scorer"], state, parts["remarks"], marks)
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(f"{source} is a damaged model file: {error}") from error


def _check(histories: Histories, users: int, items: int) -> None:
    histories.binary.check()
    facts = histories.facts
    sizes = histories.rows, facts.dtype, facts.shape
    if sizes != (users, FACTS, histories.items.shape) or histories.items.max(initial=-1) >= items:
        raise ValueError("its histories do not match its ids")


def _packed(value: Any, arrays: list[NDArray[Any]]) -> object:
    """`value` as JSON, with its arrays moved to `arrays`. A frame is an array of Arrow IPC."""
    if isinstance(value, pl.DataFrame):
        ipc = value.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
        return {"frame": _packed(np.frombuffer(ipc, np.uint8), arrays)}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if tags := [tag for tag, cls in STORED.items() if type(value) is cls]:
        names = getattr(value, "_fields", None) or [f.name for f in dataclasses.fields(value)]
        fields = {name: _packed(getattr(value, name), arrays) for name in names}
        return {"type": tags[0], "fields": fields}
    if isinstance(value, tuple):
        return [_packed(part, arrays) for part in value]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    raise TypeError(f"{type(value).__name__} cannot be saved; mark it with @stored")


def _unpacked(value: Any, arrays: list[NDArray[Any]]) -> Any:
    match value:
        case {"frame": array}:
            return pl.read_ipc(io.BytesIO(_unpacked(array, arrays))).rechunk()
        case {"array": int(position)}:
            return arrays[position]
        case {"type": tag, "fields": fields}:
            return STORED[tag](**{name: _unpacked(part, arrays) for name, part in fields.items()})
        case list():
            return tuple(_unpacked(part, arrays) for part in value)
    return value
