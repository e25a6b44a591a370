"""The two sparse factors of Metadata Infusion, in time linear in the history."""

import numpy as np

from b2p.kernels.arrays import Floats, Indices, Longs, Sparse
from b2p.kernels.compiling import kernel


@kernel
def class_pairs(
    offsets: Longs, items: Indices, classes: Sparse, size: int, with_own: bool
) -> tuple[Longs, Indices, Floats, Floats]:
    """With c = XV: the rows of c∘(c−1)/2, and if asked, −(c−1)Vᵀ at each entry of X."""
    room = 0
    for item in items:
        room += classes.offsets[item + 1] - classes.offsets[item]
    pair_offsets = np.zeros(len(offsets), np.int64)
    pair_classes, pairs = np.empty(room // 2 + 1, np.int32), np.empty(room // 2, np.float32)
    own = np.zeros(len(items), np.float32)
    c, touched = np.zeros(size, np.int64), np.empty(size + 1, np.int32)
    at = 0
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        if stop - start > 1:
            met = 0
            for p in range(start, stop):
                for m in range(classes.offsets[items[p]], classes.offsets[items[p] + 1]):
                    # Without branches, which would be wrong about half of the time.
                    genre = touched[met] = pair_classes[at] = classes.columns[m]
                    c[genre] += 1
                    met += c[genre] == 1
                    at += c[genre] == 2
            for p in range(start, stop if with_own else start):
                for m in range(classes.offsets[items[p]], classes.offsets[items[p] + 1]):
                    own[p] -= c[classes.columns[m]] - 1
            for p in range(pair_offsets[row], at):
                pairs[p] = c[pair_classes[p]] * (c[pair_classes[p]] - 1) // 2
            for p in range(met):
                c[touched[p]] = 0
        pair_offsets[row + 1] = at
    return pair_offsets, pair_classes[:at], pairs[:at], own
