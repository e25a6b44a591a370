"""Hyperparameters, each declared once for the CLI, validation, the tuner, files and docs."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from b2p.data.durations import parse_duration
from b2p.errors import InputError

T = TypeVar("T")

UNBOUNDED = 1e9  # No setting has a use for more.
LONGEST_SPAN = 2**61  # microseconds: beyond any log, and no overflow if taken from a time

Span = float | str  # a number of steps, or a length of time such as "6h"


class Range(NamedTuple):
    """Where the tuner looks. Whole numbers if both ends are."""

    low: float
    high: float
    log: bool = False


class Setting(NamedTuple):
    help: str
    at_least: float
    at_most: float
    tune: Range | Sequence[object] | None  # a range, or choices

    def checked(self, name: str, kind: Any, value: object) -> object:
        """`value` as the declared type, if it is of that type and within bounds."""
        if isinstance(value, np.generic | np.ndarray):
            value = value.tolist()
        try:
            value = msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise InputError(f"{name} cannot be {value!r} ({error}). {self.help}") from None
        if isinstance(value, str) and kind in (Span, Span | None):
            parse_duration(value, name)
        for number in value if isinstance(value, tuple) else (value,):
            if isinstance(number, int | float) and not self.at_least <= number <= self.at_most:
                raise InputError(f"{name} must be {self.bounds}, not {number}")
        return value

    @property
    def bounds(self) -> str:
        return f"from {self.at_least:g} to {self.at_most:g}"


def setting(
    default: T,
    help: str,
    *,
    at_least: float = 0,
    at_most: float = UNBOUNDED,
    tune: Range | Sequence[object] | None = None,
) -> T:
    """Declare a field of a model."""
    metadata = {"setting": Setting(help, at_least, at_most, tune)}
    return dataclasses.field(default=default, metadata=metadata)


def span_length(span: Span, horizon: int) -> int:
    """In microseconds."""
    if isinstance(span, str):
        return parse_duration(span, "a span")
    return min(math.ceil(span * horizon), LONGEST_SPAN)


def parse_value(text: str) -> object:
    """A value as typed after `--set KEY=`: a number, numbers between commas, or a word."""
    text = text.strip()
    words: dict[str, object] = {"none": None, "true": True, "false": False}
    if text.lower() in words:
        return words[text.lower()]
    for read in (int, _number, lambda text: [float(n) for n in text.strip("[]()").split(",")]):
        try:
            return read(text)
        except ValueError:
            continue
    return text


def _number(text: str) -> float:
    """1e5 is a whole number, for the settings that take one."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
