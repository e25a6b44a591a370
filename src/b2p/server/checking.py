"""From what a client sent to requests and records, or to a refusal that names the field."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, TypeVar

import msgspec

from b2p.data.durations import DAY, SECOND, format_instant, from_datetime, to_datetime, wall_clock
from b2p.data.ids import id_text
from b2p.data.instants import plain_instant
from b2p.recommender import Recommender, Request, RuleSet
from b2p.server import limits
from b2p.server.limits import invalid
from b2p.server.messages import Event, ItemChange, SimilarQuery
from b2p.store.records import Kind, Record

T = TypeVar("T")
U = TypeVar("U")

# The most that each field of a `Request` and its rules may be or hold.
MOST = {"k": limits.K, "history": limits.HISTORY}
MOST_IN_RULES = {
    "allow": limits.RULE_ITEMS,
    "deny": limits.RULE_ITEMS,
    "genres": limits.GENRES,
    "exclude_genres": limits.GENRES,
    "offset": limits.OFFSET,
}

_URL_RULES = [name for name in RuleSet.__struct_fields__ if name in SimilarQuery.__struct_fields__]
_url_rules = attrgetter(*_URL_RULES)
_NO_RULES = Request().rules
_CONTROL = re.compile(r"[\x00-\x1f\x7f]").search
_EARLIEST, _EVER = (from_datetime(datetime(year, 1, 1, tzinfo=UTC)) for year in (1000, 9999))
_OPEN = {"available_from": _EARLIEST, "available_until": _EVER}


def request_of(
    recommender: Recommender,
    query: SimilarQuery,
    user: str | None,
    history: tuple[str, ...],
    item: str | None,
) -> Request:
    rules = _NO_RULES
    if (values := _url_rules(query)).count(None) < len(values):
        given = {
            name: _names(recommender, value) if isinstance(value, tuple) else value
            for name, value in zip(_URL_RULES, values, strict=True)
            if value is not None
        }
        rules = RuleSet(**given)  # type: ignore[arg-type]
    history = history and _names(recommender, history)
    return Request(user, history, item, query.k, query.time, rules, query.reasons, query.titles)


def _names(recommender: Recommender, values: tuple[str, ...]) -> tuple[str, ...]:
    """Commas part names, except in a value that is itself an item's id or a genre.

    Clients percent-encode both kinds of comma alike, so only the model can tell them apart.
    """
    names: list[str] = []
    for value in values:
        names += [value] if "," in value and recommender.is_name(value) else value.split(",")
    return tuple(filter(None, names))


def check_request(request: Request) -> None:
    if not 1 <= request.k <= limits.K:
        raise invalid("k", f"must be from 1 to {limits.K:,}")
    if request.history:
        _check_most(request, MOST, "")
    if request.rules is not _NO_RULES:
        _check_most(request.rules, MOST_IN_RULES, "rules.")
    if request.time is not None:
        instant(request.time, "time")


def _check_most(holder: object, most: dict[str, int], at: str) -> None:
    for name, limit in most.items():
        value = getattr(holder, name) or 0
        if isinstance(value, int) and value > limit:
            raise invalid(at + name, f"must be at most {limit:,}")
        if isinstance(value, tuple) and len(value) > limit:
            raise invalid(at + name, f"may hold at most {limit:,}")


def is_storable(text: str) -> bool:
    """Whether the log takes this id."""
    return 0 < len(text) <= limits.ID_LENGTH and not _CONTROL(text)


def stored_id(value: object, field: str) -> str:
    text = id_text(value)
    if not is_storable(text):
        raise invalid(field, f"must be 1 to {limits.ID_LENGTH} characters, with no control codes")
    return text


def instant(value: int | float | str, field: str) -> int:
    if (found := plain_instant(value)) is None:
        raise invalid(field, "must be a time such as 2024-03-08T14:30:00Z or 1709908200")
    if found < _EARLIEST:
        raise invalid(field, "must be from the year 1000 on")
    return min(found, _EVER)


def each(check: Callable[[T], U], batch: Sequence[T]) -> list[U]:
    """`check` of every member. A refusal says which one it is about."""
    checked: list[U] = []
    try:
        checked.extend(map(check, batch))
    except limits.Refusal as refusal:
        raise refusal.within(len(checked)) from None
    return checked


def latest_allowed(present: int) -> int:
    """`present` is the model's. It counts only where the whole log lies in the future."""
    wall = wall_clock()
    return (present if present > wall + DAY else wall) + limits.FUTURE_SECONDS * SECOND


def event_record(latest: int, event: Event) -> Record:
    moment = None if event.timestamp is None else instant(event.timestamp, "timestamp")
    if moment is not None and moment > latest:
        raise invalid("timestamp", f"is in the future; the limit is now {format_instant(latest)}")
    return Record(
        Kind.EVENT,
        None if event.user_id is None else stored_id(event.user_id, "user_id"),
        stored_id(event.item_id, "item_id"),
        moment,
        event.rating,
        None if event.event_id is None else stored_id(event.event_id, "event_id"),
    )


def item_record(change: ItemChange, item: object, vector_size: int) -> Record:
    if item is None:
        raise invalid("item_id", "is missing")
    item = stored_id(item, "item_id")
    if change.item_id is not None and id_text(change.item_id) != item:
        raise invalid("item_id", "differs from the one in the path")
    said: dict[str, Any] = {}
    for name, text in (("title", change.title), ("description", change.description)):
        if text and text.strip():
            said[name] = text
    for name, names in (("genres", change.genres), ("tags", change.tags)):
        if names:
            said[name] = _between_bars(names, name) if isinstance(names, str) else names
    if change.vector:
        if vector_size and len(change.vector) != vector_size:
            raise invalid("vector", f"must have {vector_size} numbers, as the model's have")
        said["vector"] = change.vector
    for name in ("published", *_OPEN):
        value = getattr(change, name)
        if value is not msgspec.UNSET and (value is not None or name in _OPEN):
            moment = _OPEN[name] if value is None else instant(value, name)
            said[name] = to_datetime(moment).isoformat(timespec="microseconds")
    return Record(Kind.ITEM, item_id=item, detail=msgspec.json.encode(said).decode())


def _between_bars(text: str, field: str) -> list[str]:
    names = text.split("|")
    if len(names) > limits.GENRES or max(map(len, names)) > limits.ID_LENGTH:
        raise invalid(field, f"may hold at most {limits.GENRES}, of {limits.ID_LENGTH} characters")
    return names
