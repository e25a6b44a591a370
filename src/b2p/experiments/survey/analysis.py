"""From a study's answers to its findings."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from b2p.data.reading import ReadOptions, Source
from b2p.errors import InputError, check_whole, needs_extra
from b2p.experiments.survey.answers import Answers
from b2p.experiments.survey.collected import read_collected
from b2p.experiments.survey.comparisons import compare
from b2p.experiments.survey.confirmatory import confirm
from b2p.experiments.survey.exploratory import explore
from b2p.experiments.survey.exports import Columns, read_export
from b2p.experiments.survey.findings import Findings
from b2p.experiments.survey.moments import Moments, Unfit
from b2p.experiments.survey.paths import BEHAVIOUR, CONDITION
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.experiments.survey.reliability import reliability_of
from b2p.experiments.survey.result import SurveyAnalysis
from b2p.experiments.survey.sample import Sample, sample_of
from b2p.experiments.survey.structural import arrows_of, structure_of
from b2p.store import lone_log

_FEWEST_FOR_MODELS, _FEWEST_PER_STATEMENT = 30, 2


def analyze_survey(
    source: Source,
    questionnaire: Questionnaire | str | os.PathLike[str] | None = None,
    *,
    behaviour: str | Sequence[str] = (),
    window: str | None = None,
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
    `behaviour` names further columns of it. Or it is the database of `b2p serve --survey`, whose
    events within `window` of the answers give the behaviour. `questionnaire` is by default the
    server's, or else b2p's own. `factors` is for the exploratory analysis.
    """
    needs_extra("analysing a survey", "experiments", "semopy", "statsmodels")
    if not isinstance(questionnaire, Questionnaire | None):
        questionnaire = Questionnaire.read(questionnaire)
    further = [behaviour] if isinstance(behaviour, str) else behaviour
    if location := lone_log(source):
        if user_col or condition_col:
            raise InputError("a server's log knows its participants and conditions; name no column")
        questionnaire, answers = read_collected(location, questionnaire, further, window)
    elif window is not None:
        raise InputError("--window is for a server's log; a file has its behaviour in columns")
    else:
        questionnaire = questionnaire or Questionnaire.read()
        measures = list(dict.fromkeys([*questionnaire.behaviour, *further]))
        options = ReadOptions(sep=sep, encoding=encoding, sheet=sheet)
        columns = Columns(user_col, condition_col, measures)
        answers = read_export(source, questionnaire, columns, options)
        _note_absences(answers, questionnaire)
    if taken := {*questionnaire.constructs, CONDITION, "user_id"}.intersection(answers.behaviour):
        raise InputError(f"a behaviour cannot be called {min(taken)!r}; rename the column")
    sample = sample_of(answers, questionnaire, None if control is None else str(control))
    return SurveyAnalysis(answers.name, _findings(sample, questionnaire, factors))


def _findings(sample: Sample, questionnaire: Questionnaire, factors: int | None) -> Findings:
    constructs, ids = sample.constructs, list(sample.ratings)
    if factors is not None:
        check_whole(factors, "the number of factors", 1, max(len(ids) // 2, 1))
    arrows = arrows_of(sample, questionnaire)
    reached = {name for arrow in arrows for name in arrow}
    for name in (name for name in sample.behaviour if name not in reached):
        sample.notes.append(f"No path reaches {name}, so the structural model leaves it out.")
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
        several = {name: own for name, own in constructs.items() if len(own) > 1}
        if several and len(ids) >= 3:
            found.exploration = explore(moments, several, factors or len(several))
        with _attempt(sample, "confirmatory factor analysis"):
            found.confirmation, found.factor_scores = confirm(moments, constructs)
        if arrows:
            with _attempt(sample, "structural model"):
                found.structure = structure_of(sample, arrows)
    return found


def _note_absences(answers: Answers, questionnaire: Questionnaire) -> None:
    named = {name for arrow in questionnaire.paths for name in arrow} or {CONDITION, BEHAVIOUR}
    if CONDITION in named and not answers.conditions.count():
        answers.notes.append("The answers have no condition; --condition-col names a column.")
    if BEHAVIOUR in named and not answers.behaviour:
        answers.notes.append("The answers have no behaviour; --behaviour names a column.")


@contextmanager
def _attempt(sample: Sample, what: str) -> Iterator[None]:
    """What one step cannot give costs the user none of the others."""
    try:
        yield
    except Unfit as cause:
        sample.problems.append(f"There is no {what}: {cause}.")
