"""Where some scores stand among others."""

import numpy as np

from b2p.kernels.arrays import Floats, Longs
from b2p.kernels.compiling import kernel


@kernel
def count_above(offsets: Longs, scores: Floats, rival_offsets: Longs, rivals: Floats) -> Longs:
    """For each score, how many rivals in its row are higher, and how many are at least as high.

    Each row of `scores` descends. Only they are searched, since rivals far outnumber them.
    """
    counts = np.zeros((2, len(scores)), np.int64)
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        for rival in range(rival_offsets[row], rival_offsets[row + 1]):
            for ties in range(2):
                low, high = start, stop
                while low < high:
                    middle = (low + high) // 2
                    if scores[middle] < rivals[rival] or (ties and scores[middle] == rivals[rival]):
                        high = middle
                    else:
                        low = middle + 1
                if low < stop:
                    counts[ties, low] += 1
        for at in range(start + 1, stop):
            counts[0, at] += counts[0, at - 1]
            counts[1, at] += counts[1, at - 1]
    return counts
