"""Tests that hold however often one looks: the normal mixture (Robbins 1970; Johari 2017).

With a statistic z, and r = ρ · users / planned users, the likelihood ratio of the mixture is

    Λ = exp(z² r / 2(1 + r)) / √(1 + r)

Where there is no effect, the chance that Λ ever reaches 1/α is at most α.
"""

import math
from functools import cache
from typing import NamedTuple

from scipy.special import lambertw


class Mixture(NamedTuple):
    r: float

    @classmethod
    def at(cls, users: float, planned: float, alpha: float) -> "Mixture":
        return cls(_tightest(alpha) * max(users, 1) / planned)

    def p_value(self, z: float) -> float:
        """1/Λ"""
        return min(math.sqrt(1 + self.r) * math.exp(-z * z * self.r / (2 + 2 * self.r)), 1.0)

    def boundary(self, alpha: float) -> float:
        """The |z| at which Λ = 1/α."""
        return math.sqrt((1 + 1 / self.r) * math.log((1 + self.r) / alpha**2))


@cache
def _tightest(alpha: float) -> float:
    """ρ, the r with the lowest boundary. It solves r = ln((1 + r)/α²)."""
    return float(-lambertw(-(alpha**2) / math.e, -1).real - 1)
