"""The groups of history lengths by which figures are reported."""

import numpy as np

from b2p.kernels.arrays import Longs

SHORTEST = (0, 1, 2, 3, 6, 11, 21)
NAMES = ("0", "1", "2", "3–5", "6–10", "11–20", "21+")
BROAD = (0, 3, 11)  # the shortest histories of light, middling and heavy users


def group_of(lengths: Longs) -> Longs:
    """Each history length's position in `NAMES`."""
    return np.searchsorted(SHORTEST, lengths, side="right") - 1
