"""What is known of each item's popularity, as the features of its forecast for the next step."""

import numpy as np

from b2p.data.state import State
from b2p.kernels.arrays import Doubles, Floats
from b2p.kernels.decay import over_groups

HALF_LIVES = {
    "1/64": 1 / 64,
    "1/16": 1 / 16,
    "1/4": 1 / 4,
    "1": 1.0,
    "4": 4.0,
    "16": 16.0,
}  # in steps
TRENDS = (*(f"trend {name}" for name in HALF_LIVES), "all time")
FEATURES = (*TRENDS, "age", "light users", "heavy users")

_BACK_OFF = 0.05  # Each trend takes this much of the next longer one, so no share is ever zero.
_STRATUM_PRIOR = 3.0  # users; a stratum with fewer on an item is taken to be like everyone
STEP_TREND = TRENDS.index("trend 1")


def trends(state: State) -> Doubles:
    """Half-lives × items: each item's share of the decayed users; last, of all users ever."""

    def shares() -> Doubles:
        counts = np.zeros((len(TRENDS), len(state.catalogue)))
        over_groups(_decayed(state), counts)
        counts[-1] = state.popularity()
        counts /= np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        return counts

    return state.derived("trends", shares)


def attention(state: State) -> Doubles:
    """Each item's share of recent users, as a mean over all but the most fleeting trends."""
    mean: Doubles = trends(state)[STEP_TREND - 1 :].mean(axis=0)
    return mean


def item_features(state: State) -> Floats:
    """`FEATURES` × items. Differences between the log trends are an item's momentum."""

    def features() -> Floats:
        shares, rows = trends(state), np.empty((len(FEATURES), len(state.catalogue)), np.float32)
        rows[len(TRENDS) - 1] = smooth = shares[-1] + 0.1 / max(state.popularity().sum(), 1)
        for at in reversed(range(len(HALF_LIVES))):
            rows[at] = smooth = shares[at] + _BACK_OFF * smooth
        age, *by_stratum = rows[len(TRENDS) :]
        age[:] = (state.latest - state.born.clip(state.start, state.latest)) / state.horizon + 0.1
        for row, stratum in zip(by_stratum, (0, -1), strict=True):
            users = _decayed(state)[:, stratum, STEP_TREND].copy()
            row[:] = (users + _STRATUM_PRIOR) / (users.sum() * shares[STEP_TREND] + _STRATUM_PRIOR)
        return np.log(rows, out=rows)

    return state.derived("item features", features)


def _decayed(state: State) -> Doubles:
    return state.decayed(tuple(steps * state.horizon for steps in HALF_LIVES.values()))
