"""The chance of finding an effect, by the rule that `analyze` judges with."""

import math
from dataclasses import dataclass

from scipy.special import ndtr, ndtri

from b2p.experiments.analysis.sequences import Mixture


@dataclass(frozen=True)
class Rule:
    control: float  # its share of the users
    treatment: float  # the smallest treatment's
    treatments: int = 1
    alpha: float = 0.05
    daily: bool = True

    @property
    def boundary(self) -> float:
        """The z that a lone winner must reach, with the mixture tuned to the planned users."""
        level = self.alpha / self.treatments
        if self.daily:
            return Mixture.at(1, 1, self.alpha).boundary(level)
        return float(-ndtri(level / 2))


@dataclass(frozen=True)
class Spread:
    """A metric in the control. A treatment is taken to scale it, or to raise its rate."""

    mean: float
    variance: float  # of one user, after any adjustment
    conversion: bool

    def power(self, rule: Rule, effect: float, users: float) -> float:
        """Φ((|δ| √users − z · σ₀) / σ₁)"""
        threshold, spread = self._terms(rule, effect)
        return float(ndtr((abs(effect) * self.mean * math.sqrt(users) - threshold) / spread))

    def users(self, rule: Rule, effect: float, power: float) -> int:
        """In all variants together."""
        threshold, spread = self._terms(rule, effect)
        return math.ceil(((threshold + ndtri(power) * spread) / (effect * self.mean)) ** 2)

    def detectable(self, rule: Rule, users: float, power: float, sign: float = 1) -> float:
        """The smallest lift that these users find with this power; NaN if none below 1,000%."""
        from scipy.optimize import brentq

        def short(effect: float) -> float:
            return self.power(rule, effect, users) - power

        largest = -0.999 if sign < 0 else min(1 / self.mean - 1, 10) if self.conversion else 10
        return float(brentq(short, 0, largest)) if short(0) < 0 < short(largest) else math.nan

    def _terms(self, rule: Rule, effect: float) -> tuple[float, float]:
        """z · σ₀ and σ₁: the error that the test assumes, and the true one."""
        a, b, ratio = rule.control, rule.treatment, 1 + effect
        growth = ratio * (1 - self.mean * ratio) / (1 - self.mean) if self.conversion else ratio**2
        own = self.variance * (1 / a + max(growth, 0) / b)
        pooled = self.variance * (a + b * max(growth, 0)) / (a * b)
        pooled += (effect * self.mean) ** 2 / (a + b) * self.conversion  # between the two rates
        assumed = max(own, pooled) if rule.daily else pooled if self.conversion else own
        return rule.boundary * math.sqrt(assumed), math.sqrt(own)
