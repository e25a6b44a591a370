"""Who takes part in an evaluation, and under which labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from b2p import models
from b2p.errors import InputError
from b2p.models import Model
from b2p.recommender.fitting import model_of

Named = Model | str
Entrant = Model | pl.LazyFrame  # a frame of another system's lists

RIVALS = ("trending", "popularity", "b2p", "ease")


@dataclass(frozen=True, eq=False)
class Entrants:
    all: dict[str, Entrant]
    asked: list[str]  # all, less a baseline that was added only to compare with
    baseline: str | None

    @property
    def given(self) -> list[str]:
        return [label for label, entrant in self.all.items() if not isinstance(entrant, Model)]

    def about(self, label: str) -> dict[str, object]:
        entrant = self.all[label]
        if isinstance(entrant, Model):
            return {"model": entrant.name, "settings": entrant.settings()}
        return {"model": None, "settings": {}}


def entrants_of(
    named: Named | Iterable[Named] | Mapping[str, Named] | None,
    lists: dict[str, pl.LazyFrame],
    baseline: Named | None,
    timed: bool,
) -> Entrants:
    if named is None:
        names = () if lists else dict.fromkeys((models.DEFAULT, *RIVALS))
        named = [name for name in names if timed or name != "trending"]
    if isinstance(named, Mapping):
        chosen = {str(label): model_of(model) for label, model in named.items()}
    else:
        chosen = _labelled([*map(model_of, [named] if isinstance(named, Named | type) else named)])
    for label in chosen.keys() & lists.keys():
        raise InputError(f"both a model and a file of lists are labelled {label!r}")
    everyone: dict[str, Entrant] = {**chosen, **lists}
    if not (asked := list(everyone)):
        raise InputError("name at least one model, or none for the usual ones")
    if baseline == "trending" and not timed and baseline not in everyone:
        baseline = "popularity"
    if baseline is None or (isinstance(baseline, str) and baseline in everyone):
        return Entrants(everyone, asked, baseline)
    model = model_of(baseline)
    added = model.name if model.name not in everyone else f"{model.name} (baseline)"
    label = next((label for label, other in chosen.items() if other == model), added)
    return Entrants(everyone | {label: model}, asked, label)


def _labelled(chosen: list[Model]) -> dict[str, Model]:
    """By name, and where that is shared, by the settings that differ."""
    labelled = {}
    for model in chosen:
        namesakes = [other.settings() for other in chosen if other.name == model.name]
        differences = [
            f"{key}={value}"
            for key, value in model.settings().items()
            if any(other.get(key, value) != value for other in namesakes)
        ]
        labelled[" ".join([model.name, *differences])] = model
    return labelled
