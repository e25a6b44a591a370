"""Read a file that has one row for each user."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from b2p.data.durations import DAY, format_instant
from b2p.data.reading import ReadOptions, Source
from b2p.data.reading.rows import Rows
from b2p.data.reading.strays import find_strays
from b2p.data.reading.table import Table
from b2p.data.reading.times import parse_times
from b2p.errors import InputError
from b2p.experiments import columns
from b2p.experiments.analysis.sample import Sample
from b2p.experiments.analysis.users import Parts, sample_of
from b2p.experiments.design import Design
from b2p.report.numbers import counted


class Period(NamedTuple):
    """In microseconds. With no start, the experiment starts at its first exposure."""

    start: int | None = None
    burn_in: int = 0
    end: int | None = None
    window: int = DAY

    def since(self, first: int) -> int:
        """When the burn-in ends."""
        return (first if self.start is None else self.start) + self.burn_in


def read_users(
    source: Source,
    design: Design,
    roles: Mapping[str, str | None],
    covariates: Sequence[str],
    period: Period,
    drop_crossovers: bool,
    options: ReadOptions,
) -> Sample:
    parts, metrics, numbers = [], {}, {}
    outcomes = (part for goal in design.goals for part in goal.name.split("/"))
    for table in columns.tables_of(source, options, *roles.values(), *outcomes, *covariates):
        metrics = {goal.name: _metric_columns(table, goal.name) for goal in design.goals}
        after = {_role(name): column for pair in metrics.values() for name, column in pair.items()}
        before = {_role(name): columns.required(table, name, "--covariate") for name in covariates}
        if shared := set(after.values()).intersection(before.values()):
            raise InputError(f"{shared.pop()!r} is a metric; a covariate comes before assignment")
        found = columns.role_columns(table, roles, ["variant"], options)
        # A column that is a metric is an outcome, even if it is called `date` or `history`.
        guesses = [role for role in ("time", "history") if not roles[role]]
        found = {r: c for r, c in found.items() if r not in guesses or c not in after.values()}
        numbers = after | before
        parts.append((table, numbers | found))
    rows = read_roles(parts, roles, options, dict.fromkeys(numbers, _compact))
    notes = noted(rows)
    named = {name: [*map(_role, pair)] for name, pair in metrics.items()}
    users = rows.values()
    name = rows.name
    del rows, parts, table  # They hold the file's bytes.
    if "user" in users:
        users = _one_row_each(users, name, named, drop_crossovers, notes).drop("user")
    users, days = _within(users, period, notes)
    return sample_of(users, design, named, {n: _role(n) for n in covariates}, days, notes)


def read_roles(
    parts: Sequence[tuple[Table, Mapping[str, str]]],
    roles: Mapping[str, str | None],
    options: ReadOptions,
    others: Mapping[str, columns.Parser],
) -> Rows:
    """With the columns that say who was assigned to what, when and how."""

    def lengths(column: pl.Series) -> pl.Series:
        try:
            return columns.parse_lengths(column)
        except InputError:
            if roles["history"]:
                raise
            return column.clear(len(column))  # It only has the name.

    parsers: dict[str, columns.Parser] = {
        "variant": columns.parse_labels,
        "time": lambda column: parse_times(column, options.get("date_order")),
        "history": lengths,
        "probability": columns.parse_probabilities,
    }
    rows = columns.stacked(parts, {**parsers, **others})
    blank = [
        role for role in ("time", "history") if role in rows.frame and not rows.frame[role].count()
    ]
    rows.frame = rows.frame.drop(blank)
    rows.note(rows.frame["variant"].is_null(), "have no variant", leave_out=True)
    if "time" in rows.frame:
        rows.note(rows.frame["time"].is_null(), "have no time", leave_out=True)
        # One date in 1970 would make an hour of data pass for a week.
        rows.note(find_strays(rows.frame["time"]), "have a date far from the rest", leave_out=True)
    if rows.frame.is_empty():
        raise InputError(
            f"no row of {rows.name} has a variant{' and a time' * ('time' in rows.frame)}"
        )
    return rows


def noted(rows: Rows) -> list[str]:
    return [f"{note.rows:,} rows {note.reason}, and are left out." for note in rows.notes]


def refuse_crossovers(name: str, count: int, user: object, variants: pl.Series) -> InputError:
    one, other = variants.unique(maintain_order=True).head(2)
    return InputError(
        f"{name}: user {str(user)[:60]!r} is in two variants, {one!r} and {other!r}"
        + f", and {count - 1:,} more users are too" * (count > 1)
        + "; mend the assignment, or leave them out with --drop-crossovers"
    )


def crossovers_note(count: int, everyone: int) -> str:
    if count == everyone:
        raise InputError("every user is in two variants; is the user column right (--user-col)?")
    return f"Left out for being in two variants: {counted(count, 'user')}."


def _compact(column: pl.Series) -> pl.Series:
    values = columns.parse_outcomes(column)
    narrow = values.cast(pl.Float32)
    return narrow if (narrow == values).all() else values


def _role(name: str) -> str:
    return f"column {name.encode().hex()}"  # Polars takes some names for patterns.


def _metric_columns(table: Table, metric: str) -> dict[str, str]:
    """By the names that the user wrote: the metric's own column, or the two of a ratio."""
    above, slash, below = (part.strip() for part in metric.partition("/"))
    whole = columns.column_named(table, metric) or ""
    names = [above, below] if slash and "/" not in whole else [metric]
    if len(set(names)) < len(names):
        raise InputError(f"the ratio {metric!r} needs two different columns")
    return {name: columns.required(table, name, "--metric or --guardrail") for name in names}


def _one_row_each(
    users: pl.DataFrame, name: str, metrics: Parts, drop_crossovers: bool, notes: list[str]
) -> pl.DataFrame:
    """Join the rows of a user who has several: they are one observation."""
    keys = users["user"].drop_nulls().hash().sort()
    repeated = keys.filter(keys == keys.shift())
    if repeated.is_empty():
        return users
    several = users["user"].hash().is_in(repeated.implode()) & users["user"].is_not_null()
    rows = users.filter(several)
    if "time" in rows:
        rows = rows.sort("time", maintain_order=True)
    in_ratios = {part for parts in metrics.values() if len(parts) == 2 for part in parts}
    totals = {}
    for part in {part for parts in metrics.values() for part in parts}:
        conversion = part not in in_ratios and users[part].drop_nulls().is_in([0.0, 1.0]).all()
        total = pl.col(part).max() if conversion else pl.col(part).cast(pl.Float64).sum()
        totals[part] = pl.when(pl.col(part).count() > 0).then(total)
    joined = rows.group_by("user", maintain_order=True).agg(
        pl.exclude(*totals).first(), crossed=pl.col("variant").n_unique() > 1, **totals
    )
    alone = users.filter(~several)
    if crossed := int(joined["crossed"].sum()):
        user = joined.filter("crossed")["user"][0]
        if not drop_crossovers:
            raise refuse_crossovers(name, crossed, user, rows.filter(user=user)["variant"])
        notes.append(crossovers_note(crossed, alone.height + joined.height))
    if kept := joined.height - crossed:
        notes.append(
            f"The rows of {counted(kept, 'user')} who have several are joined: "
            "a conversion in any counts once, and other metrics are added up."
        )
    return pl.concat(
        [alone, joined.filter(~pl.col("crossed")).select(users.columns)], how="vertical_relaxed"
    )


def _within(
    users: pl.DataFrame, period: Period, notes: list[str]
) -> tuple[pl.DataFrame, float | None]:
    """The users first exposed after the burn-in, and the days that they cover."""
    if "time" not in users:
        if period.start or period.burn_in:
            notes.append("The data has no times (--time-col), so no start or burn-in is applied.")
        return users, None
    since = period.since(users["time"].to_numpy().min())
    inside = (users["time"] >= since) & (users["time"] < (period.end or 2**62))
    if not inside.any():
        raise InputError(
            f"no user came between the burn-in, to {format_instant(since)}, and the end"
        )
    if outside := users.height - int(inside.sum()):
        notes.append(
            f"Left out for coming before {format_instant(since)}"
            f"{' or after the end' * bool(period.end)}: {counted(outside, 'user')}."
        )
        users = users.filter(inside)
    times = users["time"].to_numpy()
    whole_days = not (times % DAY).any()  # A date stands for all of its day.
    return users, float(times.max() - times.min()) / DAY + whole_days
