"""What a model file holds: the model's settings, its scorer, and the state. Never code."""

import dataclasses
import io
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from b2p import models
from b2p.data.catalogue import SCHEMA, Catalogue
from b2p.data.clock import Clock
from b2p.data.histories import Histories
from b2p.data.ids import Ids
from b2p.data.scattered.state import ScatteredState
from b2p.data.state import State
from b2p.data.stored import STORED
from b2p.data.writing import Target
from b2p.errors import InputError
from b2p.kernels.pairs import FACTS
from b2p.ranking.scorer import Scorer
from b2p.recommender import soundness
from b2p.recommender.container import Reserved, read_container, write_container

_CLOCK = ("start", "latest", "now", "horizon")
_PARTS = {
    "histories": Histories,
    "anonymous": Histories,
    "scorer": Scorer,
    "remarks": tuple[str, ...],
}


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
        try:
            model = models.create(content["model"], content["settings"])
        except InputError as error:
            raise InputError(f"{source} is damaged, or from a newer b2p: {error}") from None
        return _checked(model, content, dict(enumerate(arrays)))
    except InputError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        OSError,  # of Polars, for Arrow that is cut short
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        cause = f"nothing is known by {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{source} is a damaged model file: {cause[:200]}") from error


def _checked(model: models.Model, content: Any, arrays: dict[int, NDArray[Any]]) -> Fitted:
    users, items = (_frame(content[name], arrays) for name in ("users", "items"))
    soundness.check_ids(users["user_id"])
    soundness.check_items(items)
    catalogue, clock = Catalogue(items), Clock(*(content[name] for name in _CLOCK))
    soundness.check_clock(clock)
    parts = {name: _unpacked(content[name], arrays, catalogue) for name in _PARTS}
    for name, kind in _PARTS.items():
        if not soundness.conforms(parts[name], kind):
            raise ValueError(f"{name} is of the wrong type")
    histories, anonymous, scorer, remarks = parts.values()
    min_rating = msgspec.convert(content["min_rating"], float | None)
    soundness.check_histories(histories, len(users), len(items), clock)
    soundness.check_histories(anonymous, anonymous.rows, len(items), clock)
    state = State(Ids(users["user_id"]), catalogue, histories, anonymous, clock, min_rating)
    return Fitted(model, scorer, state, remarks, dict(content["marks"]))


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


def _unpacked(value: Any, arrays: dict[int, NDArray[Any]], catalogue: Catalogue) -> Any:
    """It takes each array out of `arrays`, so that none serves twice."""
    match value:
        case {"frame": _}:
            return _frame(value, arrays)
        case {"array": position}:
            return arrays.pop(position)
        case {"type": tag, "fields": fields}:
            fields = {name: _unpacked(part, arrays, catalogue) for name, part in fields.items()}
            return soundness.built(STORED[tag], fields, catalogue)
        case list():
            return tuple(_unpacked(part, arrays, catalogue) for part in value)
    return value


def _frame(value: Any, arrays: dict[int, NDArray[Any]]) -> pl.DataFrame:
    return pl.read_ipc(io.BytesIO(arrays.pop(value["frame"]["array"]).data)).rechunk()
