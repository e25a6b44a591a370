"""A Likert scale, and the ways in which survey tools spell its points."""

import re
import unicodedata
from dataclasses import dataclass

import polars as pl

from b2p.data.reading.cells import as_text, refuse_any
from b2p.data.reading.numbers import to_numbers

# How far an answer lies from the middle. A scale of five points has only one of levels 1 and 2.
_DEGREES = {
    3: ["strongly", "strong", "completely", "totally", "fully", "entirely", "definitely"],
    2: ["", "mostly", "moderately", "largely"],
    1: ["somewhat", "slightly", "a little", "partly", "partially", "rather", "tend to", "mildly"],
}
_MIDDLES = [
    *["neither agree nor disagree", "neither disagree nor agree", "neither agree or disagree"],
    *["neither", "neutral", "undecided", "neither nor"],
]
_NO_ANSWERS = [
    *["", "NA", "NaN", "null", "none", "not applicable", "does not apply", "no answer", "skipped"],
    *["don't know", "I don't know", "do not know", "no opinion", "not sure", "unsure"],
    *["prefer not to say", "prefer not to answer"],
]
_SEEN_BUT_SKIPPED = -99  # Qualtrics' code.
_NUMBERED = re.compile(r"^[(\[]?(-?\d+)[)\]]?[\s.:=–—-]*(\D+)$|^(\D+?)[\s:=–—-]*[(\[]?(\d+)[)\]]?$")


def text_key(text: str) -> str:
    """A text without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


_LEVELS = dict.fromkeys(map(text_key, _MIDDLES), 0) | {
    text_key(spelling): sign * level
    for level, degrees in _DEGREES.items()
    for degree in degrees
    for sign, verb in ((1, "agree"), (-1, "disagree"))
    for spelling in (degree + verb, verb + degree)
}
_USUAL = {
    4: ["Strongly disagree", "Disagree", "Agree", "Strongly agree"],
    5: ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
}
_USUAL[6] = [*_USUAL[4][:2], "Somewhat disagree", "Somewhat agree", *_USUAL[4][2:]]
_USUAL[7] = [*_USUAL[6][:3], _USUAL[5][2], *_USUAL[6][3:]]


@dataclass(frozen=True)
class Scale:
    labels: tuple[str, ...]  # from the lowest point up
    lowest: int = 1
    blanks: tuple[str, ...] = ()  # further values that mean no answer

    @staticmethod
    def usual_labels(points: int, lowest: int) -> tuple[str, ...]:
        between = [str(lowest + step) for step in range(1, points - 1)]
        return tuple(_USUAL.get(points) or ["Strongly disagree", *between, "Strongly agree"])

    @property
    def highest(self) -> int:
        return self.lowest + len(self.labels) - 1

    @property
    def points(self) -> range:
        return range(self.lowest, self.highest + 1)

    @property
    def descends(self) -> bool:
        first, last = (_LEVELS.get(text_key(self.labels[end]), 0) for end in (0, -1))
        return first > last

    def parse(self, column: pl.Series) -> pl.Series:
        """Float64, with null for no answer. Numbers may lie between points, as a slider's do."""
        text = as_text(column)
        values = self.values(text)
        unknown = text.is_not_null() & ~text.is_in(list(values))
        refuse_any(
            text,
            unknown,
            f"is not on the scale of {self.lowest} ({self.labels[0]}) to {self.highest} "
            f"({self.labels[-1]}); change the questionnaire's `scale`, or add it to `blanks`",
        )
        return text.replace_strict(values, default=None, return_dtype=pl.Float64)

    def values(self, text: pl.Series) -> dict[str, float | None]:
        """What each text stands for. Those that are neither answers nor blanks are left out."""
        distinct = text.drop_nulls().unique(maintain_order=True)
        own = dict(zip(map(str.casefold, self.labels), self.points, strict=True))
        blanks = {blank.casefold() for blank in self.blanks}
        nothing = set(map(text_key, _NO_ANSWERS))
        values: dict[str, float | None] = {}
        for word, number in zip(distinct, to_numbers(distinct).fill_nan(None), strict=True):
            if word.casefold() in blanks or number == _SEEN_BUT_SKIPPED:
                values[word] = None
            elif number is not None:
                if f"{number:g}" in blanks:
                    values[word] = None
                elif self.lowest <= number <= self.highest:
                    values[word] = number
            elif (point := own.get(word.casefold(), self._point(word))) is not None:
                values[word] = float(point)
            elif text_key(word) in nothing:
                values[word] = None
        return values

    def conflated(self, text: pl.Series) -> tuple[str, str] | None:
        """Two answers of different strength that would get one point: the scale is too short."""
        first: dict[float | None, str] = {}
        for word, point in self.values(text).items():
            if (level := _LEVELS.get(text_key(word))) is not None and point is not None:
                other = first.setdefault(point, word)
                if _LEVELS[text_key(other)] != level:
                    return other, word
        return None

    def _point(self, word: str) -> int | None:
        if numbered := _NUMBERED.match(word):  # "5 - Strongly agree", or "Agree (4)"
            # The label decides where it is known, since some tools number from the top.
            named = self._point(numbered[2] or numbered[3])
            number = int(numbered[1] or numbered[4])
            return named if named is not None else number if number in self.points else None
        key = text_key(word)
        keys = [text_key(label) for label in self.labels]
        if key and key in keys:
            return self.points[keys.index(key)]
        if (level := _LEVELS.get(key)) is None:
            return None
        levels = [_LEVELS.get(own) for own in keys]
        if not any(levels):  # The scale is in other words or another language.
            return None
        if level not in levels and abs(level) in (1, 2):
            level = 2 // level
        return self.points[levels.index(level)] if level in levels else None
