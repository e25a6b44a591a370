"""Draw items at random, without replacement, from those that a user lacks."""

import numpy as np

from b2p.kernels.arrays import Doubles, Indices, Longs
from b2p.kernels.compiling import kernel

_TRIES = 8  # for each decoy, before the weights are summed again without what is taken


@kernel
def draw_decoys(
    offsets: Longs, barred: Indices, weights: Doubles, count: int, random: np.random.Generator
) -> Indices:
    """A row of `count` items for each row of `barred`, by weight; -1 once none is left."""
    rows = len(offsets) - 1
    decoys = np.full((rows, count), -1, np.int32)
    taken_by, everything = np.full(len(weights), -1, np.int64), np.cumsum(weights)
    for row in range(rows):
        for entry in range(offsets[row], offsets[row + 1]):
            taken_by[barred[entry]] = row
        found, tries, bounds = 0, 0, everything
        while found < count and bounds[-1] > 0:
            point, low, high = random.random() * bounds[-1], 0, len(bounds) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if bounds[middle] <= point else (low, middle)
            if taken_by[low] != row and weights[low] > 0:
                decoys[row, found], taken_by[low] = low, row
                found += 1
            tries += 1
            if tries == _TRIES * count:
                tries, total, bounds = 0, 0.0, np.empty(len(weights))
                for item in range(len(weights)):
                    total += weights[item] * (taken_by[item] != row)
                    bounds[item] = total
    return decoys
