"""Answers that `b2p serve --survey` collected, with behaviour from its event log."""

from collections import defaultdict
from collections.abc import Sequence
from math import log1p
from typing import TYPE_CHECKING

import polars as pl

from b2p.data.durations import format_duration, parse_duration, wall_clock
from b2p.errors import InputError
from b2p.experiments.survey.answers import Answers
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.report.numbers import counted, listing
from b2p.store import open_store

if TYPE_CHECKING:
    from b2p.store.surveys import Participation

MEASURES = ("taken", "activity")
WINDOW = "7d"


def read_collected(
    location: str, given: Questionnaire | None, behaviour: Sequence[str], window: str | None
) -> tuple[Questionnaire, Answers]:
    """Without a questionnaire, the one that was answered last, as the server had it."""
    span = parse_duration(window or WINDOW, "--window")
    with open_store(location, create=False) as store:
        served = store.surveys.definitions()
        questionnaire = _chosen(store.name, served, given)
        people = store.surveys.answered(questionnaire.name)
        events = store.surveys.events_after(questionnaire.name, span)
    measures = list(dict.fromkeys([*questionnaire.behaviour, *behaviour]))
    if unknown := [name for name in measures if name not in MEASURES]:
        raise InputError(f"a server's log gives {listing(MEASURES)}, but not {unknown[0]!r}")
    ratings = {
        s.id: [p.submissions[-1][1].get(s.id) for p in people] for s in questionnaire.statements
    }
    answers = Answers(
        store.name,
        pl.Series([one.user_id for one in people], dtype=pl.String),
        pl.Series([one.showing.condition for one in people], dtype=pl.String),
        pl.DataFrame(ratings, dict.fromkeys(ratings, pl.Int64)),
        {},
    )
    if not given and len(served) > 1:
        others = listing([name for name in served if name != questionnaire.name])
        answers.notes.append(f"The log also has answers to {others}; --questionnaire chooses.")
    _keep_to_one_experiment(answers, people)
    if members := [one for one in people if not one.showing.guest]:
        found = _behaviour(people, events)
        answers.behaviour = {name: found[name] for name in measures or MEASURES}
        now = wall_clock()
        if early := sum(one.submissions[0][0] + span > now for one in members):
            answers.notes.append(
                f"Behaviour is incomplete for {counted(early, 'participant')} who answered under "
                f"{format_duration(span)} ago; --window sets that time."
            )
    else:
        answers.notes.append("Every participant was a guest, so the log has no behaviour.")
    return questionnaire, answers


def _chosen(name: str, served: dict[str, str], given: Questionnaire | None) -> Questionnaire:
    if not served:
        raise InputError(f"{name} has no answers yet; `b2p serve --survey` collects them")
    if given is None:
        return Questionnaire.from_json(list(served.values())[-1])
    if given.name not in served:
        raise InputError(f"{name} has answers to {listing(list(served))}, but not to {given.name}")
    asked = Questionnaire.from_json(served[given.name])
    if given.scale.points != asked.scale.points:
        raise InputError(
            f"the answers in {name} run from {asked.scale.lowest} to {asked.scale.highest}, "
            "and the questionnaire's scale does not"
        )
    if unknown := {s.id for s in given.statements} - {s.id for s in asked.statements}:
        raise InputError(f"the statement {min(unknown)!r} was not put to those in {name}")
    return given


def _keep_to_one_experiment(answers: Answers, people: Sequence["Participation"]) -> None:
    """Only people whom the same experiment divided differ by nothing but their condition."""
    if assigned := [one.showing for one in people if one.showing.experiment is not None]:
        latest, answers.control = assigned[-1].experiment, assigned[-1].control
        if assigned[-1].bandit:
            answers.notes.append(
                "A bandit chose the conditions, so they also differ in who got them and when."
            )
        outside = [at for at, one in enumerate(people) if one.showing.experiment != latest]
        if outside:
            answers.conditions.scatter(outside, None)
            answers.notes.append(
                f"{counted(len(outside), 'participant')} from outside the experiment {latest} "
                "have no condition."
            )


def _behaviour(
    people: Sequence["Participation"], events: list[tuple[str, str]]
) -> dict[str, pl.Series]:
    """`taken` counts the listed items that they went on to have. `activity` is ln(1 + events).

    The logarithm keeps a few heavy users from deciding the paths.
    """
    later = defaultdict(list)
    for user, item in events:
        later[user].append(item)
    rows = [
        (None, None)
        if one.showing.guest
        else (len({*one.showing.items} & {*later[one.user_id]}), log1p(len(later[one.user_id])))
        for one in people
    ]
    return pl.DataFrame(rows, dict.fromkeys(MEASURES, pl.Float64), orient="row").to_dict()
