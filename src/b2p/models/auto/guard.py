"""Check the mix against simple models on steps that it has not learnt from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from b2p.data.durations import format_duration
from b2p.kernels.arrays import Doubles, Floats, Mask
from b2p.kernels.threads import over_ranges
from b2p.models.auto import forecast
from b2p.models.auto.mix import AWAYS, FEATURES, NODES, weights_of
from b2p.models.auto.steps import K, Step

# Each group of users by its shortest history, and the nodes that speak for it.
GROUPS = {
    "New users": (0, slice(1)),
    "Cold users (1–2 items)": (1, slice(1, 1 + len(AWAYS))),
    "Regular users (3 or more)": (3, slice(1 + len(AWAYS), NODES)),
}
SHARES = (1.0, 0.5, 0.0)  # of the mix; of equals, the first is taken
_FAIR = 200
_SHARPNESS = 2.0  # about the weight that the mix gives to all trends together


def simple_models(used: Mask) -> dict[str, Floats]:
    """Each is one feature alone, so that leaning on it is a mean of two sets of weights."""
    models = {name: weights_of({name: _SHARPNESS}) for name in forecast.TRENDS}
    models["ease"] = weights_of({"ease": 10, "trend 1": 0.01})
    return {name: w for name, w in models.items() if used[FEATURES.index(name)]}


class Finding(NamedTuple):
    group: str
    users: int
    mix: float  # MAP, a mean over steps so that no one step decides
    simple: float
    rival: str  # the best simple model
    share: float  # what the mix keeps

    def text(self, horizon: int) -> str:
        rival = {"ease": "EASE", "all time": "all-time popularity"}.get(self.rival)
        if rival is None:
            half_life = forecast.HALF_LIVES[self.rival.removeprefix("trend ")] * horizon
            rival = f"trending with a half-life of {format_duration(half_life)}"
        uses = {1.0: "the mix", 0.5: "half of each", 0.0: "the simple model"}[self.share]
        return (
            f"{self.group}: MAP@{K} {self.mix:.4f} for the mix and {self.simple:.4f} for the best "
            f"simple model, {rival}, over {self.users:,} users. They get {uses}."
        )


def guarded(
    weights: Floats, trials: Sequence[tuple[Step, Floats]], used: Mask
) -> tuple[Floats, list[Finding]]:
    """`weights`, leaning on the best simple model for each group in which that tests better.

    Each trial is a step, with weights that were learnt without it.
    """
    steps = [step for step, _ in trials]
    shortest = [length for length, _ in GROUPS.values()]
    groups = [
        np.searchsorted(shortest, step.queries.interest.lengths, "right") - 1 for step in steps
    ]
    users = np.array([np.bincount(group, minlength=len(GROUPS)) for group in groups])
    # A step counts in full once it has a fair number of the group's users.
    say = np.minimum(users, _FAIR) / np.maximum(users, 1)

    def backtest(each: Sequence[Floats]) -> Doubles:
        def total(at: int, _: int) -> Doubles:
            values = steps[at].average_precision(each[at])
            return np.bincount(groups[at], values, len(GROUPS)).astype(np.float64)

        totals = np.array(over_ranges(total, len(steps), 1))
        means: Doubles = (totals * say).sum(axis=0) / np.maximum((users * say).sum(axis=0), 1)
        return means

    simple = simple_models(used)
    results = np.array([backtest([w] * len(steps)) for w in simple.values()])
    rivals = [list(simple)[at] for at in results.argmax(axis=0)]
    safe = np.vstack(
        [simple[rival][nodes] for rival, (_, nodes) in zip(rivals, GROUPS.values(), strict=True)]
    )
    mixed = np.array([backtest([s * w + (1 - s) * safe for _, w in trials]) for s in SHARES[:-1]])
    shares = np.take(SHARES, np.vstack([mixed, results.max(axis=0)]).argmax(axis=0))

    weights, findings = weights.copy(), []
    for at, (name, (_, nodes)) in enumerate(GROUPS.items()):
        if count := int(users[:, at].sum()):
            share = float(shares[at])
            weights[nodes] = share * weights[nodes] + (1 - share) * safe[nodes]
            findings.append(
                Finding(name, count, mixed[0, at], results[:, at].max(), rivals[at], share)
            )
    return weights, findings
