"""An experiment's users as arrays, whatever they were read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from b2p.kernels.arrays import Codes, Doubles, Indices, Longs

Kind = Literal["conversion", "mean", "ratio"]


class Outcome(NamedTuple):
    """A variant's figure is Σ values / Σ units. Users with NaN in either are left out."""

    values: np.ndarray
    units: np.ndarray | None = None  # None where each user is one

    @property
    def kind(self) -> Kind:
        if self.units is not None:
            return "ratio"
        x = self.values
        return "conversion" if ((x == 0) | (x == 1) | (x != x)).all() else "mean"

    def capped(self, quantile: float) -> "Outcome":
        """Cut off at a quantile of everyone's values above 0. A ratio's parts shrink together."""
        sizes = self.values if self.units is None else self.units
        positive = sizes[sizes > 0]
        if not len(positive):
            return self
        highest = np.quantile(positive, quantile)
        if self.units is None:
            return Outcome(np.minimum(self.values, highest))
        shrink = highest / np.maximum(self.units, highest)
        return Outcome(self.values * shrink, self.units * shrink)


@dataclass(frozen=True)
class Sample:
    names: Sequence[str]  # of the variants
    variants: Codes  # each user's, as a position in `names`
    outcomes: Mapping[str, Outcome]
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)  # from before assignment
    histories: Indices | None = None  # lengths at assignment; −1 where unknown
    times: Longs | None = None  # of each user's first exposure
    probabilities: Doubles | None = None  # of each user's variant, where a bandit chose
    days: float | None = None  # that the data covers, after the burn-in
    notes: Sequence[str] = ()
