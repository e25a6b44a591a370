"""Keep the k most similar of a stream of users or items, in a heap with the worst on top.

The greater stamp wins a tie. `selection` cannot serve here: it needs everyone's place in one
order, and a single event moves a user's.
"""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Records
from b2p.kernels.compiling import inlined

NEIGHBOUR = np.dtype([("similarity", np.float32), ("index", np.int32), ("stamp", np.int64)])


class Limits(NamedTuple):
    """Who counts as a neighbour."""

    most: int
    fewest: int  # that a predicted rating needs
    floor: float  # the least similarity; above zero
    shrink: float  # added to the product of the norms


@inlined
def _worse(heap: Records, at: int, similarity: np.float32, stamp: int) -> bool:
    own = heap[at]["similarity"]
    return bool((own < similarity) | ((own == similarity) & (heap[at]["stamp"] < stamp)))


@inlined
def keep(heap: Records, size: int, similarity: np.float32, index: int, stamp: int) -> int:
    """Offer a neighbour to a heap that holds `size`, and give its new size."""
    at = size
    if size < len(heap):
        size += 1
        while at and not _worse(heap, (at - 1) // 2, similarity, stamp):
            heap[at] = heap[(at - 1) // 2]
            at = (at - 1) // 2
    elif _worse(heap, 0, similarity, stamp):
        at = 0
        while 2 * at + 1 < size:
            child = 2 * at + 1
            other = min(child + 1, size - 1)
            child += _worse(heap, other, heap[child]["similarity"], heap[child]["stamp"])
            if not _worse(heap, child, similarity, stamp):
                break
            heap[at] = heap[child]
            at = child
    if at < size:
        heap[at]["similarity"], heap[at]["index"], heap[at]["stamp"] = similarity, index, stamp
    return size
