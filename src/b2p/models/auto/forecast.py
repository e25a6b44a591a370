"""What is known of each item's popularity, as the features of its forecast for the next step."""

import numpy as np

from b2p.data.state import State
from b2p.kernels.arrays import Doubles, Floats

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
        counts = np.vstack([_decayed(state).sum(axis=1).T, state.popularity()])
        result: Doubles = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        return result

    return state.derived("trends", shares)


def attention(state: State) -> Doubles:
    """Each item's share of recent users, as a mean over all but the most fleeting trends."""
    mean: Doubles = trends(state)[STEP_TREND - 1 :].mean(axis=0)
    return mean


def item_features(state: State) -> Floats:
    """`FEATURES` × items. Differences between the log trends are an item's momentum."""

    def features() -> Floats:
        shares = trends(state)
        smooth = shares.copy()
        smooth[-1] += 0.1 / max(state.popularity().sum(), 1)
        for at in reversed(range(len(smooth) - 1)):
            smooth[at] += _BACK_OFF * smooth[at + 1]
        age = (state.latest - state.born.clip(state.start, state.latest)) / state.horizon
        by_stratum = _decayed(state)[:, :, STEP_TREND].T[[0, -1]]
        expected = by_stratum.sum(axis=1, keepdims=True) * shares[STEP_TREND]
        rows = [
            smooth,
            age + 0.1,
            (by_stratum + _STRATUM_PRIOR) / (expected + _STRATUM_PRIOR),
        ]
        return np.log(np.vstack(rows, dtype=np.float32))

    return state.derived("item features", features)


def _decayed(state: State) -> Doubles:
    return state.decayed(tuple(steps * state.horizon for steps in HALF_LIVES.values()))
