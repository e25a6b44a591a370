"""A case prepares its inputs from a log, and returns the call to time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.even.logs import Log
from benchmarks.even.shapes import SHAPES, SIZES

# A case runs on the shapes that could bear on it.
PLAIN = ("plain",)
FILES = ("plain", "uuid", "csv")
EVENTS = ("plain", "heavy-user", "hit", "genres", "decade", "dates", "untimed", "min-rating")
MODELS = (*EVENTS, "wide", "crawler")
LISTS = (*MODELS, "k-1000")
ALL = tuple(SHAPES)

Prepare = Callable[[Log], Callable[[], object]]


@dataclass(frozen=True)
class Case:
    name: str  # What it covers, then any detail in brackets.
    prepare: Prepare
    shapes: Sequence[str]
    linear: bool  # Its job grows with the log. Otherwise ten times the log should cost the same.
    sizes: Sequence[str] = tuple(SIZES)
    searches: bool = False  # It reads items' audiences, which grow with the log, for each user.
    once: bool = False  # A new process, which a first run would not warm.

    @property
    def lists(self) -> bool:
        return "k-1000" in self.shapes or self.covers.endswith("stream")

    @property
    def covers(self) -> str:
        return self.name.partition(" [")[0]


CASES: dict[str, Case] = {}


def case(
    name: str, shapes: Sequence[str] = PLAIN, *, linear: bool = True, **more: object
) -> Callable[[Prepare], Prepare]:
    def declare(prepare: Prepare) -> Prepare:
        CASES[name] = Case(name, prepare, shapes, linear, **more)
        return prepare

    return declare
