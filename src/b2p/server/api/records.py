"""Events, items and users: what goes into the log, and what can be taken out."""

import asyncio
from functools import partial
from typing import Any

from b2p.data.durations import to_datetime
from b2p.errors import InputError
from b2p.server.checking import each, event_record, item_record, latest_allowed, stored_id
from b2p.server.experiments.exports import exposures_of
from b2p.server.limits import Refusal
from b2p.server.messages import (
    Accepted,
    Committed,
    Event,
    Events,
    ItemChange,
    ItemChanges,
    ReadQuery,
    Seen,
    StoredEvent,
    User,
)
from b2p.server.operations import operation
from b2p.server.service import Service
from b2p.server.survey.messages import SurveyRecord
from b2p.store.records import Record


@operation("POST", "/v1/events", "write")
async def add_events(service: Service, body: Event | Events) -> Accepted:
    """Add events, all or none.

    The answer comes once they are committed, and the next list reflects them.
    """
    record = partial(event_record, latest_allowed(service.recommender.present()))
    records = [record(body)] if isinstance(body, Event) else each(record, body)
    stretch = await service.journal.write(records)
    accepted, duplicates = len(stretch.records), len(records) - len(stretch.records)
    service.board.count("events", accepted)
    service.board.count("duplicate_events", duplicates)
    return Accepted(stretch.end, accepted, duplicates)


@operation("PUT", "/v1/items/{item_id}", "write")
async def put_item(service: Service, item_id: str, body: ItemChange) -> Committed:
    """Add or change an item. It can be listed at once."""
    record = item_record(body, item_id, service.recommender.vector_size)
    return Committed((await service.journal.write([record])).end)


@operation("POST", "/v1/items", "write")
async def put_items(service: Service, body: ItemChanges) -> Committed:
    """Add or change many items, all or none."""
    sizes = (len(change.vector) for change in body if change.vector)
    size = service.recommender.vector_size or next(sizes, 0)
    records = each(lambda change: item_record(change, change.item_id, size), body)
    return Committed((await service.journal.write(records)).end)


@operation("GET", "/v1/items/{item_id}", "read")
async def get_item(service: Service, item_id: str, query: ReadQuery) -> dict[str, Any]:
    """What the catalogue says of an item."""
    await service.journal.reach(query.after)
    if (item := service.recommender.item(item_id)) is None:
        raise Refusal(404, "no item has this item_id", "item_id")
    return item


@operation("GET", "/v1/users/{user_id}", "admin")
async def export_user(service: Service, user_id: str, query: ReadQuery) -> User:
    """All that is held of a user. For an unknown one, both lists are empty."""
    user = stored_id(user_id, "user_id")
    await service.journal.reach(query.after)
    events = await asyncio.to_thread(service.store.events_of, user)
    surveys = await asyncio.to_thread(service.store.surveys.of_user, user)
    if service.trial:
        await service.trial.recorder.write()
    exposures = await asyncio.to_thread(exposures_of, service.store, user)
    history = [Seen(**row) for row in service.recommender.history(user).iter_rows(named=True)]
    return User(user, history, [*map(_stored, events)], [*map(SurveyRecord.of, surveys)], exposures)


@operation("DELETE", "/v1/users/{user_id}", "admin")
async def erase_user(service: Service, user_id: str) -> Committed:
    """Erase a user from the log, from every replica, and from the model file.

    After a 503, send it again: some copy may remain.
    """
    position = await service.journal.erase(stored_id(user_id, "user_id"))
    await asyncio.to_thread(service.store.scrub)
    try:
        for model in service.models:
            await asyncio.to_thread(model.purge)
    except InputError as error:
        raise Refusal(503, f"erased from the log and from memory, but {error}") from None
    return Committed(position)


def _stored(event: Record) -> StoredEvent:
    moment = None if event.time is None else to_datetime(event.time)
    received = to_datetime(event.received)
    return StoredEvent(event.item_id or "", moment, event.rating, event.event_id, received)
