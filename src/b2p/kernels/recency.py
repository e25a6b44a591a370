"""How a history's times weigh its items, and where they put its user among the knots."""

import numpy as np

from b2p.kernels.arrays import Doubles, Floats, Indices, Longs, Records
from b2p.kernels.compiling import inlined, kernel


@inlined
def _between(knots: Doubles, value: float) -> tuple[int, float]:
    """The knot at or below `value`, and how far it is toward the next."""
    at = 0
    while at + 2 < len(knots) and knots[at + 1] <= value:
        at += 1
    return at, min(max((value - knots[at]) / (knots[at + 1] - knots[at]), 0.0), 1.0)


@kernel
def place_users(
    offsets: Longs, facts: Records, clock: int, step: int, lengths: Doubles, aways: Doubles
) -> tuple[Indices, Floats]:
    """Four nodes for each user, and their shares: bilinear in log length and log steps away.

    Node 0 is for new users, and node 1 + l · len(aways) + a for the knots l and a.
    """
    nodes, shares = (
        np.zeros((len(offsets) - 1, 4), np.int32),
        np.zeros((len(offsets) - 1, 4), np.float32),
    )
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        if start == stop:
            shares[row, 0] = 1
            continue
        latest = facts[start]["last"]
        for entry in range(start, stop):
            latest = max(latest, facts[entry]["last"])
        length, longer = _between(lengths, np.log(stop - start))
        away, further = _between(aways, np.log(max(clock - latest, 1) / step))
        for corner in range(4):
            nodes[row, corner] = 1 + (length + corner // 2) * len(aways) + away + corner % 2
            along = longer if corner // 2 else 1 - longer
            shares[row, corner] = along * (further if corner % 2 else 1 - further)
    return nodes, shares


@kernel
def history_weights(
    offsets: Longs, facts: Records, half_life: float, flat: Floats, recent: Floats
) -> Floats:
    """flat / √n + recent · w / √Σw, where w halves with each `half_life` before the latest item."""
    weights = np.empty(len(facts), np.float32)
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        if start == stop:
            continue
        even, latest, total = flat[row] / np.sqrt(stop - start), facts[start]["last"], 0.0
        for entry in range(start, stop):
            latest = max(latest, facts[entry]["last"])
        for entry in range(start, stop):
            age = np.float32((latest - facts[entry]["last"]) / half_life)
            weights[entry] = np.exp2(-min(age, np.float32(60))) if recent[row] else 0
            total += weights[entry]
        share = recent[row] / np.sqrt(total) if total else 0.0
        for entry in range(start, stop):
            weights[entry] = even + share * weights[entry]
    return weights
