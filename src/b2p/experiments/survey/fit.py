"""How closely a model reproduces the covariances.

    CFI = 1 − max(χ² − df, 0) / max(χ²₀ − df₀, χ² − df, 0)
    TLI = 1 − (χ²/df − 1) / (χ²₀/df₀ − 1)
    RMSEA = √(max(χ² − df, 0) / (df n)),    SRMR = √(mean residual correlation²)

Model 0 has no covariances. semopy's own indices know neither blanks nor the bound of CFI at 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan, sqrt

import numpy as np
from scipy.special import chdtrc, chndtrinc

from b2p.experiments.survey.moments import Moments
from b2p.kernels.arrays import Doubles


@dataclass(frozen=True)
class Fit:
    chi2: float
    df: int
    p_value: float
    cfi: float
    tli: float
    rmsea: float
    rmsea_low: float  # at 90%, as is the custom
    rmsea_high: float
    srmr: float

    @property
    def grade(self) -> str:
        if not self.df:
            return "untestable"
        if self.cfi >= 0.95 and self.rmsea <= 0.06 and self.srmr <= 0.08:
            return "good"
        return "fair" if self.cfi >= 0.9 and max(self.rmsea, self.srmr) <= 0.1 else "poor"


def fit_of(moments: Moments, sigma: Doubles, df: int, assigned: Sequence[int]) -> Fit:
    """Model 0 keeps the covariances of the `assigned` columns, which the design sets."""
    sample, width = moments.correlation, moments.width
    chi2 = moments.chi2(sigma)
    srmr = sqrt(np.square(sample - sigma)[np.triu_indices(width)].mean())
    if not df:
        return Fit(chi2, df, nan, nan, nan, nan, nan, nan, srmr)
    apart, kept = np.eye(width), np.ix_(assigned, assigned)
    apart[kept] = sample[kept]
    chi2_0 = moments.chi2(apart)
    df_0 = (width * (width - 1) - len(assigned) * (len(assigned) - 1)) // 2
    excess = max(chi2 - df, 0)

    def rmsea_at(below: float) -> float:
        """Where the non-central χ² has this share of its mass below the one found."""
        reached = 1 - chdtrc(df, chi2) > below
        return sqrt(chndtrinc(chi2, df, below) / (df * moments.count)) if reached else 0.0

    return Fit(
        chi2,
        df,
        float(chdtrc(df, chi2)),
        1 - excess / max(chi2_0 - df_0, excess) if excess else 1.0,
        1 - (chi2 / df - 1) / (chi2_0 / df_0 - 1),
        sqrt(excess / (df * moments.count)),
        rmsea_at(0.95),
        rmsea_at(0.05),
        srmr,
    )
