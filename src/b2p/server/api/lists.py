"""Lists and predictions."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Annotated

import msgspec

from b2p.errors import InputError
from b2p.recommender import Entry, Request
from b2p.server import limits
from b2p.server.checking import check_request, each, request_of, stored_id
from b2p.server.limits import Refusal, invalid
from b2p.server.messages import (
    Listing,
    Listings,
    ListQuery,
    ListsQuery,
    Pairs,
    Prediction,
    Predictions,
    ReadQuery,
    SimilarQuery,
    Trending,
    TrendingQuery,
)
from b2p.server.operations import operation
from b2p.server.service import Service

_AT_ONCE = 2_000  # entries of a batch; other clients get their turn between two such parts

Requests = Annotated[list[Request], msgspec.Meta(max_length=limits.BATCH)]


@operation("GET", "/v1/recommendations", "read")
async def recommend(service: Service, query: ListQuery) -> Listing:
    """A list for a user, a history, both, or a new visitor."""
    request = request_of(service.recommender, query, query.user_id, query.history, query.item_id)
    return await _listing(service, request, query.after, query.preview)


@operation("POST", "/v1/recommendations", "read")
async def recommend_many(
    service: Service, query: ListsQuery, body: Request | Requests
) -> Listing | Listings:
    """A list with any rules, or a batch of lists.

    One request gives `items`. An array of requests gives `lists`, in the same order.
    """
    if isinstance(body, Request):
        return await _listing(service, body, query.after, query.preview)
    each(check_request, body)
    if (entries := sum(request.k for request in body)) > limits.ENTRIES:
        raise invalid("k", f"must add up to at most {limits.ENTRIES:,} in a batch")
    if service.entries + entries > limits.ENTRIES_AT_ONCE:
        raise limits.overloaded("batches are under way")
    service.entries += entries
    try:
        return await _listings(service, body, query.after, query.preview)
    finally:
        service.entries -= entries


@operation("GET", "/v1/items/{item_id}/similar", "read")
async def similar(service: Service, item_id: str, query: SimilarQuery) -> Listing:
    """The items most like this one."""
    await service.journal.reach(query.after)
    if not service.recommender.has_item(item_id):
        raise Refusal(404, "no item has this item_id", "item_id")
    return await _listing(service, request_of(service.recommender, query, None, (), item_id), 0)


@operation("POST", "/v1/predictions", "read")
async def predict(service: Service, query: ReadQuery, body: Pairs) -> Predictions:
    """The predicted rating of each pair."""
    pairs = each(
        lambda pair: {"user_id": pair.user_id, "item_id": stored_id(pair.item_id, "item_id")}, body
    )
    await service.journal.reach(query.after)
    if not pairs:
        return Predictions([])
    return Predictions([Prediction(*row) for row in service.recommender.predict(pairs).rows()])


@operation("GET", "/v1/trending", "read")
async def trending(service: Service, query: TrendingQuery) -> Trending:
    """What is trending among users with each length of history."""
    await service.journal.reach()
    strata = service.recommender.trending(query.k).rows_by_key("stratum", named=True)
    return Trending({str(stratum): rows for stratum, rows in strata.items()})


async def _listing(
    service: Service, request: Request, after: int, preview: bool = False
) -> Listing:
    check_request(request)
    await service.journal.reach(after)
    return await service.listing(request, preview)


async def _listings(
    service: Service, requests: list[Request], after: int, preview: bool
) -> Listings:
    await service.journal.reach(after)
    lists: list[Listing] = []
    # `answer` needs no task for each request, which a large batch would feel.
    ask: Callable[[Request], Awaitable[Listing | list[Entry]]] = (
        partial(service.listing, preview=preview) if service.trial else service.answer
    )
    for part in _parts(requests):
        for found in await asyncio.gather(*map(ask, part), return_exceptions=True):
            if isinstance(found, InputError):
                raise Refusal(422, str(found)).within(len(lists))
            if isinstance(found, BaseException):
                raise found
            lists.append(found if isinstance(found, Listing) else Listing(found))
    return Listings(lists)


def _parts(requests: list[Request]) -> Iterator[list[Request]]:
    start = entries = 0
    for stop, request in enumerate(requests, 1):
        entries += max(request.k + request.rules.offset, 20)
        if entries >= _AT_ONCE or stop == len(requests):
            yield requests[start:stop]
            start, entries = stop, 0
