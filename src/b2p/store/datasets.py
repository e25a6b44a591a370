"""A dataset from servers' logs, alone or together with files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import polars as pl

from b2p.data.catalogue import SCHEMA
from b2p.data.dataset import Dataset
from b2p.data.durations import to_datetime
from b2p.data.ids import like
from b2p.data.reading import Note, ReadOptions, parse_instant, read_events, read_items
from b2p.data.updates import Batch
from b2p.errors import NoEventsError
from b2p.store.locations import is_log, open_store
from b2p.store.marks import with_position
from b2p.store.records import Digests, Kind, Record, Stretch, events_frame, merged_items


class _Contents(NamedTuple):
    events: pl.DataFrame
    items: list[Record]
    digests: Digests
    erased: set[int]
    position: int


def read_with_logs(
    sources: Sequence[str],
    items: Sequence[str] | None,
    horizon: str | None,
    now: str | None,
    min_rating: float | None,
    to_serve: bool,
    **options: Unpack[ReadOptions],
) -> tuple[Dataset, dict[str, Any]]:
    """The dataset, and the marks that keep a server from counting its events again.

    Users whom a log has erased are left out of the files too. A server follows a log from one
    position, so `to_serve` ends each log at its first event from `now` on.
    """
    moment = None if now is None else parse_instant(now, options.get("date_order"))
    logs: dict[str, _Contents] = {}
    for source in filter(is_log, sources):
        with open_store(source, create=False) as store:
            stretches = store.read(0)
            logs[store.identity] = _contents(stretches, store.digests, moment if to_serve else None)

    frames, notes, described = [log.events for log in logs.values()], tuple[Note, ...](), None
    if files := [source for source in sources if not is_log(source)]:
        found = read_events(files, **options)
        frame, notes, described = _in_log_form(found.frame), found.notes, found.items
        for log in logs.values():
            gone = log.digests.among(frame["user_id"].unique(), log.erased)
            frame = frame.filter(~pl.col("user_id").is_in(gone).fill_null(False))
        if count := found.frame.height - frame.height:
            notes += (Note(count, "are of users who were erased", left_out=True),)
        frames.insert(0, frame)
        if "timestamp" not in found.frame.columns:  # A few dates must not make the rest undated.
            frames = [frame.drop("timestamp", strict=False) for frame in frames]
    events = pl.concat(frames, how="diagonal")
    if events.is_empty():
        raise NoEventsError("the server's log has no events yet")
    if files:
        events = events.with_columns(
            like(events[n], found.frame[n]) for n in ("user_id", "item_id")
        )

    if items is not None:
        described = read_items(items, **options)
    if changes := merged_items(change for log in logs.values() for change in log.items):
        described = _catalogue(described, changes, events["item_id"])
    if described is not None:  # It is read again, and a bare number would have its unit guessed.
        times = {name for name, kind in SCHEMA.items() if kind == pl.Int64} & {*described.columns}
        described = described.with_columns(pl.col(times).cast(pl.Datetime("us", "UTC")))
    instant = None if moment is None else to_datetime(moment)
    data = Dataset.read(events, described, horizon=horizon, now=instant, min_rating=min_rating)
    marks: dict[str, Any] = {}
    for identity, log in logs.items():
        marks = with_position(marks, identity, log.position)
    # The second reading finds again what the first found in the files.
    told = {note.reason for note in data.notes}
    return replace(data, notes=(*(n for n in notes if n.reason not in told), *data.notes)), marks


def _contents(stretches: Iterable[Stretch], digests: Digests, until: int | None) -> _Contents:
    frames, items, erased = [events_frame([])], [], set()
    position, open_ended = 0, True
    for stretch in stretches:
        erased |= stretch.erased
        if not open_ended:
            continue
        events, position = stretch.of(Kind.EVENT), stretch.end
        if until is not None and (late := [e for e in events if (e.time or 0) >= until]):
            position, open_ended = late[0].position - 1, False
        frames.append(events_frame([event for event in events if event.position <= position]))
        items += [change for change in stretch.of(Kind.ITEM) if change.position <= position]
    return _Contents(pl.concat(frames), items, digests, erased, position)


def _in_log_form(frame: pl.DataFrame) -> pl.DataFrame:
    schema = events_frame([]).schema
    return frame.cast({name: schema[name] for name in frame.columns})


def _catalogue(
    described: pl.DataFrame | None, changes: list[dict[str, Any]], seen: pl.Series
) -> pl.DataFrame:
    """What the server was told of an item stands over what a file says."""
    told = Batch.read(None, changes).items
    assert told is not None
    frames = [told, seen.unique(maintain_order=True).to_frame() if described is None else described]
    rows = pl.concat(
        [frame.cast({"item_id": pl.String}) for frame in frames], how="diagonal_relaxed"
    )
    rows = rows.with_columns(pl.when(pl.col("genres").list.len() > 0).then("genres"))
    return rows.group_by("item_id", maintain_order=True).agg(pl.all().drop_nulls().first())
