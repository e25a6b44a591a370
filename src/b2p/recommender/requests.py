"""Requests and their answers as plain values, as a service takes and gives them."""

import functools
from collections.abc import Sequence
from datetime import date
from itertools import chain, count
from numbers import Real
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from b2p.data.ids import Id
from b2p.data.instants import plain_instant
from b2p.data.reading import parse_instant
from b2p.data.state import State
from b2p.errors import InputError
from b2p.models.likeness import Likeness
from b2p.models.reasons import reasons_for
from b2p.ranking.arrangement import ranked
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Lists
from b2p.recommender.naming import AnyId, SomeIds, known_positions
from b2p.recommender.rules import NO_RULES, RuleOptions, RuleSet

_parsed = functools.lru_cache(256)(parse_instant)
_encoded = msgspec.json.Encoder(enc_hook=lambda numpy: numpy.tolist()).encode


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One list: for a user, a history, both together, or nobody."""

    user_id: AnyId | None = None
    history: Annotated[tuple[AnyId, ...], Meta(description="Items that count as just seen.")] = ()
    item_id: Annotated[
        AnyId | None, Meta(description="List items like this one that the user lacks.")
    ] = None
    k: int = 20
    time: Annotated[
        str | int | float | None, Meta(description="When items must be available; by default, now.")
    ] = None
    rules: RuleSet = NO_RULES
    reasons: bool = False
    titles: bool = False


class Entry(msgspec.Struct, omit_defaults=True, gc=False):
    """An item of a list."""

    item_id: Id
    rank: int
    score: float
    source: str
    title: str | None = None
    reason: str | None = None
    because_id: Id | None = None  # the history's item that the reason names


class Conditions(NamedTuple):
    """The keyword arguments of a method that lists, checked."""

    rules: RuleSet = NO_RULES
    time: int | None = None

    @classmethod
    def of(cls, options: RuleOptions) -> "Conditions":
        if not options:
            return cls()
        time = options.get("time")
        rules = RuleSet.of({name: value for name, value in options.items() if name != "time"})
        return cls(rules, None if time is None else _instant(time))

    def on(self, state: State) -> Rules:
        return self.rules.resolved(state, self.time)


def _instant(time: Any) -> int:
    if (found := plain_instant(time)) is not None:
        return found
    if isinstance(time, bool) or not issubclass(type(time), str | date | Real | np.datetime64):
        raise InputError(f"time must be a date, a number or text, not {time!r}")
    return _parsed(time)


def checked_k(k: int) -> int:
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}")
    return int(k)


def queries_of(
    state: State, users: Sequence[object], histories: Sequence[SomeIds | None], rules: Rules
) -> Queries:
    """A row for each user, who may be None, with the items of their history added."""
    position = state.users.position
    rows = np.array([-1 if user is None else position(user) for user in users], np.int32)
    seen = state.histories_of(rows)
    added = [[] if items is None else known_positions(state.items, items) for items in histories]
    if any(added):
        seen = seen.with_items([*chain(*added)], state.now - 1, [*map(len, added)])
    return Queries.of(state, rows, seen, rules)


def about(scorer: Scorer, queries: Queries, item: int) -> tuple[Scorer, Queries]:
    """What ranks for a context item: the one query's history only keeps items out."""
    moment = queries.state.now - 1
    alone = queries.seen.take(np.array([-1], np.int32)).with_items([item], moment)
    seen = alone if queries.rules.repeats else queries.seen.with_items([item], moment)
    rules = queries.rules._replace(repeats=False)
    return Likeness(scorer), Queries(queries.state, queries.users * 0 - 1, seen, alone, rules)


def answers(scorer: Scorer, state: State, requests: Sequence[Request]) -> list[list[Entry]]:
    """Requests that differ only in who asks are ranked together."""
    groups: dict[tuple[object, ...], list[int]] = {}
    for at, request in enumerate(requests):
        rules = None if request.rules is NO_RULES else _encoded(request.rules)
        alone = None if request.item_id is None else at
        key = rules, request.k, request.time, request.reasons, request.titles, alone
        groups.setdefault(key, []).append(at)
    found: list[list[Entry]] = [[]] * len(requests)
    for group in groups.values():
        size = len(group) > 1 and scorer.batch_size(len(state.items))
        for start in range(0, len(group), size or 1):
            rows = group[start : start + (size or 1)]
            for at, entries in zip(rows, _alike(scorer, state, [requests[at] for at in rows])):  # noqa: B905
                found[at] = entries
    return found


def _alike(scorer: Scorer, state: State, requests: list[Request]) -> list[list[Entry]]:
    first = requests[0]
    rules = first.rules.resolved(state, None if first.time is None else _instant(first.time))
    users, histories = [r.user_id for r in requests], [r.history or None for r in requests]
    queries = queries_of(state, users, histories, rules)
    if first.item_id is not None and (item := state.items.position(first.item_id)) >= 0:
        scorer, queries = about(scorer, queries, item)
    lists = ranked(scorer, queries, checked_k(first.k))
    entries = _entries(lists, state.items.listed)
    if first.titles or first.reasons:
        listed = lists.items[lists.items >= 0]
        if first.titles:
            titles = state.catalogue.frame["title"].gather(listed).to_list()
            for entry, title in zip(chain(*entries), titles, strict=True):
                entry.title = title
        if first.reasons:
            texts, because = reasons_for(scorer, queries, lists)
            for entry, text, item in zip(chain(*entries), texts, because.tolist(), strict=True):
                entry.reason, entry.because_id = (
                    text,
                    state.items.listed[item] if item >= 0 else None,
                )
    return entries


def _entries(lists: Lists, ids: list[Id]) -> list[list[Entry]]:
    id_of, name_of, entries = ids.__getitem__, lists.names.__getitem__, []
    for items, scores, sources in zip(*(part.tolist() for part in lists[:3]), strict=True):
        listed = items[: items.index(-1)] if items[-1] < 0 else items
        ranks = count(lists.first_rank)
        entries.append([*map(Entry, map(id_of, listed), ranks, scores, map(name_of, sources))])
    return entries
