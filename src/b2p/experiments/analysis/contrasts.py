"""A treatment against the control on one metric."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from b2p.experiments.analysis.moments import Arm
from b2p.experiments.analysis.sequences import Mixture

Interval = tuple[float, float]

UNKNOWN = math.nan, math.nan
_FEWEST_TO_ADJUST = 100  # With fewer users, a fitted slope takes out noise as well.


class Intervals(NamedTuple):
    difference: Interval
    lift: Interval  # unknown where the control's figure could be zero


@dataclass(frozen=True)
class Contrast:
    """a is the control's figure and b the treatment's, after any adjustment."""

    control: Arm
    treatment: Arm
    a: float
    b: float
    variances: tuple[float, float]  # of one user's pull on a, and on b
    # Adjusted figures share θ · the covariates' mean, which cancels in their difference but not in
    # their ratio: its variance, and its covariances with the rest of a and of b.
    common: tuple[float, float, float] = (0.0, 0.0, 0.0)
    conversion: bool = False

    @classmethod
    def of(cls, control: Arm, treatment: Arm, conversion: bool) -> "Contrast":
        """CUPED (Deng 2013): figure − θ · (the arm's mean covariates − both arms' mean)"""
        arms = control, treatment
        plain = control.variance, treatment.variance
        few = min(control.users, treatment.users) < _FEWEST_TO_ADJUST
        if few or not len(control.covariates) or not sum(plain) > 0:
            return cls(*arms, control.figure, treatment.figure, plain, conversion=conversion)
        users = control.users + treatment.users
        means, scatter, links = (
            (control.users * getattr(control, part) + treatment.users * getattr(treatment, part))
            / users
            for part in ("covariates", "scatter", "links")
        )
        scale = np.sqrt(np.maximum(np.diag(scatter), 0) + means**2) + 1e-100
        # The ridge sets aside covariates that are constant here, or repeat one another.
        ridged = scatter / np.outer(scale, scale) + 1e-9 * np.eye(len(scale))
        theta = np.linalg.solve(ridged, links / scale) / scale
        a, b = (float(arm.figure - theta @ (arm.covariates - means)) for arm in arms)
        left = (arm.variance - 2 * theta @ arm.links + theta @ arm.scatter @ theta for arm in arms)
        of_a, of_b = (max(float(variance), 1e-9 * sum(plain)) for variance in left)
        with_a, with_b = (float(theta @ (arm.links - arm.scatter @ theta)) / users for arm in arms)
        common = float(theta @ scatter @ theta) / users, with_a, with_b
        return cls(*arms, a, b, (of_a, of_b), common, conversion)

    @property
    def counted(self) -> bool:
        """Whether a and b are plain shares of users."""
        plain = self.control.variance, self.treatment.variance
        return self.conversion and self.variances == plain

    @property
    def difference(self) -> float:
        return self.b - self.a

    @property
    def lift(self) -> float:
        return self.b / self.a - 1 if self.a > 0 else math.nan

    @property
    def variance_reduction(self) -> float:
        plain = sum(self._errors((self.control.variance, self.treatment.variance)))
        return 1 - sum(self._errors(self.variances)) / plain if plain > 0 else 0.0

    @property
    def p_value(self) -> float:
        """Two-sided, for one look: the pooled z-test for shares, and otherwise Welch's t-test."""
        return self._p_value(self._pooled if self.counted else self.variances)

    def intervals(self, alpha: float) -> Intervals:
        """For one look. Shares have Newcombe's interval and Koopman's."""
        usual = self._intervals(self.variances, alpha / 2)
        if not self.counted or math.isnan(self.difference):
            return usual
        from statsmodels.stats.proportion import confint_proportions_2indep as interval

        n_a, n_b = self.control.users, self.treatment.users
        counts = float(round(self.b * n_b)), float(n_b), float(round(self.a * n_a)), float(n_a)
        with np.errstate(all="ignore"):
            low, high = interval(*counts, "newcomb", "diff", alpha)
            difference = float(low), float(high)
            # Koopman's cubic has a double root where all of one variant's users convert.
            if not 0 < counts[2] < n_a or counts[0] == n_b:
                return Intervals(difference, usual.lift)
            low, high = np.real(interval(*counts, "score", "ratio", alpha, correction=False))
        return Intervals(difference, (max(float(low), 0) - 1, float(high) - 1))

    def always_valid_p_value(self, mixture: Mixture) -> float:
        return mixture.p_value(float(ndtri(self._p_value(self._cautious) / 2)))

    def always_valid_intervals(self, mixture: Mixture, alpha: float) -> Intervals:
        return self._intervals(self._cautious, float(ndtr(-mixture.boundary(alpha))))

    @property
    def _pooled(self) -> tuple[float, float]:
        """The variances if the variant made no difference."""
        n_a, n_b = self.control.users, self.treatment.users
        users = max(n_a + n_b, 1)
        if self.counted:
            share = (n_a * self.a + n_b * self.b) / users
            return (share * (1 - share) * (1e-12 < share < 1 - 1e-12),) * 2
        return ((n_a * self.variances[0] + n_b * self.variances[1]) / users,) * 2

    @property
    def _cautious(self) -> tuple[float, float]:
        """A small variant that has met no heavy user yet looks both worse and surer than it is.

        The pooled variance sees those users in the other variant, so the larger error is used.
        """
        return max(self.variances, self._pooled, key=lambda pair: sum(self._errors(pair)))

    def _errors(self, variances: tuple[float, float]) -> tuple[float, float]:
        """Squared, of a and of b."""
        if min(self.control.users, self.treatment.users) < 2:
            return UNKNOWN
        return variances[0] / self.control.users, variances[1] / self.treatment.users

    def _freedom(self, of_a: float, of_b: float) -> float:
        if self.counted:
            return math.inf
        part = of_a / (of_a + of_b)
        return 1 / (
            part**2 / (self.control.users - 1) + (1 - part) ** 2 / (self.treatment.users - 1)
        )

    def _p_value(self, variances: tuple[float, float]) -> float:
        errors = self._errors(variances)
        if not sum(errors) > 0:  # Too few users, or all alike: there is no spread to judge by.
            return 1.0
        t = self.difference / math.sqrt(sum(errors))
        return float(2 * stdtr(self._freedom(*errors), -abs(t)))

    def _intervals(self, variances: tuple[float, float], tail: float) -> Intervals:
        """Fieller's for the lift: the ratios ρ with (b − ρa)² ≤ t² Var(b − ρa)."""
        of_a, of_b = self._errors(variances)
        if not of_a + of_b > 0 or not tail > 0:
            return Intervals(UNKNOWN, UNKNOWN)
        t2 = float(stdtrit(self._freedom(of_a, of_b), tail)) ** 2
        margin = math.sqrt(t2 * (of_a + of_b))
        difference = self.difference - margin, self.difference + margin
        # In terms of the lift l = ρ − 1, that is square · l² − 2 · linear · l + constant ≤ 0.
        shared, with_a, with_b = self.common
        square = self.a**2 - t2 * (of_a + shared + 2 * with_a)
        if not (self.a > 0 and square > 0):
            return Intervals(difference, UNKNOWN)
        linear = self.a * self.difference + t2 * (of_a + with_a - with_b)
        constant = difference[0] * difference[1]
        root = math.sqrt(max(linear**2 - square * constant, 0))
        low, high = (linear - root) / square, (linear + root) / square
        return Intervals(difference, (max(low, -1) if self.conversion else low, high))
