"""An experiment, as its TOML file defines it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from b2p.data.durations import Duration, parse_duration
from b2p.data.ids import Id
from b2p.data.reading import parse_instant
from b2p.data.reading.toml import toml_table, toml_text
from b2p.errors import InputError
from b2p.experiments.assignment import Draw, Split
from b2p.experiments.bandits import Bandit
from b2p.experiments.columns import label_key
from b2p.experiments.design import MOST_VARIANTS, PLANNED_USERS, Design, Looks, parse_fraction
from b2p.experiments.goals import CONVERSIONS, Goal, check_metric
from b2p.recommender import RuleSet
from b2p.text import printable

_LONGEST_NAME = 64


@dataclass(frozen=True)
class Variant:
    name: str
    share: float
    model: Path | None = None  # None for the server's own
    rules: RuleSet | None = None


@dataclass(frozen=True)
class Experiment:
    """Times and lengths of time are in microseconds."""

    name: str
    variants: Mapping[str, Variant]
    control: str
    design: Design
    draw: Draw
    start: int | None  # None for the first exposure
    end: int | None
    burn_in: int
    window: int  # how long after a list an event can be credited to it
    bandit: Bandit | None
    split: Split = field(repr=False)
    text: str = field(repr=False)  # of the file
    path: Path

    @classmethod
    def of(cls, given: "Experiment | str | os.PathLike[str] | None") -> "Experiment | None":
        return given if given is None or isinstance(given, Experiment) else cls.read(given)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Experiment":
        """Model files are relative to the file's folder, and are not opened."""
        return cls.parse(toml_text(Path(path)), Path(path))

    @classmethod
    def parse(cls, text: str, path: Path) -> "Experiment":
        table = toml_table(text, path)
        try:
            return _experiment(msgspec.convert(table, _File), text, path)
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"{path}: {_plainly(str(error))}") from None

    def assign(self, user: Id) -> str | None:
        """The user's variant by the file's shares; None if the user is outside its traffic."""
        place = self.draw.place(user)
        return None if place is None else self.split.variant_at(place)

    @property
    def names(self) -> list[str]:
        """Of the variants, in an order that editing the file does not change."""
        return sorted(self.variants)

    def running_at(self, time: int) -> bool:
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)


class _Variant(msgspec.Struct, forbid_unknown_fields=True):
    share: float | str | None = None
    model: str | None = None
    rules: dict[str, Any] | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    variants: dict[str, Any]
    name: str | None = None
    salt: str | None = None
    control: str | None = None
    traffic: float | str = 1.0
    start: Any = None
    end: Any = None
    burn_in: str | int = 0
    window: str = "24h"
    metric: str = "clicked"
    guardrails: list[str] = []
    alpha: float = 0.05
    looks: Looks = "daily"
    planned_users: int = PLANNED_USERS
    cap: float | None = None
    bandit: Bandit | None = None


def parse_burn_in(length: Duration, name: str) -> int:
    return 0 if length == "0" else parse_duration(length, name)


def _experiment(file: _File, text: str, path: Path) -> Experiment:
    name = _checked_name(path.stem if file.name is None else file.name, "the experiment")
    variants = _variants(file.variants, path.parent)
    control = file.control or ("control" if "control" in variants else next(iter(variants)))
    if control not in variants:
        raise InputError(f"the control {control!r} is not a variant: {', '.join(variants)}")
    traffic = parse_fraction(file.traffic, "traffic")
    if not 0 <= traffic <= 1:
        raise InputError(f'traffic must be from 0 to 1, or such as "10%", not {file.traffic}')
    start, end = _instant(file.start, "start"), _instant(file.end, "end")
    burn_in = parse_burn_in(str(file.burn_in), "burn_in")
    if start is not None and end is not None and end <= start + burn_in:
        raise InputError("end must come after the start and the burn-in")
    shares = {name: variant.share for name, variant in variants.items()}
    main, *guardrails = map(Goal.parse, [file.metric, *file.guardrails])
    for goal in (main, *guardrails):
        check_metric(goal.name)
    if file.bandit:
        _check_bandit(file.bandit, main, file.variants)
    judging = file.alpha, file.looks, file.planned_users, file.cap
    design = Design([main], guardrails, control, shares, *judging)
    return Experiment(
        name,
        variants,
        control,
        design,
        Draw(name if file.salt is None else file.salt, traffic),
        start,
        end,
        burn_in,
        parse_duration(file.window, "window"),
        file.bandit,
        Split.of(shares, control),
        text,
        path,
    )


def _variants(tables: dict[str, Any], folder: Path) -> dict[str, Variant]:
    if not 2 <= len(tables) <= MOST_VARIANTS:
        raise InputError(f"an experiment has 2 to {MOST_VARIANTS} variants, not {len(tables)}")
    if len({label_key(name) for name in tables}) < len(tables):
        raise InputError("two variants' names differ only in case or spaces")
    shares: dict[str, float | None] = {}
    parts = {}
    for name, table in tables.items():
        _checked_name(name, "a variant")
        try:
            given = msgspec.convert(table, _Variant)
            rules = None if given.rules is None else msgspec.convert(given.rules, RuleSet)
            if rules and rules.offset:
                raise InputError("offset is for a request's paging, and not for a variant")
            shares[name] = None if given.share is None else parse_fraction(given.share, "share")
            parts[name] = _model_path(given.model, folder), rules
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"variant {name!r}: {error}") from None
    return {name: Variant(name, share, *parts[name]) for name, share in _filled(shares).items()}


def _filled(shares: dict[str, float | None]) -> dict[str, float]:
    """Shares that add up to 1. Variants with none divide what the others leave."""
    given = {name: share for name, share in shares.items() if share is not None}
    total, others = sum(given.values()), len(shares) - len(given)
    for name, share in given.items():
        if not share > 0:
            raise InputError(f"the share of {name!r} must be above 0, not {share:g}")
    if others and total < 1:
        return {name: given.get(name, (1 - total) / others) for name in shares}
    # Three shares of 0.33 mean thirds, and 50 and 50 mean halves.
    if not others and min(abs(total - 1), abs(total / 100 - 1)) < 0.0101:
        return {name: share / total for name, share in given.items()}
    fix = "; to leave some users out, set traffic" * (total < 1)
    problem = "which leaves none for the other variants" if others else "not to 1"
    raise InputError(f"the shares add up to {total:g}, {problem}{fix}")


def _model_path(text: str | None, folder: Path) -> Path | None:
    if text is None:
        return None
    if not text or printable(text) != text:  # "models\new.b2p" holds a line break.
        raise InputError(f"model {text!r} is no path; write it with / or between single quotes")
    return folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111


def _checked_name(name: str, whose: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME or printable(name).strip() != name:
        raise InputError(
            f"the name of {whose} must be 1 to {_LONGEST_NAME} printable characters, "
            f"with no space at either end, not {name[:80]!r}"
        )
    return name


def _instant(value: object, key: str) -> int | None:
    if value is None:
        return None
    if not isinstance(value, str | date):
        raise InputError(f"{key} must be a time, such as 2024-03-08T14:30:00Z, not {value!r}")
    try:
        return parse_instant(value)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _check_bandit(bandit: Bandit, main: Goal, variants: dict[str, Any]) -> None:
    if main.name not in CONVERSIONS or main.sign < 0:
        raise InputError(f"a bandit's metric is {' or '.join(CONVERSIONS)}, not {main.name!r}")
    if any("share" in table for table in variants.values()):
        raise InputError("a bandit chooses the shares itself, so its variants take none")
    if bandit.exploration < 0.01:
        raise InputError("epsilon must be at least 0.01, or the variants could not be compared")


def _plainly(message: str) -> str:
    """msgspec's message in a TOML file's terms."""
    message = message.replace("Object contains unknown field", "unknown key")
    message = message.replace("Object missing required field", "missing key")
    if message.startswith("unknown key") and " - at " not in message:
        message += f"; the keys are {', '.join(_File.__struct_fields__)}"
    if "$.bandit.policy" in message:
        message += "; the policies are thompson, ucb1 and epsilon-greedy"
    return message.replace(" - at `$.", " at `").replace("`object`", "a table")
