"""Items that the longest features cannot tell apart.

A feature that n items share, such as a genre or a crawler, puts n² terms into a product of items.
But it adds the same to every item of a cohort, so it is added once for each cohort.
"""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Indices, Longs, Sparse, offsets_of

LONG = 1024  # items of a feature: fewer are as quickly added one by one
_MEAN_SIZE = 8  # of cohorts: smaller ones would save too little


class Cohorts(NamedTuple):
    """Items with the same values in the features that are set apart."""

    of_item: Indices
    weights: Sparse  # features × cohorts, with an empty row for a feature that is not set apart
    offsets: Longs  # of each cohort in `members`
    members: Indices  # each cohort's items, by b and then by position
    next_b: Longs  # for each place in `members`, the next with another b or another cohort


def cohorts_of(features: Sparse, b: Doubles) -> Cohorts:
    """Sets apart the longest rows of `features`, for as long as cohorts stay large."""
    of_item, apart = _refined(features, len(b))
    members = np.lexsort((b, of_item)).astype(np.int32)
    offsets = offsets_of(np.bincount(of_item))
    changes = 1 + np.flatnonzero((np.diff(of_item[members]) != 0) | (np.diff(b[members]) != 0))
    ends = np.append(changes, len(b))
    lengths, rows = np.zeros(len(features.offsets) - 1, np.int64), []
    for feature in sorted(apart):
        own = slice(*features.offsets[feature : feature + 2])
        cohorts, firsts = np.unique(of_item[features.columns[own]], return_index=True)
        lengths[feature] = len(cohorts)
        rows.append((cohorts, features.values[own][firsts]))
    columns, values = map(
        np.concatenate, zip((of_item[:0], features.values[:0]), *rows, strict=True)
    )
    weights = Sparse(offsets_of(lengths), columns, values)
    return Cohorts(of_item, weights, offsets, members, ends.repeat(np.diff(ends, prepend=0)))


def _refined(features: Sparse, items: int) -> tuple[Indices, list[int]]:
    of_item, apart, lengths = np.zeros(items, np.int64), [], features.lengths
    long = np.flatnonzero(lengths >= LONG)
    for feature in long[np.argsort(-lengths[long], kind="stable")].tolist():
        own = slice(*features.offsets[feature : feature + 2])
        keys = of_item << 32
        keys[features.columns[own]] |= features.values[own].view(np.uint32)
        distinct, finer = np.unique(keys, return_inverse=True)
        if len(distinct) * _MEAN_SIZE > items:
            break
        of_item = finer
        apart.append(feature)
    return of_item.astype(np.int32), apart
