"""Each condition against the control, on construct scores and behaviour.

Welch's t-test rests on the assignment alone and on no factor model, so the verdict is its to give.
Holm's correction covers every comparison of the study.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np

from b2p.kernels.arrays import Doubles, Mask
from b2p.metrics.estimates import CONFIDENCE, holm


@dataclass(frozen=True)
class Comparison:
    variant: str
    control: str
    metric: str
    difference: float
    low: float
    high: float
    cohens_d: float
    p_value: float
    adjusted_p_value: float = nan

    @property
    def outcome(self) -> str:
        if not self.adjusted_p_value < 1 - CONFIDENCE:
            return "no clear difference"
        return "higher" if self.difference > 0 else "lower"


def compare(outcomes: Mapping[str, Doubles], groups: Mapping[str, Mask]) -> list[Comparison]:
    from statsmodels.stats.weightstats import CompareMeans

    control, *variants = groups or [""]
    found = []
    for variant in variants:
        for metric, values in outcomes.items():
            x, y = (values[groups[name] & np.isfinite(values)] for name in (variant, control))
            if min(len(x), len(y)) < 2 or not (np.ptp(x) or np.ptp(y)):
                continue
            test, difference = CompareMeans.from_data(x, y), float(x.mean() - y.mean())
            low, high = map(float, test.tconfint_diff(1 - CONFIDENCE, usevar="unequal"))
            p = float(test.ttest_ind(usevar="unequal")[1])
            d = difference / sqrt((len(x) * x.var() + len(y) * y.var()) / (len(x) + len(y) - 2))
            found.append(Comparison(variant, control, metric, difference, low, high, d, p))
    adjusted = holm(np.array([one.p_value for one in found])).tolist()
    return [replace(one, adjusted_p_value=p) for one, p in zip(found, adjusted, strict=True)]
