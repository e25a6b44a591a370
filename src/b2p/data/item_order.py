"""The order of items: for ties, and for their positions in a dataset."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from b2p.data.catalogue import Catalogue, inverse
from b2p.kernels.arrays import Indices, Longs

_LEADING = 2**15
_BANDS = 2  # each time the rank doubles
_CLASSES = 3  # of an item's, by which a band is sorted


def popular_first(catalogue: Catalogue, recent: NDArray[Any], ever: Longs) -> Indices:
    """By `recent`, then `ever`, then id. Two sorts of packed keys are quicker than lexsort."""
    order = inverse(catalogue.id_places)
    for counts in (ever, recent):
        # Floats that are not negative sort as their bits do.
        keys = counts.astype(np.float32).view(np.int32) if counts.dtype.kind == "f" else counts
        packed = np.arange(len(order)) - (keys[order].astype(np.int64) << 32)
        packed.sort()
        order = order[packed & 0xFFFFFFFF]
    return order


def numbering(catalogue: Catalogue, recent: Longs, ever: Longs) -> Indices:
    """`popular_first`; but far down, items of about equal rank go by their classes.

    A block of items then has few classes, so that ranking can skip it under Metadata Infusion too.
    """
    order = popular_first(catalogue, recent, ever)
    used = int(np.count_nonzero(ever))
    if len(order) <= _LEADING or not len(catalogue.genres):
        return order
    v, ranks, tail = catalogue.classes, np.arange(_LEADING, len(order)), order[_LEADING:]
    keys = 2 * (_BANDS * np.log2(ranks / _LEADING)).astype(np.int64) + (ranks >= used)
    for nth in range(_CLASSES):
        at = v.offsets[tail] + nth
        own = np.where(at < v.offsets[tail + 1], v.columns.take(at, mode="clip") + 1, 0)
        keys = keys << 18 | own.clip(max=2**18 - 1)
    tail[:] = tail[keys.argsort(kind="stable")]
    return order
