"""RQ1: whose events best predict what new users will choose? (section 5.2)"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.stats import ks_2samp

from b2p.data.state import State
from b2p.metrics.estimates import holm
from b2p.models.stratum_popularity import Proxy, proxy_counts

# In the order of the paper's Table 1.
PROXIES: dict[Proxy, str] = {
    "all": "All users",
    "all-new": "Each step's new users",
    "last-step": "The last step's users",
    "last-step-new": "The last step's new users",
}
FAVOURED: Proxy = "last-step-new"


class Contrast(NamedTuple):
    """The two-sample Kolmogorov–Smirnov test between two proxies."""

    proxy: Proxy
    against: Proxy
    statistic: float
    p_value: float  # after Holm's correction
    items: int
    other_items: int


def contrasts(state: State) -> list[Contrast]:
    """D = max |F − G|, where F and G are the distributions of two proxies' popularity shares.

    A proxy's sample is the shares of the items that it touches; one that touches none is left out.
    """
    counts = {proxy: proxy_counts(state, proxy) for proxy in reversed(PROXIES)}
    shares = {proxy: n[n > 0] / n.sum() for proxy, n in counts.items() if n.any()}
    pairs = list(combinations(shares, 2))
    tests = [ks_2samp(shares[a], shares[b]) for a, b in pairs]
    corrected = holm(np.array([test.pvalue for test in tests])).tolist()
    return [
        Contrast(a, b, float(test.statistic), p, len(shares[a]), len(shares[b]))
        for (a, b), test, p in zip(pairs, tests, corrected, strict=True)
    ]
