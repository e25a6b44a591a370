"""What lists show, whether or not it is wanted."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from b2p.kernels.arrays import Doubles, Indices, Longs, Mask, Sparse, offsets_of
from b2p.kernels.threads import over_ranges

Novelty = Literal["surprisal", "rank", "inverse"]

HEAD_SHARE = 0.5
_BATCH = 2**13


def coverage(shown: NDArray[Any]) -> Doubles:
    """Distinct items listed / N, from how often each of the N items is, along the last axis."""
    return np.asarray(np.count_nonzero(shown, axis=-1) / shown.shape[-1])


def gini_diversity(shown: NDArray[Any]) -> Doubles:
    """2 Σ (N + 1 − i) p_i / (N + 1), with the items' shares p ascending and zeros included.

    This is the paper's Gini. It is 1 when all items are listed equally often: higher is more even.
    """
    size = shown.shape[-1]
    weighted = (np.sort(shown, axis=-1) * np.arange(size, 0, -1.0)).sum(axis=-1)
    return np.asarray(2 * weighted / np.maximum(shown.sum(axis=-1), 1) / (size + 1))


def item_novelty(audiences: Longs, users: int, kind: Novelty = "surprisal") -> Doubles:
    """−log2(|U_i| / users), the rank by |U_i| (the most popular is 1), or 1 / |U_i|

    An item that nobody has counts as having one user. Tied items share their mean rank.
    """
    if kind == "rank":
        _, places, ties = np.unique(-audiences, return_inverse=True, return_counts=True)
        return np.asarray(np.cumsum(ties) - (ties - 1) / 2)[places]
    counts = np.maximum(audiences, 1.0)
    return 1 / counts if kind == "inverse" else np.log2(max(users, 1) / counts)


def head_items(audiences: Longs) -> Mask:
    """The most popular items, down to the audience at which they hold half of all interactions."""
    descending = np.sort(audiences)[::-1]
    last = np.searchsorted(np.cumsum(descending), HEAD_SHARE * descending.sum())
    return np.asarray(audiences >= max(descending[last], 1))


def list_means(lists: Indices, values: NDArray[Any]) -> Doubles:
    """The mean of `values` over each list's items; NaN for an empty list."""
    padded = np.append(values, 0.0)  # What -1 picks.
    return _in_batches(lambda part: padded[part].sum(axis=1) / (part >= 0).sum(axis=1), lists)


def intra_list_similarity(lists: Indices, vectors: Sparse) -> Doubles:
    """The mean cosine over a list's pairs: (‖Σ v‖² − n) / (n (n − 1)) for its n unit vectors v.

    Items with no vector are left out, and a list with no pair gives NaN.
    """
    items = len(vectors.offsets) - 1
    unit = vectors.scipy(int(vectors.columns.max(initial=0)) + 1).astype(np.float64)
    norms = np.sqrt(unit.multiply(unit).sum(axis=1))
    unit.data /= np.repeat(np.where(norms > 0, norms, 1), vectors.lengths)
    described = np.append(norms > 0, False)

    def similarity(part: Indices) -> Doubles:
        kept = described[np.minimum(part, items)]
        n = kept.sum(axis=1)
        sums: Any = Sparse.ones(offsets_of(n), part[kept]).scipy(items) @ unit
        return np.where(n > 1, (sums.multiply(sums).sum(axis=1) - n) / (n * (n - 1)), np.nan)

    return _in_batches(similarity, lists)


def _in_batches(measure: Callable[[Indices], Doubles], lists: Indices) -> Doubles:
    def work(start: int, stop: int) -> Doubles:
        with np.errstate(invalid="ignore", divide="ignore"):
            return measure(lists[start:stop])

    return np.concatenate(over_ranges(work, len(lists), _BATCH))
