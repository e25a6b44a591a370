"""Every treatment against the control: on each metric, in each stratum, and as users came."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from b2p.data import strata
from b2p.data.durations import DAY
from b2p.experiments.analysis.contrasts import Contrast, Intervals
from b2p.experiments.analysis.moments import Arm, Moments
from b2p.experiments.analysis.sample import Kind, Outcome, Sample
from b2p.experiments.analysis.sequences import Mixture
from b2p.experiments.design import Design
from b2p.experiments.goals import Goal
from b2p.kernels.arrays import Doubles
from b2p.metrics.estimates import holm

_MOST_PERIODS = 28


@dataclass(frozen=True)
class Comparison:
    """Adjusted p-values are Holm's, over the comparisons that were made together."""

    variant: str
    goal: Goal
    contrast: Contrast
    mixture: Mixture
    alpha: float
    daily: bool  # whether the always-valid figures are the ones to judge by
    adjusted_p_value: float
    adjusted_always_valid_p_value: float
    stratum: str | None = None

    @cached_property
    def once(self) -> Intervals:
        return self.contrast.intervals(self.alpha)

    @cached_property
    def always(self) -> Intervals:
        return self.contrast.always_valid_intervals(self.mixture, self.alpha)

    @property
    def intervals(self) -> Intervals:
        return self.always if self.daily else self.once

    @property
    def evidence(self) -> float:
        """The p-value that decides."""
        return self.adjusted_always_valid_p_value if self.daily else self.adjusted_p_value

    @property
    def gain(self) -> float:
        return self.goal.sign * self.contrast.difference

    @property
    def direction(self) -> int:
        """1 for better, −1 for worse, and 0 where chance could explain it."""
        return int(np.sign(self.gain)) if self.evidence < self.alpha else 0

    def row(self) -> dict[str, Any]:
        def ends(intervals: Intervals, prefix: str) -> dict[str, float]:
            return {
                f"{prefix}{name}_{end}": value
                for name, interval in intervals._asdict().items()
                for end, value in zip(("low", "high"), interval, strict=True)
            }

        test = self.contrast
        return {
            "variant": self.variant,
            "metric": self.goal.name,
            **({} if self.stratum is None else {"stratum": self.stratum}),
            "lift": test.lift,
            "p_value": test.p_value,
            "adjusted_p_value": self.adjusted_p_value,
            "outcome": ("unclear", "better", "worse")[self.direction],
            "users": test.treatment.users,
            "value": test.treatment.figure,
            "control_users": test.control.users,
            "control_value": test.control.figure,
            "difference": test.difference,
            **ends(self.once, ""),
            "always_valid_p_value": test.always_valid_p_value(self.mixture),
            "adjusted_always_valid_p_value": self.adjusted_always_valid_p_value,
            **ends(self.always, "always_valid_"),
            "variance_reduction": test.variance_reduction,
        }


class Comparisons:
    def __init__(self, sample: Sample, design: Design, control: int, daily: bool) -> None:
        self._sample, self._design, self._control, self._daily = sample, design, control, daily
        self.kinds: dict[str, Kind] = {g.name: sample.outcomes[g.name].kind for g in design.goals}
        cells = sample.variants.astype(np.int16)
        groups = periods = 1
        self.period = 0  # its length, in days
        if sample.histories is not None:
            groups = len(strata.NAMES) + 1  # The first is for unknown lengths.
            cells = cells * groups + (strata.group_of(sample.histories) + 1).astype(np.int16)  # type: ignore[arg-type]
        if sample.times is not None:
            days = (sample.times - sample.times.min()) // DAY
            self.period = int(days.max()) // _MOST_PERIODS + 1
            periods = int(days.max()) // self.period + 1
            cells = cells * periods + (days // self.period).astype(np.int16)
        shape = len(sample.names), groups, periods
        # Weighting changes the covariates' means as well, so a bandit's users go unadjusted.
        covariates = [*sample.covariates.values()] if sample.probabilities is None else []
        self._moments = {
            name: Moments.of(self._prepared(name), covariates, cells, shape) for name in self.kinds
        }

    def overall(self, goal: Goal) -> list[Comparison]:
        return self._compared(goal, {None: self._moments[goal.name].sums.sum(axis=(1, 2))})

    def by_stratum(self, goal: Goal) -> list[Comparison]:
        sums = self._moments[goal.name].sums.sum(axis=2)[:, 1:].swapaxes(0, 1)
        groups = zip(strata.NAMES, sums, strict=False)
        return self._compared(goal, {name: part for name, part in groups if part[:, 0, 0].any()})

    def by_period(self, goal: Goal) -> list[list[Comparison]]:
        """Among the users who had come by the end of each period, with all that they did since."""
        sums = self._moments[goal.name].sums.sum(axis=1).cumsum(axis=1).swapaxes(0, 1)
        return [self._compared(goal, {None: part}) for part in sums]

    def between(self, goal: Goal, one: str, other: str) -> Comparison:
        """One treatment against another."""
        names, sums = self._sample.names, self._moments[goal.name].sums.sum(axis=(1, 2))
        pair = names.index(other), [names.index(one)]
        return self._compared(goal, {None: sums}, pair)[0]

    def _prepared(self, name: str) -> Outcome:
        values, units = self._sample.outcomes[name]
        if self._design.cap and self.kinds[name] != "conversion":
            values, units = Outcome(values, units).capped(self._design.cap)
        if (chance := self._sample.probabilities) is not None:
            # Hájek's estimate: each user stands for 1/p, so that every variant meets every period.
            return Outcome(values / chance, (1 if units is None else units) / chance)
        return Outcome(values, units)

    def _compared(
        self,
        goal: Goal,
        groups: dict[str | None, Doubles],
        pair: tuple[int, Sequence[int]] | None = None,
    ) -> list[Comparison]:
        names, design, centre = self._sample.names, self._design, self._moments[goal.name].centre
        control, others = pair or (self._control, range(len(names)))
        counted = self.kinds[goal.name] == "conversion" and self._sample.probabilities is None
        # A stratum is planned to be its part of the users, so all have the mixture of the whole.
        users = sum(sums[:, 0, 0].sum() for sums in groups.values())
        mixture, found = Mixture.at(users, design.planned_users, design.alpha), []
        for group, sums in groups.items():
            arms = [Arm.of(part, centre) for part in sums]
            found += [
                (names[at], Contrast.of(arms[control], arms[at], counted), group)
                for at in others
                if at != control
            ]
        once = holm(np.array([test.p_value for _, test, _ in found]))
        always = holm(np.array([test.always_valid_p_value(mixture) for _, test, _ in found]))
        return [
            Comparison(name, goal, test, mixture, design.alpha, self._daily, p, q, group)
            for (name, test, group), p, q in zip(found, once.tolist(), always.tolist(), strict=True)
        ]
