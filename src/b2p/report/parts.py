"""What a report is made of. Every string is plain text, which the template escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal, NamedTuple

from markupsafe import Markup

from b2p.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

Tone = Literal["good", "bad", "neutral"]


class Key(NamedTuple):
    """How a chart draws one thing, and its entry in the legend."""

    label: str
    colour: str
    shape: str = "circle"  # a name in `charts.SHAPES`


class Cell(NamedTuple):
    text: str
    detail: str = ""  # in small print below, such as an interval
    strong: bool = False
    tone: Tone = "neutral"
    key: Key | None = None


class Card(NamedTuple):
    """One finding, in large type."""

    title: str
    figure: str
    outcome: str
    lines: Sequence[str] = ()
    tone: Tone = "neutral"
    detail: str = ""  # in small print below the title


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Terms, each with what it is or means."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """The first column names the rows. A wide table scrolls while that column stays."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]


@dataclass(frozen=True)
class Chart:
    """`charts` makes these."""

    title: str
    svg: Markup
    legend: Sequence[Key] = ()
    caption: str = ""


@dataclass(frozen=True)
class Ranking:
    """A short list, some of whose entries are marked."""

    title: str
    entries: Sequence[tuple[str, bool]]
    key: Key | None = None


@dataclass(frozen=True)
class Row:
    """Side by side where there is room."""

    blocks: Sequence[Chart] | Sequence[Ranking]


@dataclass(frozen=True)
class Beside:
    """A chart and its numbers, side by side where there is room."""

    chart: Chart
    table: Table


@dataclass(frozen=True)
class Folded:
    summary: str
    blocks: Sequence["Block"]
    open: bool = False


Block = Text | Bullets | Facts | Table | Chart | Ranking | Row | Beside | Folded


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """A verdict in plain words, and then the evidence."""

    title: str
    subtitle: str
    headline: str
    cards: Sequence[Card] = ()
    remarks: Sequence[str] = ()
    warnings: Sequence[str] = ()
    sections: Sequence[Section] = ()
    lead: str = ""  # a sentence that qualifies the headline

    def html(self) -> str:
        """One file, with no script and nothing to fetch. Sections with no blocks are left out."""
        return _templates().get_template("page.html").render(page=self, version=version("b2p"))


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("b2p.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Escaping leaves the marks that reverse the direction of text, and this does not.
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates
