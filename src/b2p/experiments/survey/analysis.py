"""From a study's answers to its findings."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from b2p.data.reading import ReadOptions, Source
from b2p.errors import InputError, check_whole, needs_extra
from b2p.experiments.survey.comparisons import compare
from b2p.experiments.survey.confirmatory import confirm
from b2p.experiments.survey.exploratory import explore
from b2p.experiments.survey.exports import Columns, read_export
from b2p.experiments.survey.findings import Findings
from b2p.experiments.survey.moments import Moments, Unfit
from b2p.experiments.survey.paths import BEHAVIOUR, CONDITION, Arrow
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.experiments.survey.reliability import reliability_of
from b2p.experiments.survey.result import SurveyAnalysis
from b2p.experiments.survey.sample import Sample, sample_of
from b2p.experiments.survey.structural import arrows_of, structure_of

_FEWEST_FOR_MODELS, _FEWEST_PER_STATEMENT = 30, 2


def analyze_survey(
    source: Source,
    questionnaire: Questionnaire | str | os.PathLike[str] | None = None,
    *,
    behaviour: str | Sequence[str] = (),
    control: str | None = None,
    factors: int | None = None,
    user_col: str | None = None,
    condition_col: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> SurveyAnalysis:
    """Reliability, factor analyses, construct scores and the structural model of a user study.

    `source` is a survey tool's export or a data frame, with a row for each participant, and
    `behaviour` names further columns of it. `questionnaire` is by default the one that comes with
    b2p. `factors` is the number for the exploratory analysis, by default that of the constructs.
    """
    needs_extra("analysing a survey", "experiments", "semopy", "statsmodels")
    if not isinstance(questionnaire, Questionnaire):
        questionnaire = Questionnaire.read(questionnaire)
    further = [behaviour] if isinstance(behaviour, str) else behaviour
    measures = list(dict.fromkeys([*questionnaire.behaviour, *further]))
    if taken := {*questionnaire.constructs, CONDITION, "user_id"}.intersection(measures):
        raise InputError(f"a behaviour cannot be called {min(taken)!r}; rename the column")
    options = ReadOptions(sep=sep, encoding=encoding, sheet=sheet)
    answers = read_export(
        source, questionnaire, Columns(user_col, condition_col, measures), options
    )
    sample = sample_of(answers, questionnaire, None if control is None else str(control))
    return SurveyAnalysis(answers.name, _findings(sample, questionnaire, factors))


def _findings(sample: Sample, questionnaire: Questionnaire, factors: int | None) -> Findings:
    constructs, ids = sample.constructs, list(sample.ratings)
    if factors is not None:
        check_whole(factors, "the number of factors", 1, max(len(ids) // 2, 1))
    arrows = arrows_of(sample, questionnaire)
    _note_absences(sample, questionnaire, arrows)
    found = Findings(
        questionnaire,
        sample,
        {name: reliability_of(sample.matrix(own), own) for name, own in constructs.items()},
        compare(sample.scores() | sample.behaviour, sample.groups),
    )
    with _attempt(sample, "factor analysis or structural model"):
        if len(sample) < (needed := max(_FEWEST_FOR_MODELS, _FEWEST_PER_STATEMENT * len(ids))):
            raise Unfit(
                f"too few answers, from {len(sample)} participants where {needed} are needed"
            )
        moments = Moments(sample.matrix(), ids)
        if len(ids) >= 3:
            several = {name: own for name, own in constructs.items() if len(own) > 1}
            found.exploration = explore(moments, several, factors or len(several) or 1)
        with _attempt(sample, "confirmatory factor analysis"):
            found.confirmation, found.factor_scores = confirm(moments, constructs)
        if arrows:
            with _attempt(sample, "structural model"):
                found.structure = structure_of(sample, arrows)
    return found


def _note_absences(sample: Sample, questionnaire: Questionnaire, arrows: list[Arrow]) -> None:
    named = {name for arrow in questionnaire.paths for name in arrow} or {CONDITION, BEHAVIOUR}
    if CONDITION in named and not sample.conditions.count():
        sample.notes.append("The answers have no condition; --condition-col names a column.")
    if BEHAVIOUR in named and not sample.behaviour:
        sample.notes.append("The answers have no behaviour; --behaviour names a column.")
    reached = {name for arrow in arrows for name in arrow}
    for name in (name for name in sample.behaviour if name not in reached):
        sample.notes.append(f"No path reaches {name}, so the structural model leaves it out.")


@contextmanager
def _attempt(sample: Sample, what: str) -> Iterator[None]:
    """What one step cannot give costs the user none of the others."""
    try:
        yield
    except Unfit as cause:
        sample.problems.append(f"There is no {what}: {cause}.")
