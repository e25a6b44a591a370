"""Model files whose structure is wrong though their checksums are right."""

import copy
import io
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import polars as pl

import b2p
from b2p.data.stored import STORED
from b2p.kernels.pairs import FACTS, UNDATED
from b2p.models import MODELS
from tests.logs import random_log

# Every model, and the settings that make another kind of scorer or take another path through it.
KINDS = {name: (name, {}) for name in MODELS if name != "mult-vae" or find_spec("torch")} | {
    "variety": ("auto", {"diversity": 0.3, "explore": 0.2}),
    "baskets": ("association", {"context": "all", "measure": "lift"}),
    "blend": ("b2p", {"weights": [0, 0.5, 1], "backbone": "implicit-als", "scale": "max"}),
    "vectors": ("content", {"use": "vectors"}),
    "content": ("content", {"use": "text"}),
    "infused ease": ("ease", {"kappa": 0.1}),
    "sparse ease": ("ease", {"memory_gb": 4e-6}),
    "counted": ("implicit-als", {"confidence": "count"}),
    "by rating": ("user-knn", {"rank_by": "rating"}),
    "recent": ("popularity", {"period": 2, "score": "probability"}),
    "stratum infusion": ("2p", {"pairs": "stratum"}),
    "untimed": ("auto", {}),
    "reddit": ("trending", {"formula": "reddit"}),
}
_SCALARS = None, True, 0, -1, 1, 1000, 2**31, 2**62, -(2**63), 2**70, 0.5, -1e30, 1e300, "x", [], {}


def fitted(kind):
    events, items = random_log(0, users=80, items=45, events=600)
    nobody = events.head(5).with_columns(user_id=pl.lit(None, pl.String))
    items = items.with_columns(vector=np.random.default_rng(0).random((45, 3)))
    events = pl.concat([events, nobody]).drop(["timestamp"] if kind == "untimed" else [])
    data = b2p.Dataset.from_frame(events, items, horizon="2d")
    return b2p.fit(data, b2p.models.create(*KINDS[kind]))


def use(recommender):
    """Go down every path that reads what a file holds, and check what comes out."""
    user, items = recommender.user_ids.head(3), ["i1", "i7", "i44"]
    for repeats in (False, True):
        lists = recommender.recommend(k=99, repeats=repeats, titles=True, reasons=True)
        assert lists["score"].is_finite().all()
        assert not lists.select("user_id", "item_id").is_duplicated().any()
    assert recommender.similar(items[0], pin=items[1:], reasons=True)["score"].is_finite().all()
    pairs = [(one, item) for one in (*user, "new") for item in (*items, "new")]
    assert recommender.predict(pairs)["prediction"].is_finite().all()
    recommender.history(user[0]), recommender.item(items[0])
    with suppress(b2p.InputError):  # It needs times.
        recommender.trending()
    str(recommender.summary())
    event = {"user_id": user[0], "item_id": "new", "rating": 3}
    recommender.update(event, {"item_id": "new", "title": "Title i1", "genres": ["g0"]})
    recommender.forget(user[1])
    assert recommender.recommend(user, max_per_genre=9)["score"].is_finite().all()


def mutants(content, arrays, part):
    """(what was done, a function that gives content and arrays), for each change to one part."""
    for path, value in _places(content[part], (part,)):
        for label, change in _changes(value, arrays):
            yield f"{'.'.join(map(str, path))}: {label}", _applied(content, arrays, path, change)


def _applied(content, arrays, path, change):
    def apply():
        changed, own = copy.deepcopy(content), list(arrays)
        holder = changed
        for key in path[:-1]:
            holder = holder[key]
        if change is None:
            del holder[path[-1]]
        else:
            holder[path[-1]] = change(holder[path[-1]], own)
        return changed, own

    return apply


def _places(value, path):
    if path[-1] != "fields":
        yield path, value
    if isinstance(value, list):
        for at, part in enumerate(value[:2]):
            yield from _places(part, (*path, at))
    elif isinstance(value, dict) and not value.keys() & {"array", "frame"}:
        for key in sorted(value.keys() - {"type"}):
            yield from _places(value[key], (*path, key))


def _changes(value, arrays):
    yield "left out", None
    for scalar in _SCALARS:
        yield f"is {scalar!r}", lambda *_, scalar=scalar: scalar
    match value:
        case {"type": _}:
            for tag in STORED:
                yield f"is tagged {tag}", lambda old, _, tag=tag: old | {"type": tag}
        case {"frame": {"array": at}}:
            for label, ipc in _frames(arrays[at].tobytes()):
                yield label, _setting(at, np.frombuffer(ipc, np.uint8))
        case {"array": at}:
            for label, array in _arrays(arrays[at]):
                yield label, _setting(at, array)
            for other in range(len(arrays)):
                yield f"is swapped with array {other}", _swapping(at, other)
            for other in (-1, 0, len(arrays)):
                yield f"is array {other}", lambda *_, other=other: {"array": other}


def _setting(at, array):
    def change(old, arrays):
        arrays[at] = array
        return old

    return change


def _swapping(at, other):
    def change(old, arrays):
        arrays[at], arrays[other] = arrays[other], arrays[at]
        return old

    return change


def _arrays(array):
    yield from {"flat": array.ravel(), "deeper": array[None], "turned": array.T}.items()
    yield "a scalar", np.zeros((), array.dtype)
    yield "reversed", array[::-1]
    for axis in range(array.ndim):
        size = array.shape[axis]
        for length in {0, 1, size - 1, size - 32, size + 1, size + 32, size + 4096}:
            if length >= 0 and size:
                resized = array.take(np.arange(length) % size, axis)
                yield f"axis {axis} has {length} in place of {size}", resized
    if array.dtype == FACTS:
        for name in FACTS.names:
            for label, column in _values(array[name]):
                changed = array.copy()
                changed[name] = column
                yield f"{name}: {label}", changed
        return
    for kind in ("bool", "uint8", "int32", "int64", "float32", "float64"):
        yield f"of {kind}", np.nan_to_num(array, neginf=0).astype(kind)
    yield from _values(array)


def _values(array):
    if array.dtype.kind == "f":
        values = np.nan, np.inf, -np.inf, 3e38, 1e20, 9e11, 1e5, -1e5, 0, -1, 1e-44
    else:
        limits = np.iinfo(array.dtype)
        values = limits.min, limits.max, max(UNDATED, limits.min), -1, 0, 44, 45, 64, 10**6
    for value in values if array.size else ():
        for name, where in {"all": slice(None), "one": array.size // 3, "the last": -1}.items():
            changed = array.flatten()
            changed[where] = value
            yield f"{name} {value}", changed.reshape(array.shape)


def _frames(ipc):
    frame = pl.read_ipc(io.BytesIO(ipc))
    changed = {"no rows": frame.clear(), "a row less": frame[1:], "reversed": frame.reverse()}
    changed |= {
        "rows twice": pl.concat([frame, frame]),
        "one row twice": frame[[1, *range(1, len(frame))]],
    }
    for name in frame.columns:
        changed[f"no {name}"] = frame.drop(name)
        changed[f"blank {name}"] = frame.with_columns(frame[name].clear(len(frame)))
        for value in (1.5, -(2**63), 2**63 - 1, "x", ["x"], ["x", None], [float("nan")], True):
            column = pl.Series(name, [value] * len(frame))
            changed[f"{name} is {value}"] = frame.with_columns(column)
    if "vector" in frame.columns:
        for label, first in {"ragged": [1], "NaN": [np.nan] * 3, "gappy": [1, None, 1]}.items():
            vectors = pl.Series([first, *frame["vector"][1:].to_list()], dtype=pl.List(pl.Float32))
            changed[f"{label} vectors"] = frame.with_columns(vector=vectors)
    for label, other in changed.items():
        yield label, other.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue()
    yield "compressed", frame.write_ipc(None, compression="zstd").getvalue()
    yield "cut short", ipc[: len(ipc) // 2]
    for at in range(0, len(ipc), 4):
        for byte in (0, 3):
            yield f"byte {at + byte} of Arrow", ipc[: at + byte] + b"\x7f" + ipc[at + byte + 1 :]
