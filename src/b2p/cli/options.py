"""Options that several commands share, each declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

import b2p
from b2p.errors import InputError

if TYPE_CHECKING:
    from b2p.data.reading import ReadOptions

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `b2p fit` wrote.")]
EventFiles = Annotated[
    list[str],
    Argument(
        metavar="EVENTS...",
        help="Files or globs: CSV, TSV, .dat, Parquet, JSON Lines, Excel. Or a server's log.",
    ),
]
ItemsFile = Annotated[
    list[str] | None,
    Option(
        "--items", metavar="FILE", help="The catalogue: item_id, title, genres. May be repeated."
    ),
]
Database = Annotated[
    str | None,
    Option(
        "--db",
        metavar="URL",
        envvar="B2P_DB",
        help="The server's log: a SQLite file or postgresql://… By default, MODEL.sqlite.",
    ),
]
Spark = Annotated[
    str | None,
    Option(
        "--spark", metavar="MASTER", help="Run on Spark, such as local[*] or spark://HOST:7077."
    ),
]
K = Annotated[int, Option("-k", metavar="N", help="Items in a list.")]
Separator = Annotated[str | None, Option(metavar="TEXT", help="What separates columns.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Such as cp1252.")]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy", help="For 01/02/2024.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")]
Repeats = Annotated[bool, Option("--repeats", help="Also list items that the user already has.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a report with charts.")]
RelevantRating = Annotated[
    float | None, Option(metavar="R", help="Test items rated lower are irrelevant.")
]
PerUser = Annotated[Path | None, Option(metavar="FILE", help="Write each user's values.")]
TableFile = Annotated[
    Path | None, Option("-o", "--output", metavar="FILE", help="Its extension names the format.")
]
UserIds = Annotated[list[str] | None, Argument(metavar="USER...", help="Their ids.")]
UsersFile = Annotated[str | None, Option("--users", metavar="FILE", help="A column of ids.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A model's setting; `b2p models NAME` lists them."),
]


def _column(what: str) -> Any:
    return Option(metavar="NAME", help=f"The column of {what}.")


@dataclass(frozen=True)
class Reading:
    """How to read files whose layout is not recognised."""

    user_col: Annotated[str | None, _column("user ids")] = None
    item_col: Annotated[str | None, _column("item ids")] = None
    time_col: Annotated[str | None, _column("times")] = None
    rating_col: Annotated[str | None, _column("ratings")] = None
    title_col: Annotated[str | None, _column("titles")] = None
    genres_col: Annotated[str | None, _column("genres")] = None
    description_col: Annotated[str | None, _column("descriptions")] = None
    tags_col: Annotated[str | None, _column("tags")] = None
    vector_col: Annotated[str | None, _column("items' vectors")] = None
    sep: Separator = None
    encoding: Encoding = None
    date_order: DateOrder = None
    sheet: Sheet = None

    @property
    def options(self) -> "ReadOptions":
        return cast("ReadOptions", dataclasses.asdict(self))


@dataclass(frozen=True)
class Log:
    """An event log, and how to take it."""

    events: EventFiles
    items: ItemsFile = None
    horizon: Annotated[
        str | None,
        Option(metavar="24h", help="The length of a step. By default, from the log's pace."),
    ] = None
    now: Annotated[
        str | None,
        Option(metavar="TIME", help="Later events are left out. By default, just after the last."),
    ] = None
    min_rating: Annotated[
        float | None, Option(metavar="R", help="Lower ratings do not count as interest.")
    ] = None
    reading: Reading = Reading()

    @property
    def files(self) -> list[str]:
        return [*self.events, *(self.items or ())]

    def read(self) -> "b2p.Dataset":
        return self.read_marked(to_serve=False)[0]

    @property
    def arguments(self) -> dict[str, Any]:
        """What `Dataset.read` and its kin take besides the events."""
        own = {name: getattr(self, name) for name in ("items", "horizon", "now", "min_rating")}
        return own | dict(self.reading.options)

    def read_marked(self, to_serve: bool = True) -> tuple["b2p.Dataset", dict[str, Any]]:
        """The dataset, and the marks that say how much of any server's log it includes."""
        from b2p.store import is_log

        events, items, options = self.events, self.items, self.reading.options
        horizon, now, least = self.horizon, self.now, self.min_rating
        if any(map(is_log, events)):
            from b2p.store.datasets import read_with_logs

            return read_with_logs(events, items, horizon, now, least, to_serve, **options)
        data = b2p.Dataset.read(
            events, items, horizon=horizon, now=now, min_rating=least, **options
        )
        return data, {}


def settings_of(sets: list[str] | None) -> dict[str, object]:
    from b2p.models.settings import parse_value

    settings = {}
    for text in sets or ():
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {text!r}")
        settings[key.strip().replace("-", "_")] = parse_value(value)
    return settings


def expanded(command: Callable[..., Any]) -> Callable[..., Any]:
    """Let a command take a group of options as one parameter whose type is a dataclass."""
    own = inspect.signature(command).parameters
    groups = {
        name: expanded(parameter.annotation)
        for name, parameter in own.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [p.replace(kind=p.KEYWORD_ONLY) for name, p in own.items() if name not in groups]
    flat += [parameter for group in members.values() for parameter in group.values()]

    def call(**values: Any) -> Any:
        for name, group in groups.items():
            values[name] = group(**{member: values.pop(member) for member in members[name]})
        return command(**values)

    functools.update_wrapper(call, command, ("__name__", "__doc__"), ())
    call.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return call
