"""A sample from a log of exposures and a log of events."""

from collections.abc import Iterator, Mapping

import polars as pl

from b2p.data.durations import DAY, format_instant
from b2p.data.reading import ReadOptions, Source, read_events
from b2p.data.reading.table import ROW, Table
from b2p.errors import InputError
from b2p.experiments import columns
from b2p.experiments.analysis.files import (
    Period,
    crossovers_note,
    noted,
    read_roles,
    refuse_crossovers,
)
from b2p.experiments.analysis.sample import Sample
from b2p.experiments.analysis.users import sample_of
from b2p.experiments.attribution import attribute
from b2p.experiments.design import Design
from b2p.experiments.goals import RATIOS, check_metric
from b2p.store.exposure_lines import SEPARATOR

_SLAB = 2**18


def read_logs(
    exposures: Source,
    events: Source,
    design: Design,
    roles: Mapping[str, str | None],
    period: Period,
    drop_crossovers: bool,
    options: ReadOptions,
) -> Sample:
    """Exposures have a row for each list shown, with its items as a list or as `a|b`."""
    for goal in design.goals:
        check_metric(goal.name)
    clicks = any("click" in goal.name for goal in design.goals)
    parts, lists = [], []
    for table in columns.tables_of(exposures, options, roles["variant"]):
        needed = ["user", "variant", "time", *["items"] * clicks]
        found = columns.role_columns(table, {"items": None, **roles}, needed, options)
        lists.append(found.pop("items", ""))
        parts.append((table, found))
    rows = read_roles(parts, roles, options, {})
    rows.note(rows.frame["user"].is_null(), "have no user", leave_out=True)
    log = read_events(events, **options).frame
    if "time" not in rows.frame or "timestamp" not in log or rows.frame.is_empty():
        raise InputError("events are attributed by user and time, so both logs need both")
    log = log.rename({"user_id": "user", "item_id": "item", "timestamp": "time"})
    if log["user"].dtype != rows.frame["user"].dtype:
        log, rows.frame = (f.cast({"user": pl.String}) for f in (log, rows.frame))
    start, end = period.start or -(2**62), period.end or 2**62
    rows.frame = rows.frame.filter(pl.col("time").is_between(start, end, "left"))
    if rows.frame.is_empty():
        raise InputError(f"{rows.name} has no exposure between the start and the end")
    log = log.drop_nulls("user").filter(pl.col("time") < end + period.window)
    since = period.since(rows.frame["time"].to_numpy().min())

    def slabs() -> Iterator[pl.DataFrame]:
        for at, (table, items) in enumerate(zip(rows.tables, lists, strict=True)):
            own = rows.frame if len(lists) == 1 else rows.frame.filter(pl.col("__table__") == at)
            own = own.drop("__table__")
            yield from _with_items(own, table, items) if clicks else [own.drop(ROW)]

    users = attribute(slabs(), log, period.window, since)
    if not drop_crossovers and (crossed := int(users["crossed"].sum())):
        user = users.filter("crossed")["user"][0]
        raise refuse_crossovers(rows.name, crossed, user, rows.frame.filter(user=user)["variant"])
    return attributed(users, design, since if period.burn_in else None, noted(rows))


def attributed(users: pl.DataFrame, design: Design, since: int | None, notes: list[str]) -> Sample:
    """From what `attribute` gives. `since` is the end of the burn-in, if there is one."""
    if since is not None:
        if users.is_empty():
            raise InputError(f"no list was shown after the burn-in, to {format_instant(since)}")
        notes.append(f"The burn-in, to {format_instant(since)}, is left out.")
    if crossed := int(users["crossed"].sum()):
        notes.append(crossovers_note(crossed, users.height))
        users = users.filter(~pl.col("crossed"))
    metrics = {goal.name: RATIOS.get(goal.name) or goal.name.split("/") for goal in design.goals}
    if "rating" in metrics and "ratings" not in users:
        raise InputError("the metric 'rating' needs events with ratings")
    covariates = {}
    if users["earlier_events"].sum():
        covariates["earlier events"] = "earlier_events"
    if "history" in users and users["history"].sum():
        users = users.with_columns(log_history=pl.col("history").log1p().cast(pl.Float32))
        covariates["history length"] = "log_history"
    days = float(users["last"].to_numpy().max() - users["time"].to_numpy().min()) / DAY
    return sample_of(users, design, metrics, covariates, days, notes)


def _with_items(rows: pl.DataFrame, table: Table, column: str) -> Iterator[pl.DataFrame]:
    """Lists are most of a log, so those of a typed file are read a slab at a time."""
    whole = table.load([column]) if table.scan is None else None
    for slab in rows.iter_slices(_SLAB):
        first, last = slab[ROW][0], slab[ROW][-1]
        if table.scan is not None:
            part = table.scan.select(pl.selectors.by_name(column)).slice(first, last - first + 1)
            items = part.collect().to_series()
            items = items if len(items) == slab.height else items.gather(slab[ROW] - first)
        elif whole is not None:
            items = whole[column].gather(whole[ROW].search_sorted(slab[ROW]))
        if not items.dtype.is_nested():
            text = items.cast(pl.String).str.strip_chars().str.replace_all(r"\s*\|\s*", SEPARATOR)
            items = SEPARATOR + text + SEPARATOR
        yield slab.drop(ROW).with_columns(items=items)
