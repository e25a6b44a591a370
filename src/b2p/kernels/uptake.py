"""The passes over the histories from which `auto`'s lift table is made."""

import numpy as np

from b2p.kernels.arrays import Doubles, Indices, Longs, Records, Sparse
from b2p.kernels.compiling import inlined, kernel

Fading = tuple[int, int, float, float]  # until, latest, oldest, half-life


@inlined
def _recency(time: int, fading: Fading) -> np.float32:
    until, latest, oldest, half_life = fading
    return np.float32(np.exp2((time - latest) / half_life) if oldest <= time < until else 0)


@kernel
def add_heat(items: Indices, facts: Records, fading: Fading, heat: Doubles, ever: Longs) -> None:
    """Each item's pairs that began before `until`: by their recency, and in all."""
    for entry in range(len(items)):
        item, time = np.uint32(items[entry]), facts[entry]["first"]
        ever[item] += time < fading[0]
        if time >= fading[2]:
            heat[item] += _recency(time, fading)


@kernel
def split_uptake(
    offsets: Longs,
    items: Indices,
    facts: Records,
    fading: Fading,
    damping: float,
    columns: Indices,
    rows: Indices,
    taken: Sparse,
    had: Sparse,
) -> int:
    """Fill a row of each for every user who lately took up an item that has a column.

    `taken` gets those columns, weighted by recency / (other items)^damping, and `had` the rows of
    the user's items that have one. Gives the number of users.
    """
    users = took = has = 0
    for user in range(len(offsets) - 1):
        start, stop, length = offsets[user], offsets[user + 1], 0
        for entry in range(start, stop):
            time = facts[entry]["first"]
            length += time < fading[0]
            if fading[2] <= time < fading[0] and columns[items[entry]] >= 0:
                taken.columns[took], taken.values[took] = (
                    columns[items[entry]],
                    _recency(time, fading),
                )
                took += 1
        if took == taken.offsets[users]:
            continue
        for at in range(taken.offsets[users], took):
            taken.values[at] *= max(length - 1, 1) ** -damping
        for entry in range(start, stop):
            if facts[entry]["first"] < fading[0] and rows[items[entry]] >= 0:
                had.columns[has], had.values[has] = rows[items[entry]], 1
                has += 1
        users += 1
        taken.offsets[users], had.offsets[users] = took, has
    return users
