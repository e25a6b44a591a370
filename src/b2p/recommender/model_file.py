"""What a model file holds: the model's settings, its scorer, and the state. Never code."""

import dataclasses
import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from b2p import models
from b2p.data.catalogue import SCHEMA, Catalogue
from b2p.data.histories import Histories
from b2p.data.ids import Ids
from b2p.data.scattered.state import ScatteredState
from b2p.data.state import Clock, State
from b2p.data.stored import STORED
from b2p.data.writing import Target
from b2p.errors import InputError
from b2p.kernels.arrays import Sparse
from b2p.kernels.pairs import FACTS
from b2p.ranking.scorer import Scorer
from b2p.recommender.container import Reserved, read_container, write_container

_CLOCK = ("start", "latest", "now", "horizon")


class Fitted(NamedTuple):
    model: models.Model
    scorer: Scorer
    state: State
    remarks: tuple[str, ...]  # on how the log was read
    marks: Mapping[str, Any] = {}  # the caller's own JSON


def save(target: Target, fitted: Fitted) -> None:
    model, scorer, state, remarks, marks = fitted
    rows: list[Histories]
    if isinstance(state, ScatteredState):
        users = pl.concat(state.held.total(lambda part: [part.ids]), rechunk=True)
        rows, pieces = [_reserved(*size) for size in state.sizes.tolist()], _pieces(state)
    else:
        users, rows, pieces = state.users.values, [state.histories, state.anonymous], iter(())
    parts = {
        "histories": rows[0],  # These two come first, where `_pieces` expects their arrays.
        "anonymous": rows[1],
        "scorer": scorer,
        "remarks": remarks,
        "users": users.to_frame("user_id"),
        "items": state.catalogue.frame.select("item_id", *SCHEMA),
        "min_rating": state.min_rating,
        **{name: getattr(state, name) for name in _CLOCK},
    }
    arrays: list[NDArray[Any] | Reserved] = []
    content = {name: _packed(value, arrays) for name, value in parts.items()}
    plain = {"model": model.name, "settings": model.settings(), "marks": marks}
    write_container(target, plain | content, arrays, pieces)


def _reserved(rows: int, entries: int) -> Histories:
    sizes = (np.int64, rows + 1), (np.int32, entries), (FACTS, entries)
    return Histories._make(cast(Any, Reserved(np.dtype(kind), (size,))) for kind, size in sizes)


def _pieces(state: ScatteredState) -> Iterator[tuple[int, NDArray[Any]]]:
    """The histories pass through this process a part at a time."""
    entries = {0: 0, 3: 0}  # so far, by the position of their first array
    yield from ((at, np.zeros(1, np.int64)) for at in entries)
    for both in state.held.stream(lambda part: [(part.histories, part.anonymous)]):
        for at, rows in zip(entries, both, strict=True):
            yield from enumerate((rows.offsets[1:] + entries[at], rows.items, rows.facts), at)
            entries[at] += len(rows.items)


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
    Sparse(*histories[:2], np.empty(len(histories.items), np.float32)).check()
    facts = histories.facts
    sizes = histories.rows, facts.dtype, facts.shape
    if sizes != (users, FACTS, histories.items.shape) or histories.items.max(initial=-1) >= items:
        raise ValueError("its histories do not match its ids")


def _packed(value: Any, arrays: list[NDArray[Any] | Reserved]) -> object:
    """`value` as JSON, with its arrays moved to `arrays`. A frame is an array of Arrow IPC."""
    if isinstance(value, pl.DataFrame):
        ipc = value.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getbuffer()
        return {"frame": _packed(np.frombuffer(ipc, np.uint8), arrays)}
    if isinstance(value, np.ndarray | Reserved):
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
