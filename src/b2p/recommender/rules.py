"""Business rules as callers state them, by id and name, and as the ranking path takes them."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Annotated, Any, NamedTuple, TypedDict

import msgspec
import numpy as np
from msgspec import Meta

from b2p.data.catalogue import Catalogue
from b2p.data.dataset import Instant
from b2p.data.durations import YEAR, wall_clock
from b2p.data.histories import Histories
from b2p.data.ids import Id, Ids, id_text
from b2p.data.state import State
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Longs, Mask, Sparse, offsets_of
from b2p.ranking.queries import Arrangement, Rules, item_bits
from b2p.recommender.naming import AnyId, SomeIds, each, known_positions

MOST_MOVED = 1000  # pins, and boosts
DEEPEST_RANK = 2**30  # Ranks are 32-bit, and a page goes on from its offset.
STRONGEST = 1e6
_EVER = 100_000 * YEAR


class RuleSet(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What may be listed, and where. All rules hold together; unknown items are ignored."""

    repeats: Annotated[bool, Meta(description="Also list the user's own items.")] = False
    allow: Annotated[tuple[AnyId, ...] | None, Meta(description="Only these items.")] = None
    deny: Annotated[tuple[AnyId, ...], Meta(description="Never these items.")] = ()
    genres: Annotated[
        tuple[str, ...] | None, Meta(description="Only items with one of these genres.")
    ] = None
    exclude_genres: Annotated[
        tuple[str, ...], Meta(description="No item with one of these genres.")
    ] = ()
    pin: Annotated[
        tuple[AnyId, ...], Meta(description="These come first, if the other rules let them in.")
    ] = ()
    boost: Annotated[
        dict[str, float],
        Meta(description="Each of these items has its rank divided by its factor."),
    ] = {}
    max_per_genre: Annotated[int | None, Meta(description="At most so many of a genre.")] = None
    offset: Annotated[int, Meta(description="Skip so many ranks, for a later page.")] = 0

    def __post_init__(self) -> None:
        if not isinstance(self.repeats, int | np.bool_):  # The text "false" would count as true.
            raise InputError(f"repeats must be True or False, not {self.repeats!r}")
        check_whole(self.offset, "offset", 0, DEEPEST_RANK)
        if self.max_per_genre is not None:
            check_whole(self.max_per_genre, "max_per_genre", 1, DEEPEST_RANK)
        for name in ("pin", "boost"):
            if len(getattr(self, name)) > MOST_MOVED:
                raise InputError(f"{name} takes at most {MOST_MOVED:,} items")
        for factor in self.boost.values():
            if not (
                isinstance(factor, Real | Decimal)
                and factor == factor
                and 1 / STRONGEST <= factor <= STRONGEST
            ):
                raise InputError(
                    f"a boost is a factor from {1 / STRONGEST:g} to {STRONGEST:g}, not {factor!r}"
                )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "RuleSet":
        """From `RuleOptions`, whose collections may be of any kind."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() - {*cls.__struct_fields__}:
            raise InputError(
                f"there is no rule {name!r}. There are: {', '.join(cls.__struct_fields__)}"
            )
        for name in given.keys() & {"allow", "deny", "genres", "exclude_genres", "pin"}:
            given[name] = tuple(each(given[name]))
        if not isinstance(boost := given.get("boost", {}), Mapping):
            raise InputError("boost takes a dict of items and their factors")
        given["boost"] = {id_text(item): factor for item, factor in boost.items()}
        return cls(**given)

    def resolved(self, state: State, at: int | None = None) -> Rules:
        """By position. Availability is judged `at` a time: by default, the clock's."""
        catalogue = state.catalogue
        items = _available(state, at)
        if self is NO_RULES and items is None:
            return _PLAIN
        for names, marks, wanted in (
            (self.allow, _with_id, True),
            (self.deny or None, _with_id, False),
            (self.genres, _with_genre, True),
            (self.exclude_genres or None, _with_genre, False),
        ):
            if names is not None:
                passing = marks(catalogue, names) == wanted
                items = passing if items is None else items & passing
        allowed = None if items is None else item_bits(items)
        return Rules(bool(self.repeats), allowed, self._arrangement(catalogue))

    def _arrangement(self, catalogue: Catalogue) -> Arrangement | None:
        if not (self.pin or self.boost or self.max_per_genre or self.offset):
            return None
        pins = np.array([*dict.fromkeys(known_positions(catalogue.ids, self.pin))], np.int32)
        moves = {catalogue.ids.position(item): float(by) for item, by in self.boost.items()}
        moves.pop(-1, None)
        cap = int(self.max_per_genre or 0)
        genres = _Genres.of(catalogue).of_items if cap else Histories.empty(len(catalogue)).binary
        return Arrangement(pins, moves, cap, genres, int(self.offset))


NO_RULES, _PLAIN = RuleSet(), Rules()


class RuleOptions(TypedDict, total=False):
    """A `RuleSet` as keyword arguments, and the `time` at which items must be available."""

    repeats: bool
    allow: SomeIds | None
    deny: SomeIds | None
    genres: str | Iterable[str] | None
    exclude_genres: str | Iterable[str] | None
    pin: SomeIds | None
    boost: Mapping[Id, float] | None
    max_per_genre: int | None
    offset: int
    time: Instant | None


def is_name(catalogue: Catalogue, text: str) -> bool:
    """Whether this is an item's id or a genre, as rules match them."""

    def genres() -> set[str]:
        return {genre.lower() for genre in catalogue.genres}

    return catalogue.ids.position(text) >= 0 or text.strip().lower() in catalogue.derived(
        "lower-case genres", genres
    )


def _with_id(catalogue: Catalogue, ids: Iterable[object]) -> Mask:
    items = np.zeros(len(catalogue), np.bool_)
    items[known_positions(catalogue.ids, ids)] = True
    return items


class _Genres(NamedTuple):
    """The user's own genres, whatever their case. Topics found in the text are not among them."""

    names: dict[str, int]
    of_items: Sparse
    members: Sparse

    @classmethod
    def of(cls, catalogue: Catalogue) -> "_Genres":
        def index() -> "_Genres":
            pairs = catalogue.frame.select("genres").with_row_index().explode("genres").drop_nulls()
            pairs = pairs.with_columns(pairs["genres"].str.to_lowercase()).unique().sort("index")
            if pairs.is_empty():
                raise InputError("rules on genres need genres, and no item has one (see --items)")
            names, columns = Ids.encode(pairs["genres"])
            lengths = np.bincount(pairs["index"], minlength=len(catalogue))
            matrix = Sparse.ones(offsets_of(lengths), columns)
            positions = {str(name): at for at, name in enumerate(names.listed)}
            return cls(positions, matrix, matrix.transposed(len(names)))

        return catalogue.derived("own genres", index)


def _with_genre(catalogue: Catalogue, names: Iterable[object]) -> Mask:
    items, (known, _, members) = np.zeros(len(catalogue), np.bool_), _Genres.of(catalogue)
    for name in {str(name).strip().lower() for name in names} & known.keys():
        items[members.columns[members.offsets[known[name]] : members.offsets[known[name] + 1]]] = (
            True
        )
    return items


def _available(state: State, at: int | None) -> Mask | None:
    """None if no item has a window."""
    frame = state.catalogue.frame

    def windows() -> tuple[Longs, Longs] | None:
        starts, ends = frame["available_from"], frame["available_until"]
        if not (starts.count() or ends.count()):
            return None
        return starts.fill_null(-_EVER).to_numpy(), ends.fill_null(_EVER).to_numpy()

    if (edges := state.catalogue.derived("windows", windows)) is None:
        return None
    moment = wall_clock() if at is None else at
    return (edges[0] <= moment) & (moment < edges[1])
