"""Whether what a model file holds can be used. Each check raises ValueError if not.

Checksums catch a flipped bit, but not a file that was written wrong. Kernels trust their indices
and read by address, so that would be a crash or a silently wrong list, long after loading.
"""

from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import polars as pl

from b2p.data.catalogue import SCHEMA, Catalogue
from b2p.data.clock import Clock
from b2p.data.durations import LONGEST, YEAR
from b2p.data.histories import Histories
from b2p.kernels.arrays import Codes, Doubles, Floats, Indices, Longs, Mask, Records, Sparse
from b2p.kernels.closest import Limits
from b2p.kernels.pairs import FACTS, UNDATED
from b2p.kernels.soundness import are_sound
from b2p.models.association import Rulebook
from b2p.models.auto.mix import Mix
from b2p.models.auto.variety import Variety
from b2p.models.bootstrapped import Bootstrap
from b2p.models.content import GivenVectors
from b2p.models.factors.item_factors import ItemFactors
from b2p.models.mult_vae.autoencoder import Autoencoder
from b2p.models.popularity import Counts
from b2p.models.settings import LONGEST_SPAN
from b2p.models.text_terms import FIELDS, Analyser, TermCounts
from b2p.models.trending import DecayedCounts
from b2p.ranking.tables import DenseTable, SparseTable, padded

HEAVIEST = 1e15  # No fit gives such a weight, and the product of two is still a float32.

_DTYPES: dict[object, Any] = {
    Floats: np.float32,
    Doubles: np.float64,
    Indices: np.int32,
    Longs: np.int64,
    Codes: np.uint8,
    Mask: np.bool_,
    Records: FACTS,
}
_SIGNED = (Mix, "fitted")  # an instant; other whole numbers are sizes and lengths of time
_WITH_MINUS_INFINITY = (Autoencoder, "logits")  # for the items that were not in training
_FURTHEST = 20_000 * YEAR  # from 1970: past any date that is read, and far short of overflow

_hints = cache(get_type_hints)


def built(cls: Any, fields: Mapping[str, Any], catalogue: Catalogue) -> Any:
    """`cls(**fields)`, if they are of the declared types and suit each other and the items."""
    for name, value in fields.items():
        if (cls, name) != _SIGNED and not conforms(value, _hints(cls)[name]):
            raise ValueError(f"{cls.__name__}.{name} is of the wrong type, or out of range")
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            parts = [value]
            if (cls, name) == _WITH_MINUS_INFINITY:
                parts = [value[:-1], value[-1][value[-1] != -np.inf]]
            if not all(_within(part, -HEAVIEST, HEAVIEST) for part in parts):
                raise ValueError(f"{cls.__name__}.{name} holds NaN or a huge number")
    if not _fits(part := cls(**fields), catalogue):
        raise ValueError(f"its {cls.__name__} does not suit its items, or is out of range")
    return part


def conforms(value: object, hint: Any) -> bool:
    """Whether `value` is of this type. A number must also be from 0 up, and not huge."""
    origin, members = get_origin(hint), get_args(hint)
    if hint in _DTYPES:
        return isinstance(value, np.ndarray) and value.dtype == _DTYPES[hint] and value.ndim > 0
    if origin in (Union, UnionType):
        return any(conforms(value, member) for member in members)
    if origin is Literal:
        return isinstance(value, str) and value in members
    if origin is tuple:
        if not isinstance(value, tuple):
            return False
        members = members[:1] * len(value) if ... in members else members
        return len(value) == len(members) and all(map(conforms, value, members))
    if hint is int:
        return type(value) is int and 0 <= value <= LONGEST_SPAN
    if hint is float:
        return type(value) in (int, float) and 0 <= value <= HEAVIEST  # type: ignore[operator]
    return isinstance(value, hint)


def _within(values: Any, low: float, high: float) -> bool:
    return not values.size or bool(low <= values.min() and values.max() <= high)  # NaN is not.


def _fits(part: object, catalogue: Catalogue) -> bool:
    """What a part cannot check alone, or takes for granted when a fit makes it."""
    items = len(catalogue)
    match part:
        case Sparse():
            part.check()
        case DenseTable(values=values):
            return values.ndim == 2 and values.shape[1] <= padded(items)
        case SparseTable():
            return part.width <= items
        case ItemFactors():
            return len(part.factors) <= items
        case Autoencoder(reading=reading, logits=logits):
            layers = reading, part.mean, part.decoding, logits
            fitting = len(reading) - 1 == logits.shape[1] <= padded(items)
            return fitting and all(layer.ndim == 2 for layer in layers)
        case Mix():
            timed = type(part.fitted) is int and UNDATED < part.fitted <= _FURTHEST
            return timed and part.leading <= items
        case Variety():
            return max(part.diversity, part.explore) <= 1
        case Bootstrap(weights=weights):
            return weights.shape == (max(len(weights), 1),) and _within(weights, 0, 1)
        case Rulebook(chance=chance):
            whole = chance.shape == (max(len(chance), 1),)
            return whole and _within(chance[chance != 0], 1 / HEAVIEST, HEAVIEST)
        case Limits():
            return min(part.most, part.fewest, part.floor) > 0
        case Counts(period=span) | DecayedCounts(half_life=span):
            return span != 0
        case GivenVectors():
            return catalogue.vector_size > 0
        case Analyser():
            from Stemmer import algorithms  # type: ignore[import-not-found]

            return set() < set(part.fields) <= set(FIELDS) and part.stemmer in (None, *algorithms())
        case TermCounts(vocabulary=terms, fingerprints=fingerprints):
            named = terms.schema == {"term": pl.String} and _distinct(terms["term"])
            counted = _within(part.counts.values, 1, HEAVIEST)
            counted &= int(part.counts.columns.max(initial=-1)) < len(terms)
            return named and counted and fingerprints.ndim == 1 and len(fingerprints) <= items
    return True


def check_ids(ids: pl.Series) -> None:
    if ids.dtype not in (pl.Int64, pl.String) or not _distinct(ids):
        raise ValueError(f"its {ids.name}s are not distinct numbers or texts")


def _distinct(values: pl.Series) -> bool:
    """Sorted hashes nearly always settle it, in less time and memory than a table of the values."""
    hashes = np.sort(values.hash().to_numpy())
    apart = (hashes[1:] != hashes[:-1]).all() or values.n_unique() == len(values)
    return bool(apart) and not values.has_nulls()


def check_items(frame: pl.DataFrame) -> None:
    check_ids(frame["item_id"])
    if frame.is_empty() or frame.drop("item_id").schema != SCHEMA:
        raise ValueError("its catalogue is empty, or has other columns than it should")
    vectors = frame["vector"].drop_nulls()
    if len(vectors) and not (
        vectors.list.len().n_unique() == 1 and vectors.explode().is_finite().fill_null(False).all()
    ):
        raise ValueError("its items' vectors differ in length, or are not finite")


def check_clock(clock: Clock) -> None:
    start, latest, now, horizon = times = clock.start, clock.latest, clock.now, clock.horizon
    dated = -_FURTHEST <= start <= latest < now <= _FURTHEST
    undated = start == latest == UNDATED and (now == UNDATED + 1 or abs(now) <= _FURTHEST)
    if not (
        all(type(time) is int for time in times) and (dated or undated) and 0 < horizon <= LONGEST
    ):
        raise ValueError("its times are out of order, or out of range")


def check_histories(histories: Histories, rows: int, items: int, clock: Clock) -> None:
    offsets, positions, facts = histories
    Sparse(offsets, positions, np.empty(len(positions), np.float32)).check()
    if (histories.rows, facts.shape) != (rows, positions.shape) or not are_sound(
        offsets, positions, facts, items, clock.start, clock.latest
    ):
        raise ValueError("its histories do not match its ids and times")
