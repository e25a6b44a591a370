"""The structural model: from condition to constructs to behaviour.

    total effects = (I − B)⁻¹ − I,    indirect = total − B,    a route's = its paths' product

A product is not normally distributed, so the interval of one comes from draws of B about its
estimate (the Monte Carlo method).
"""

from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from b2p.experiments.survey.fit import Fit
from b2p.experiments.survey.moments import Moments, Unfit
from b2p.experiments.survey.paths import BEHAVIOUR, CONDITION, Arrow, ancestors, routes, spelt_out
from b2p.experiments.survey.questionnaire import Questionnaire
from b2p.experiments.survey.sample import Sample
from b2p.experiments.survey.sem import Model
from b2p.kernels.arrays import Doubles
from b2p.report.numbers import listing

_DRAWS = 20_000
_ROUTES = 20  # from one source, that get a figure of their own

Kind = Literal["direct", "route", "indirect", "total"]


@dataclass(frozen=True)
class Effect:
    """In standard deviations of the target: for one of the source, or against the control."""

    kind: Kind
    source: str
    via: tuple[str, ...]
    target: str
    estimate: float
    error: float
    low: float
    high: float
    p_value: float

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def label(self) -> str:
        return " → ".join([self.source, *self.via, self.target])


@dataclass(frozen=True)
class Structure:
    participants: int
    fit: Fit
    treatments: dict[str, str]  # each condition but the control, by its name in the effects
    effects: list[Effect]
    explained: dict[str, float]  # R²
    heywood_cases: list[str]

    def of_kind(self, *kinds: Kind) -> list[Effect]:
        return [effect for effect in self.effects if effect.kind in kinds]


def arrows_of(sample: Sample, questionnaire: Questionnaire) -> list[Arrow]:
    """The paths that the sample has variables for. By default, all that point onward."""
    constructs = list(sample.constructs)
    default = [(CONDITION, name) for name in (*constructs, BEHAVIOUR)]
    default += [(name, BEHAVIOUR) for name in constructs]
    members = {CONDITION: list(_treatments(sample)), BEHAVIOUR: list(sample.behaviour)}
    present = {*constructs, *members[CONDITION], *members[BEHAVIOUR]}
    arrows = spelt_out(questionnaire.paths or default, members)
    return [arrow for arrow in arrows if present.issuperset(arrow)]


def structure_of(sample: Sample, arrows: list[Arrow]) -> Structure:
    order = list(ancestors(arrows))
    treatments = {label: name for label, name in _treatments(sample).items() if label in order}
    observed = {label: sample.groups[name].astype(np.float64) for label, name in treatments.items()}
    observed |= {name: values for name, values in sample.behaviour.items() if name in order}
    x = np.column_stack([sample.matrix(), *observed.values()])
    if treatments:
        x = x[np.any(list(sample.groups.values()), axis=0)]
    ids = list(sample.ratings)
    columns = {name: [*map(ids.index, own)] for name, own in sample.constructs.items()}
    columns |= {name: [len(ids) + at] for at, name in enumerate(observed)}
    model = Model(Moments(x, [*ids, *observed]), columns, arrows, treatments)
    if model.inseparable:
        raise Unfit(f"the solution is improper: {listing(model.inseparable)} cannot be told apart")
    explained = dict(zip(columns, (1 - model.matrices.unexplained).tolist(), strict=True))
    return Structure(
        len(x),
        model.fit,
        treatments,
        _effects(model, arrows, order),
        {name: explained[name] for name in order if any(to == name for _, to in arrows)},
        model.heywood_cases,
    )


def _treatments(sample: Sample) -> dict[str, str]:
    control, *others = sample.groups or [""]
    return {f"{name} vs {control}": name for name in others}


def _effects(model: Model, arrows: list[Arrow], order: list[str]) -> list[Effect]:
    arrows = sorted(arrows, key=lambda arrow: (order.index(arrow[1]), order.index(arrow[0])))
    sources, targets = ([*map(model.names.index, side)] for side in zip(*arrows, strict=True))
    estimates, covariance = model.estimate(lambda matrices: matrices.paths[targets, sources])
    random = np.random.default_rng(0)
    draws = random.multivariate_normal(estimates, covariance, _DRAWS, check_valid="ignore")
    # Each path's estimate comes first and its draws follow, so one formula gives both.
    paths = dict(zip(arrows, np.vstack([estimates, draws]).T, strict=True))
    errors = np.sqrt(covariance.diagonal()).tolist()
    effects = [_direct(*path) for path in zip(arrows, estimates.tolist(), errors, strict=True)]
    for source in order:
        totals: dict[str, Doubles] = {}
        for target in order:
            onward = [
                totals[by] * paths[by, to] for by, to in arrows if to == target and by in totals
            ]
            direct = [paths[source, target]] if (source, target) in paths else []
            if onward or direct:
                totals[target] = np.sum(onward + direct, axis=0)
            if onward:
                effects.append(_drawn("indirect", (source, target), np.sum(onward, axis=0)))
                effects.append(_drawn("total", (source, target), totals[target]))
        for way in islice((way for way in routes(arrows, source) if len(way) > 2), _ROUTES):
            effects.append(_drawn("route", way, np.prod([paths[a] for a in pairwise(way)], axis=0)))
    return effects


def _direct(arrow: Arrow, estimate: float, error: float) -> Effect:
    margin, p = float(ndtri(0.975)) * error, float(2 * ndtr(-abs(estimate) / error))
    low, high = estimate - margin, estimate + margin
    return Effect("direct", arrow[0], (), arrow[1], estimate, error, low, high, p)


def _drawn(kind: Kind, way: tuple[str, ...], values: Doubles) -> Effect:
    estimate, draws = float(values[0]), values[1:]
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    p = min(2 * (1 + int(min((draws <= 0).sum(), (draws >= 0).sum()))) / (1 + len(draws)), 1.0)
    return Effect(kind, way[0], way[1:-1], way[-1], estimate, float(draws.std()), low, high, p)
