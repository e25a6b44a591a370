"""From the earlier steps to weights."""

from dataclasses import dataclass, field

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Mask
from b2p.models.auto.guard import Finding, guarded
from b2p.models.auto.logit import Choices, fit_logit
from b2p.models.auto.mix import AWAYS, NODES
from b2p.models.auto.steps import Step

_SMOOTH, _SHRINK = 30.0, 10.0  # in examples: toward neighbouring nodes, and toward the prior
_FEWEST = 100  # examples; fewer teach nothing
_FOLDS, _TRIALS = 3, 6


@dataclass
class Lessons:
    """What the steps teach for one kind of list: with repeats, or without."""

    choices: list[Choices] = field(default_factory=list)
    trials: list[Step] = field(default_factory=list)  # the latest steps, kept for the backtest

    @classmethod
    def of(cls, step: Step) -> "Lessons":
        if (choices := step.choices()) is None:
            return cls()
        return cls([choices], [] if step.queries.rules.repeats else [step.slim()])

    def add(self, earlier: "Lessons") -> None:
        self.choices += earlier.choices
        self.trials = [*self.trials, *earlier.trials][:_TRIALS]

    @property
    def enough(self) -> bool:
        return sum(len(part.weights) for part in self.choices) >= _FEWEST

    def learn(self, prior: Floats, used: Mask) -> Floats:
        """Nodes × features."""
        return _fit(self.choices, used, prior, prior) if self.enough else prior

    def check(self, weights: Floats, prior: Floats, used: Mask) -> tuple[Floats, list[Finding]]:
        """`guarded`, with each trial's weights learnt from the steps of the other folds."""
        folds = [
            _fit(
                [c for at, c in enumerate(self.choices) if at % _FOLDS != fold],
                used,
                prior,
                weights,
            )
            for fold in range(min(_FOLDS, len(self.trials)))
        ]
        return guarded(weights, [(s, folds[at % _FOLDS]) for at, s in enumerate(self.trials)], used)


def _fit(parts: list[Choices], used: Mask, prior: Floats, start: Floats) -> Floats:
    weights = prior.copy()
    if parts:
        known = used[: parts[0].features.shape[2]]
        if not known.all():
            parts = [
                part._replace(features=part.features.compress(known, axis=2)) for part in parts
            ]
        centre, first = (w[:, used].astype(np.float64) for w in (prior, start))
        weights[:, used] = fit_logit(parts, centre, _penalty(), first)
    return weights


def _penalty() -> Doubles:
    """The grid's Laplacian, which pulls neighbouring nodes together, and a ridge."""
    links, width = np.zeros((NODES, NODES)), len(AWAYS)
    for node in range(1, NODES):
        length, away = divmod(node - 1, width)
        links[node, node - width if length else 0] = 1 if length else 1 / width
        if away:
            links[node, node - 1] = 1
    links += links.T
    penalty: Doubles = _SMOOTH * (np.diag(links.sum(axis=1)) - links)
    return penalty + _SHRINK / NODES * np.eye(NODES)
