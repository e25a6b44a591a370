"""Answers from a survey tool's export, or from a data frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from b2p.data.reading import ReadOptions, Source
from b2p.data.reading.cells import as_text
from b2p.data.reading.columns import columns_found
from b2p.data.reading.rows import Rows
from b2p.data.reading.sources import open_tables
from b2p.data.reading.table import ROW, Table
from b2p.errors import InputError
from b2p.experiments.columns import parse_labels, parse_outcomes
from b2p.experiments.survey import headings
from b2p.experiments.survey.answers import Answers
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.experiments.survey.scale import Scale
from b2p.report.numbers import counted, listing

_FURTHER_HEADERS = 2
_TRIALS = ["survey preview", "survey test", "spam", "preview", "test"]  # as Qualtrics marks them


@dataclass(frozen=True)
class Columns:
    """The columns beside the statements. None is whichever has a usual name."""

    user: str | None
    condition: str | None
    behaviour: Sequence[str]


def read_export(
    source: Source, questionnaire: Questionnaire, columns: Columns, options: ReadOptions
) -> Answers:
    given = [columns.user, columns.condition, *columns.behaviour]
    tables = open_tables(
        source, (), options, headings.header_names(questionnaire.statements, given)
    )
    rows = Rows.stack(_laid_out(table, questionnaire, columns) for table in tables)
    roles = {f"statement {one.id}": one.id for one in questionnaire.statements}
    if "status" in rows.frame:
        trial = as_text(rows.frame["status"]).str.to_lowercase().is_in(_TRIALS)
        rows.note(trial, "marked as a preview or a test", leave_out=True)
    _check_labels(rows, list(roles), questionnaire.scale)
    for role in roles:
        rows.parse(role, questionnaire.scale.parse)
    for name in columns.behaviour:
        rows.parse_numbers(f"behaviour {name}", parse_outcomes)
    rows.frame = rows.frame.with_columns(
        as_text(rows.frame[role]) if role in rows.frame else pl.lit(None, pl.String).alias(role)
        for role in ("user", "condition")
    )
    rows.parse("condition", lambda column: parse_labels(column).cast(pl.String))
    empty = rows.frame.select(pl.all_horizontal(pl.col(role).is_null() for role in roles))
    rows.note(empty.to_series(), "with no answer", leave_out=True)
    _once_each(rows)
    frame = rows.frame
    return Answers(
        rows.name,
        frame["user"],
        frame["condition"],
        pl.DataFrame({id: frame[role] for role, id in roles.items()}),
        {name: frame[f"behaviour {name}"] for name in columns.behaviour},
        [f"Left out {counted(note.rows, 'row')} {note.reason}." for note in rows.notes],
    )


def _laid_out(
    table: Table, questionnaire: Questionnaire, wanted: Columns
) -> tuple[Table, dict[str, str]]:
    """The table without its further header rows, and the column of each role."""
    cells = table.load(table.columns)
    head = cells.head(_FURTHER_HEADERS + 1)
    texts = {
        name: [name, *as_text(head[name]).drop_nulls()[:_FURTHER_HEADERS]] for name in table.columns
    }
    try:
        found = headings.statement_columns(texts, questionnaire.statements)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    has = columns_found(table)
    if lacking := [one.id for one in questionnaire.statements if one.id not in found]:
        fix = "head each with its id or its text" if found else "give yours with --questionnaire"
        which = listing(lacking[:5] + [f"{len(lacking) - 5} more"] * (len(lacking) > 5))
        raise InputError(
            f"{table.name} has no column for {which} of the questionnaire "
            f"{questionnaire.name!r}; {fix}; {has}"
        )
    headers = 0
    while headers < head.height and _is_header(head, headers, found, questionnaire.scale):
        headers += 1
    headers = headers if headers <= _FURTHER_HEADERS else 0  # They are answers in unknown words.
    others = {
        name: [name, *as_text(head[name][:headers]).drop_nulls()]
        for name in table.columns
        if name not in found.values()
    }
    roles = {f"statement {id}": column for id, column in found.items()}
    asked = {"user": wanted.user, "condition": wanted.condition, "status": None}
    asked |= {f"behaviour {name}": name for name in wanted.behaviour}
    usual = {"user": headings.PARTICIPANT, "condition": headings.CONDITION}
    usual["status"] = ["DistributionChannel", "Response Type"]
    for role, name in asked.items():
        if column := headings.named(others, [name] if name else usual[role]):
            roles[role] = column
        elif name:
            raise InputError(f"{table.name} has no {role.split()[0]} column {name!r}; {has}")
    body = cells.slice(headers)

    def load(names: Sequence[str]) -> pl.DataFrame:
        return body.select(pl.selectors.by_name(*names, ROW))

    return replace(table, load=load), roles


def _is_header(head: pl.DataFrame, row: int, found: dict[str, str], scale: Scale) -> bool:
    """Whether the row has words, and no answers, where the statements are."""
    cells = pl.concat([as_text(head[column][row : row + 1]) for column in found.values()])
    words = cells.drop_nulls()
    return not scale.values(words) and words.str.contains(r"\p{L}").any()


def _check_labels(rows: Rows, roles: list[str], scale: Scale) -> None:
    if pair := scale.conflated(pl.concat([as_text(rows.frame[role]) for role in roles])):
        raise InputError(
            f"{rows.name} has both {pair[0]!r} and {pair[1]!r}, which a scale of "
            f"{len(scale.labels)} points cannot tell apart; list its labels in the "
            "questionnaire's `scale`"
        )


def _once_each(rows: Rows) -> None:
    user = pl.col("user")
    known = rows.frame.drop_nulls(["user", "condition"])
    torn = known.filter(pl.col("condition").n_unique().over(user) > 1)
    if torn.height:
        both = torn.filter(user == torn["user"][0])["condition"].unique(maintain_order=True)
        raise InputError(
            f"{rows.name}: the participant {torn['user'][0]!r} is in the conditions {both[0]!r} "
            f"and {both[1]!r}; the analysis needs each participant in one"
        )
    earlier = rows.frame.select(user.is_not_null() & ~user.is_last_distinct()).to_series()
    rows.note(earlier, "from participants who answered again later", leave_out=True)
