"""The sample-ratio check: did each variant get the users that chance would give it?"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from b2p.kernels.arrays import Codes, Doubles, Longs

# Strict, since it is checked at every look and a real fault soon gives a far smaller p.
BROKEN = 0.001
DOUBTFUL = 0.01


class Balance(NamedTuple):
    users: Longs
    expected: Doubles | None  # shares; None where a bandit chose
    p_value: float

    @classmethod
    def of(cls, users: Longs, shares: Doubles) -> "Balance":
        """Pearson's χ²."""
        shares = shares / shares.sum()
        expected = shares * users.sum()
        chi2 = ((users - expected) ** 2 / expected).sum()
        return cls(users, shares, float(chdtrc(len(users) - 1, chi2)))

    @classmethod
    def of_choices(cls, users: Longs, variants: Codes, probabilities: Doubles) -> "Balance":
        """Over each variant's users, Σ 1/p should be everyone, with variance Σ (1 − p)/p²."""
        weights = 1 / probabilities
        totals = np.bincount(variants, weights, len(users))
        variances = np.bincount(variants, weights * (weights - 1), len(users))
        # A rare variant's own users understate its variance when it happens to have few.
        variances *= np.maximum(len(variants) / np.maximum(totals, 1), 1)
        z = (totals - len(variants)) / np.sqrt(np.maximum(variances, 1))
        worst = np.abs(z[users > 0]).max()
        return cls(users, None, min(float(2 * len(users) * ndtr(-worst)), 1.0))

    @property
    def broken(self) -> bool:
        return self.p_value < BROKEN
