"""Which column of a survey tool's export holds what.

Qualtrics puts ids in the first row and texts in the second, SurveyMonkey the question in the first
and its statements in the second, and Google Forms "question [statement]" in its only one.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from b2p.data.reading.spellings import name_key
from b2p.errors import InputError
from b2p.experiments.survey.questionnaire import Statement
from b2p.experiments.survey.scale import text_key

# Best first. They are fewer than a log's, where "customer" could not be a question.
PARTICIPANT = [
    *["participantid", "userid", "participant", "subjectid", "prolificpid", "workerid"],
    *["respondentid", "responseid", "respondent", "submissionid", "id"],
]
CONDITION = ["condition", "variant", "treatment", "arm", "experimentalcondition"]
_TOOLS_OWN = ["startdate", "starttime", "timestamp", "submitdate", "collectorid"]

Headings = Mapping[str, Sequence[str]]  # each column's name, then its cells in further header rows


def header_names(statements: Iterable[Statement], given: Iterable[str | None]) -> list[str]:
    """The names that mark a header. Texts would mark the second row of two, so they are not in."""
    ids = (statement.id for statement in statements)
    return [*PARTICIPANT, *CONDITION, *_TOOLS_OWN, *filter(None, given), *ids]


def statement_columns(headings: Headings, statements: Sequence[Statement]) -> dict[str, str]:
    """The column of each statement that has one. A surer sign claims its column first."""
    signs: list[Callable[[Statement, str], bool]] = [
        lambda statement, heading: text_key(heading) == text_key(statement.text),
        _holds_text,
        lambda statement, heading: heading.casefold() == statement.id.casefold(),
        lambda statement, heading: text_key(heading) == text_key(statement.id),
        _holds_id,
    ]
    found: dict[str, str] = {}
    # "I like it" is inside "I like it a lot", so the longer looks first.
    longest_first = sorted(statements, key=lambda statement: -len(statement.text))
    for sign in signs:
        for statement in (one for one in longest_first if one.id not in found):
            free = (column for column in headings if column not in found.values())
            matches = [c for c in free if any(sign(statement, h) for h in _plain(headings[c]))]
            named = [column for column in matches if column.casefold() == statement.id.casefold()]
            if len(matches) > 1 and not named:
                raise InputError(
                    f"the columns {matches[0][:60]!r} and {matches[1][:60]!r} could both be the "
                    f"statement {statement.id!r}; remove or rename one"
                )
            if matches:
                found[statement.id] = (named or matches)[0]
    return found


def named(headings: Headings, names: Iterable[str]) -> str | None:
    """The column with the first of these names that any has."""
    for name in names:
        if name in headings:
            return name
        for column, texts in headings.items():
            if name_key(name) and name_key(name) in map(name_key, texts):
                return column
    return None


def _plain(texts: Sequence[str]) -> list[str]:
    """Without the number that the reader adds to a repeated name, so that the repeat is noticed."""
    return [re.sub(r" \(\d+\)$", "", text) for text in texts]


def _holds_text(statement: Statement, heading: str) -> bool:
    """After a number or the matrix's question, or before an asterisk or a hint in brackets."""
    text = text_key(statement.text)
    bare = re.sub(r"\s*\([^()]*\)\s*$", "", heading)
    starts = (found.end() for found in re.finditer(r"^|[\[:?.)\n]|\s[-–—]\s|\d\s", bare))
    return any(text_key(bare[start:]) == text for start in starts)


def _holds_id(statement: Statement, heading: str) -> bool:
    """LimeSurvey's "G1[sat1]", or "sat1. Any wording"."""
    id = re.escape(statement.id)
    return bool(re.search(rf"\[{id}\]|^{id}[.:)]?\s", heading, re.IGNORECASE))
