"""What a user's own past says of whether they will come back to one of their items."""

import numpy as np

from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.kernels.arrays import Floats

FEATURES = ("had it", "how often", "how lately", "how regularly")


def habit_features(state: State, x: Histories) -> Floats:
    """`FEATURES` × the entries of `x`."""
    first, last = (np.maximum(times, state.start) for times in (x.first, x.last))
    ago = np.maximum(state.latest - last, 0) / state.horizon
    kept_up = np.log1p((last - first) / state.horizon)
    rows = [np.ones(len(ago)), np.log(x.counts), -np.log(ago + 1 / 16), kept_up]
    return np.vstack(rows, dtype=np.float32)
