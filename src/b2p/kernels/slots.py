"""Weave two rankings into one list."""

import numpy as np

from b2p.kernels.arrays import Codes, Floats, Indices, Mask
from b2p.kernels.compiling import kernel


@kernel
def fill_slots(
    items: Indices,
    scores: Floats,
    sources: Codes,
    others: Indices,
    slots: Mask,
    source: int,
    size: int,
) -> tuple[Indices, Floats, Codes]:
    """The marked ranks take the next of `others` while there is one, and the rest move down.

    An item of `others` takes the score of the item that it displaces, so scores still descend.
    """
    new_items, new_scores, new_sources = np.full_like(items, -1), scores.copy(), sources.copy()
    listed = np.full(size, -1, np.int32)
    k = items.shape[1]
    for q in range(len(items)):
        own = other = 0
        for rank in range(k):
            while own < k and items[q, own] >= 0 and listed[items[q, own]] == q:
                own += 1
            while other < k and others[q, other] >= 0 and listed[others[q, other]] == q:
                other += 1
            if items[q, own] < 0:
                break
            new_items[q, rank], new_sources[q, rank] = items[q, own], sources[q, own]
            new_scores[q, rank] = scores[q, own]
            if slots[q, rank] and others[q, other] >= 0:
                new_items[q, rank], new_sources[q, rank] = others[q, other], source
            listed[new_items[q, rank]] = q
    return new_items, new_scores, new_sources
