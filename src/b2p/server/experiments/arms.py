"""What serves each variant: a model, and rules to add to a request's own."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from b2p.data.ids import id_text
from b2p.errors import InputError
from b2p.experiments import Experiment
from b2p.recommender import Request, RuleSet
from b2p.recommender.rules import NO_RULES
from b2p.server.served import ServedModel

T = TypeVar("T")


class Arm(NamedTuple):
    name: str
    number: int  # in `Experiment.names`
    model: ServedModel
    rules: RuleSet | None

    def amended(self, request: Request) -> Request:
        if self.rules is None:
            return request
        rules = self.rules if request.rules is NO_RULES else together(request.rules, self.rules)
        return msgspec.structs.replace(request, rules=rules)


def arms_of(
    experiment: Experiment, own: ServedModel, load: Callable[[Path], ServedModel]
) -> list[Arm]:
    """Each file is loaded once. A variant that cannot make a list is refused now."""
    models, arms = {own.path.resolve(): own}, []
    for number, name in enumerate(experiment.names):
        variant = experiment.variants[name]
        path = variant.model or own.path
        try:
            if path.resolve() not in models:
                models[path.resolve()] = load(path)
            arms.append(arm := Arm(name, number, models[path.resolve()], variant.rules))
            arm.model.recommender.answer([arm.amended(Request())])
        except InputError as error:
            raise InputError(f"{experiment.path}: variant {name!r}: {error}") from None
    return arms


def together(asked: RuleSet, variant: RuleSet) -> RuleSet:
    """A variant narrows what a request allows, and never widens it, but for `repeats`."""
    most = [rules.max_per_genre for rules in (asked, variant) if rules.max_per_genre]
    return msgspec.structs.replace(
        asked,
        repeats=asked.repeats or variant.repeats,
        allow=_in_both(asked.allow, variant.allow, id_text),
        deny=asked.deny + variant.deny,
        genres=_in_both(asked.genres, variant.genres, lambda name: name.strip().lower()),
        exclude_genres=asked.exclude_genres + variant.exclude_genres,
        pin=asked.pin + variant.pin,
        boost=variant.boost | asked.boost,
        max_per_genre=min(most, default=None),
    )


def _in_both(
    one: tuple[T, ...] | None, other: Sequence[T] | None, key: Callable[[T], str]
) -> tuple[T, ...] | None:
    if one is None or other is None:
        return one if other is None else tuple(other)
    keys = set(map(key, other))
    return tuple(value for value in one if key(value) in keys)
