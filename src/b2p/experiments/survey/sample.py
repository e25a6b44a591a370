"""Answers as the statistics need them: reversed, and without what carries no information."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import polars as pl

from b2p.errors import InputError
from b2p.experiments.survey.answers import Answers
from b2p.experiments.survey.questionnaire import Questionnaire, Statement, by_construct
from b2p.kernels.arrays import Doubles, Mask
from b2p.report.numbers import counted, listing

FEWEST = 5  # participants in a study or a condition, and answers to a statement
MAX_CONDITIONS, MAX_BEHAVIOURS = 10, 10
_CONTROLS = ("control", "baseline", "ctrl")
_SURELY_COPIED = 20  # Fewer answers can agree throughout by chance.


@dataclass
class Sample:
    """NaN is a blank."""

    users: pl.Series
    conditions: pl.Series
    statements: list[Statement] = field(default_factory=list)
    ratings: dict[str, Doubles] = field(default_factory=dict)  # Higher is more of the construct.
    behaviour: dict[str, Doubles] = field(default_factory=dict)
    groups: dict[str, Mask] = field(default_factory=dict)  # The control is first. None or several.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def constructs(self) -> dict[str, list[str]]:
        """Each one's statement ids."""
        return {name: [s.id for s in own] for name, own in by_construct(self.statements).items()}

    def matrix(self, ids: list[str] | None = None) -> Doubles:
        return np.column_stack([self.ratings[id] for id in ids or self.ratings])

    def scores(self) -> dict[str, Doubles]:
        """The mean of a construct's statements, for those who answered at least half of them."""
        scores = {}
        for name, ids in self.constructs.items():
            x = self.matrix(ids)
            answered = np.isfinite(x).sum(axis=1)
            scores[name] = np.nansum(x, axis=1) / np.where(
                2 * answered < len(ids), np.nan, answered
            )
        return scores


def sample_of(answers: Answers, questionnaire: Questionnaire, control: str | None) -> Sample:
    sample = Sample(answers.users, answers.conditions, notes=list(answers.notes))
    if len(sample) < FEWEST:
        raise InputError(
            f"too few answers: {answers.name} has {counted(len(sample), 'participant')}, and an "
            f"analysis needs at least {FEWEST}"
        )
    _take_statements(sample, answers, questionnaire)
    _note_habits(sample, answers.ratings.cast(pl.Float64).to_numpy(), questionnaire)
    if len(answers.behaviour) > MAX_BEHAVIOURS:
        raise InputError(f"there can be {MAX_BEHAVIOURS} measures of behaviour at most")
    for name, column in answers.behaviour.items():
        if fault := _flat(values := column.to_numpy()):
            sample.notes.append(f"The behaviour {name} is left out: {fault}.")
        else:
            sample.behaviour[name] = values
    _form_groups(sample, control, answers.control)
    return sample


def _take_statements(sample: Sample, answers: Answers, questionnaire: Questionnaire) -> None:
    scale, faults = questionnaire.scale, {}
    given = {column.name: column.to_numpy() for column in answers.ratings.cast(pl.Float64)}
    for id, values in given.items():
        if fault := _flat(values):
            faults[id] = fault
    for first, second in combinations(given, 2):
        if not faults.keys() & {first, second} and _copied(given[first], given[second]):
            faults[second] = f"its answers duplicate those of {first}"
    if len(faults) == len(given):
        id, fault = next(iter(faults.items()))
        raise InputError(f"no statement in {answers.name} can be used; as for {id}, {fault}")
    sample.problems += [f"The statement {id} is left out: {why}." for id, why in faults.items()]
    for one in questionnaire.statements:
        if one.id not in faults:
            sample.statements.append(one)
            mirrored = scale.lowest + scale.highest - given[one.id]
            sample.ratings[one.id] = mirrored if one.reversed else given[one.id]
    for name in questionnaire.constructs:
        if name not in sample.constructs:
            sample.problems.append(f"The construct {name} is left out: it has no statement left.")
        elif len(sample.constructs[name]) == 1:
            sample.notes.append(
                f"{name} has one statement, so its reliability cannot be identified, and the "
                "models take it as measured without error."
            )


def _flat(values: Doubles) -> str | None:
    known = values[np.isfinite(values)]
    if len(known) < FEWEST:
        return f"it has only {counted(len(known), 'value')}"
    return None if np.ptp(known) else f"it is constant, at {known[0]:g} for everyone"


def _copied(first: Doubles, second: Doubles) -> bool:
    both = np.isfinite(first + second)
    x, y = first[both], second[both]
    return len(x) >= _SURELY_COPIED and not (np.ptp(x - y) and np.ptp(x + y))


def _note_habits(sample: Sample, given: Doubles, questionnaire: Questionnaire) -> None:
    scale, (low, high) = questionnaire.scale, (np.nanmin(given), np.nanmax(given))
    if blanks := int(np.isnan(given).sum()):
        sample.notes.append(
            f"{blanks:,} of {given.size:,} answers are blank. The models use the rest of those "
            "participants' answers."
        )
    if given.size >= 500 and (low >= scale.lowest + 1 or high <= scale.highest - 1):
        sample.notes.append(
            f"The answers run from {low:g} to {high:g} on a scale of {scale.lowest} to "
            f"{scale.highest}. Check the questionnaire's `scale`, since reversing depends on it."
        )
    if len({one.reversed for one in questionnaire.statements}) > 1:
        same = (given == given[:, :1]).all(axis=1)
        if count := int((same & (2 * given[:, 0] != scale.lowest + scale.highest)).sum()):
            sample.notes.append(
                f"{counted(count, 'participant')} gave one answer to every statement, reversed or "
                "not, and may not have read them. They are kept."
            )


def _form_groups(sample: Sample, asked: str | None, known: str | None) -> None:
    sizes = Counter(sample.conditions.drop_nulls())
    if len(sizes) > MAX_CONDITIONS:
        raise InputError(
            f"there are {len(sizes):,} conditions and the limit is {MAX_CONDITIONS}; "
            "name the right column with --condition-col"
        )
    names = sorted(name for name, size in sizes.items() if size >= FEWEST)
    if asked is not None and asked not in names:
        there = f"they are {listing(names)}" if names else "name the column with --condition-col"
        raise InputError(f"no condition {asked!r} has {FEWEST} participants or more; {there}")
    for name in sorted(sizes.keys() - names):
        few = counted(sizes[name], "participant")
        sample.problems.append(f"The condition {name} has {few}, too few to compare.")
    if len(names) < 2:
        return
    if unknown := sample.conditions.null_count():
        sample.notes.append(f"Comparisons leave out {counted(unknown, 'row')} with no condition.")
    usual = [name for name in names if name.casefold() in _CONTROLS]
    control = next((name for name in (asked, known, *usual) if name in names), None)
    if control is None:
        control = names[0]
        sample.notes.append(f"The control is {control}, the first by name; --control sets another.")
    for name in sorted(names, key=lambda name: name != control):
        sample.groups[name] = sample.conditions.eq_missing(name).to_numpy()
