"""One pass over lists that gathers all that the accuracy and exposure metrics need."""

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs
from b2p.kernels.compiling import kernel


@kernel
def count_hits(
    lists: Indices,
    offsets: Longs,
    relevant: Indices,
    gains: Floats,
    discounts: Doubles,
    cells: Indices,
    counts: Indices,
    sums: Doubles,
    shown: Indices,
) -> None:
    """Judge list u, which ends at its first -1, by `relevant[offsets[u]:offsets[u + 1]]`.

    `counts[u]` becomes its length, its hits and the rank of the first; `sums[u]` the sum of the
    precision at each hit, and the DCG. `shown[cells[u]]` gains one for each listed item. It must be
    wider than the highest item.
    """
    entry_of = np.full(shown.shape[1], -1, np.int64)
    for user in range(len(lists)):
        start, cell = offsets[user], np.uint32(cells[user])
        # Entries only grow, so the marks of earlier users need no wiping.
        for entry in range(start, offsets[user + 1]):
            entry_of[relevant[entry]] = entry
        length = hits = first = 0
        precision = dcg = 0.0
        for at in range(lists.shape[1]):
            if lists[user, at] < 0:
                break
            item, length = np.uint32(lists[user, at]), at + 1
            shown[cell, item] += 1
            if entry_of[item] >= start:
                hits += 1
                first = first or length
                precision += hits / length
                dcg += gains[entry_of[item]] * discounts[at]
        counts[user, 0], counts[user, 1], counts[user, 2] = length, hits, first
        sums[user, 0], sums[user, 1] = precision, dcg
