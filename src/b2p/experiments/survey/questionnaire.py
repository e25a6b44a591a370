"""A study's definition: constructs, their statements, the scale and the paths."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta

from b2p.data.reading.toml import toml_table, toml_text
from b2p.errors import InputError
from b2p.experiments.survey.paths import (
    BEHAVIOUR,
    CONDITION,
    Arrow,
    ancestors,
    parse_paths,
    spelt_out,
)
from b2p.experiments.survey.scale import Scale, text_key
from b2p.experiments.survey.words import Words

MAX_STATEMENTS, MAX_CONSTRUCTS = 60, 15
_RESERVED = (CONDITION, BEHAVIOUR, "behavior", "user_id")

Struct = TypeVar("Struct", bound=msgspec.Struct)


class Statement(NamedTuple):
    id: str
    text: str
    construct: str
    reversed: bool = False  # Agreeing means less of the construct.


class _Wording(msgspec.Struct, forbid_unknown_fields=True):
    text: str
    reversed: bool = False


class _File(msgspec.Struct, forbid_unknown_fields=True):
    constructs: dict[str, Any]
    name: Annotated[str, Meta(min_length=1, max_length=100)] = "survey"
    title: str = "Questionnaire"
    introduction: str = ""
    thanks: str = "Thank you."
    language: Annotated[str, Meta(max_length=35)] = "en"
    words: dict[str, Any] = {}
    list_length: Annotated[int, Meta(ge=1, le=50)] = 10
    scale: (
        Annotated[int, Meta(ge=2, le=101)]
        | Annotated[list[str], Meta(min_length=2, max_length=101)]
    ) = 5
    lowest: Annotated[int, Meta(ge=-50, le=50)] = 1
    blanks: list[str | int] = []
    behaviour: list[str] = []
    paths: list[str] = []


@dataclass(frozen=True)
class Questionnaire:
    name: str
    title: str
    introduction: str
    thanks: str
    language: str
    words: Words
    list_length: int
    scale: Scale
    statements: tuple[Statement, ...]
    behaviour: tuple[str, ...]  # columns beside the answers
    paths: tuple[Arrow, ...]

    @classmethod
    def read(cls, path: str | os.PathLike[str] | None = None) -> "Questionnaire":
        """A TOML file, or else the questionnaire that comes with b2p."""
        path = shipped_file() if path is None else path
        content = toml_table(toml_text(Path(path)), Path(path))
        try:
            return cls.from_dict(content)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Questionnaire":
        """From what the TOML file would hold."""
        file = _converted(content, _File, "the questionnaire")
        statements = tuple(_statements(file.constructs))
        names = [*file.constructs, *file.behaviour]
        if reserved := [name for name in names if name.casefold() in _RESERVED]:
            raise InputError(f"{reserved[0]!r} cannot name a construct or a behaviour")
        _check_distinct("constructs or behaviours", names)
        _check_distinct("statement ids or behaviours", [s.id for s in statements] + file.behaviour)
        _check_distinct("statements", [" ".join(s.text.split()) for s in statements])
        if len(statements) > MAX_STATEMENTS or len(file.constructs) > MAX_CONSTRUCTS:
            raise InputError(
                f"there can be {MAX_STATEMENTS} statements in {MAX_CONSTRUCTS} constructs at most"
            )
        if len(file.constructs) == 1 and len(statements) < 3:
            raise InputError(
                f"the model cannot be identified: {names[0]!r} is the only construct, so it needs "
                f"at least 3 statements, and it has {len(statements)}"
            )
        paths = parse_paths(file.paths, names)
        ancestors(spelt_out(paths, {BEHAVIOUR: file.behaviour or [BEHAVIOUR]}))
        return cls(
            file.name,
            file.title,
            file.introduction,
            file.thanks,
            file.language,
            _converted(file.words, Words, "[words]"),
            file.list_length,
            _scale(file),
            statements,
            tuple(file.behaviour),
            paths,
        )

    @classmethod
    def from_json(cls, text: str) -> "Questionnaire":
        return msgspec.json.decode(text, type=cls)

    def to_json(self) -> str:
        """As a server's log keeps it."""
        return msgspec.json.encode(self).decode()

    def asks_the_same_as(self, other: "Questionnaire") -> bool:
        """Whether answers to the two can be pooled. Constructs and paths may differ."""
        own, theirs = (
            (one.scale.labels, one.scale.lowest, {s.id: s.text for s in one.statements})
            for one in (self, other)
        )
        return own == theirs

    @property
    def constructs(self) -> dict[str, list[Statement]]:
        return by_construct(self.statements)

    @property
    def interleaved(self) -> list[Statement]:
        """One of each construct in turn, since neighbours are answered alike whatever they say."""
        return [one for turn in zip_longest(*self.constructs.values()) for one in turn if one]


def shipped_file() -> str:
    return str(files("b2p.experiments.survey") / "lists.toml")


def by_construct(statements: Iterable[Statement]) -> dict[str, list[Statement]]:
    constructs: dict[str, list[Statement]] = {}
    for statement in statements:
        constructs.setdefault(statement.construct, []).append(statement)
    return constructs


def _statements(constructs: dict[str, Any]) -> Iterable[Statement]:
    if not constructs:
        raise InputError("there is no construct; begin one with a line such as [constructs.trust]")
    for construct, entries in constructs.items():
        if not entries or not isinstance(entries, dict):
            raise InputError(
                f"the construct {construct!r} has no statements; write each on a line below "
                f'[constructs.{construct}], as q1 = "I like it."'
            )
        for id, entry in entries.items():
            if id in _File.__struct_fields__:  # TOML gives a key to the last heading above it.
                raise InputError(f"`{id}` is below [constructs.{construct}]; move it to the top")
            written = {"text": entry} if isinstance(entry, str) else entry
            if not isinstance(written, dict):
                raise InputError(
                    f'write the statement {id!r} as {id} = "Its text." or as '
                    f'{id} = {{ text = "Its text.", reversed = true }}'
                )
            wording = _converted(written, _Wording, f"the statement {id!r}")
            if not (text_key(id) and text_key(construct) and text_key(wording.text)):
                raise InputError(f"the statement {id!r} of {construct!r} lacks an id or a text")
            yield Statement(id, wording.text.strip(), construct, wording.reversed)


def _scale(file: _File) -> Scale:
    points = file.scale
    labels = Scale.usual_labels(points, file.lowest) if isinstance(points, int) else points
    labels = [label.strip() or str(file.lowest + at) for at, label in enumerate(labels)]
    _check_distinct("labels of the scale", labels)
    scale = Scale(tuple(labels), file.lowest, tuple(str(blank).strip() for blank in file.blanks))
    if scale.descends:
        raise InputError(f"the scale starts at {labels[0]!r}; list its labels from disagreement up")
    return scale


def _check_distinct(what: str, names: list[str]) -> None:
    folded = [name.casefold() for name in names]
    if twice := [name for name, key in zip(names, folded, strict=True) if folded.count(key) > 1]:
        raise InputError(f"two {what} are the same: {twice[0]!r}")


def _converted(content: object, kind: type[Struct], what: str) -> Struct:
    if isinstance(content, dict) and (unknown := content.keys() - set(kind.__struct_fields__)):
        keys = ", ".join(kind.__struct_fields__)
        raise InputError(f"{what} has an unknown key {min(unknown)!r}; the keys are {keys}")
    try:
        return msgspec.convert(content, kind)
    except msgspec.ValidationError as error:
        cause = re.sub(r" - at `\$\.(.*)`", r" for `\1`", str(error)).replace("Object m", "m")
        raise InputError(f"in {what}: {cause[0].lower()}{cause[1:]}") from None
