"""The rating formula of both kinds of kNN.

    r(a, l) = mean_a + Σ_o s(a, o) (l_o − mean_o) / Σ_o s(a, o)

For user-knn the anchor a is a user, the list l is an item's ratings, and the others o are users.
For item-knn a is an item, l is a user's ratings, and o are items. One anchor's similarities exist
at a time, so there is never a square matrix of them.
"""

from typing import NamedTuple

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs
from b2p.kernels.closest import NEIGHBOUR, Limits, keep
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.holders import Ragged


class Side(NamedTuple):
    """Some users, or the items."""

    ratings: Ragged
    means: Doubles
    norms: Doubles  # of the ratings less their mean
    stamps: Longs  # The greater wins a tie.


@inlined
def _add_products(anchors: Side, a: int, through: Ragged, means: Doubles, dots: Doubles) -> int:
    own, added = anchors.ratings, 0
    for p in range(own.starts[a], own.stops[a]):
        weight, link = own.values[p] - anchors.means[a], own.columns[p]
        for entry in range(np.uint64(through.starts[link]), np.uint64(through.stops[link])):
            other = np.uint32(through.columns[entry])
            dots[other] += weight * (through.values[entry] - means[other])
        added += through.stops[link] - through.starts[link]
    return added


@inlined
def _clear(own: Ragged, a: int, through: Ragged, added: int, dots: Doubles) -> None:
    if 16 * added > len(dots):
        dots[:] = 0
    else:
        for link in own.columns[own.starts[a] : own.stops[a]]:
            for entry in range(through.starts[link], through.stops[link]):
                dots[through.columns[entry]] = 0


@kernel
def weighted_means(
    anchors: Side,
    selves: Indices,
    through: Ragged,
    others: Side,
    lists: Ragged,
    pairs: tuple[Indices, Indices],
    limits: Limits,
) -> Floats:
    """r for each pair of an anchor and a list, grouped by anchor; NaN with too few neighbours.

    `through` is the others' ratings transposed. `selves` has each anchor's position among the
    others, or -1.
    """
    asked, of = pairs
    predictions = np.full(len(asked), np.nan, np.float32)
    dots, heap = np.zeros(len(others.means)), np.empty(limits.most, NEIGHBOUR)
    near, anchor, added = np.empty(len(dots) + 1, NEIGHBOUR), -1, 0
    for at in range(len(asked)):
        if asked[at] < 0 or of[at] < 0 or anchors.norms[asked[at]] == 0:
            continue
        if asked[at] != anchor:
            if added:
                _clear(anchors.ratings, anchor, through, added, dots)
            anchor = asked[at]
            added = _add_products(anchors, anchor, through, others.means, dots)
            if selves[anchor] >= 0:
                dots[selves[anchor]] = 0
        found, start, norm = 0, lists.starts[of[at]], anchors.norms[anchor]
        for entry in range(start, lists.stops[of[at]]):  # No branch: half would be mispredicted.
            other = np.uint32(lists.columns[entry])
            similarity = np.float32(dots[other] / (norm * others.norms[other] + limits.shrink))
            near[found]["similarity"], near[found]["index"] = similarity, entry - start
            found += int(similarity >= limits.floor)
        chosen = near[:found] if found <= len(heap) else heap
        if found > len(heap):
            size = 0
            for one in near[:found]:
                stamp = others.stamps[lists.columns[start + one["index"]]]
                size = keep(heap, size, one["similarity"], one["index"], stamp)
        if len(chosen) >= limits.fewest:
            total, weights = 0.0, 0.0
            for one in chosen:
                entry, weight = start + one["index"], one["similarity"]
                total += weight * (lists.values[entry] - others.means[lists.columns[entry]])
                weights += weight
            predictions[at] = anchors.means[anchor] + total / weights
    return predictions
