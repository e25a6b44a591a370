"""BPR's training: draw triples of a user, an item and a worse one, and climb on each in turn.

An epoch deals the items into groups, and draws both items of a triple from one group. Threads that
hold other users and other groups then share no vector, so the result needs no locks and no luck.
"""

import numpy as np

from b2p.kernels.arrays import Floats, Indices, Longs, Sparse
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.lanes import (
    LANES,
    fuse,
    fuse_scaled,
    load,
    prefetch,
    repeated,
    scaled,
    store,
    summed,
)
from b2p.kernels.vectors import fetch

_STREAMS = 8


@inlined
def _stirred(state: np.uint64) -> np.uint64:
    """Knuth's linear congruential step. Only the upper half is used."""
    return np.uint64(state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407))


@kernel
def draw_triples(
    x: Sparse, start: int, stop: int, groups: Indices, pools: Sparse, seed: int, triples: Indices
) -> tuple[Longs, Longs]:
    """A triple for each entry of these rows of x. Returns where each group's start and end.

    The other item comes from the group's row of `pools`. The triple is kept if the user lacks that
    item, or has it with a lower value. NaN is neither lower nor higher than any.
    """
    offsets, items, values = x
    starts = np.zeros(len(pools.offsets), np.int64)
    for entry in range(offsets[start], offsets[stop]):
        starts[groups[np.uint32(items[entry])] + 1] += 1
    starts = offsets[start] + np.cumsum(starts)[:-1]
    ends, levels = starts.copy(), np.full(len(groups), -np.inf, np.float32)
    state = np.uint64(seed)
    for user in range(start, stop):
        first, last = np.uint64(offsets[user]), np.uint64(offsets[user + 1])
        for p in range(first, last):
            levels[np.uint32(items[p])] = values[p]
        for p in range(first, last):
            group = np.uint32(groups[np.uint32(items[p])])
            pool = np.uint64(pools.offsets[group])
            size = np.uint64(pools.offsets[group + 1]) - pool
            if size:
                state = _stirred(state)
                worse = pools.columns[pool + ((state >> np.uint64(32)) * size >> np.uint64(32))]
                at = np.uint64(ends[group])
                triples[at, 0], triples[at, 1], triples[at, 2] = user, items[p], worse
                level = levels[np.uint32(worse)]
                ends[group] += (level == -np.inf) | (level < values[p])
        for p in range(first, last):
            levels[np.uint32(items[p])] = -np.inf
    return starts, ends


@kernel
def climb(
    triples: Indices, users: Floats, items: Floats, biases: Floats, rate: float, l2: float
) -> None:
    """A step up ln σ(s_ui − s_uj) for each triple. An item's bias heads its row of `biases`."""
    blocks, row = users.shape[1] // LANES, 4 * users.shape[1]
    step, keep, one = np.float32(rate), np.float32(1 - rate * l2), np.float32(1)
    # A step waits for the last one on the same user, so several runs of users advance in turn.
    run = -(-len(triples) // _STREAMS)
    for turn in range(run):
        for at in range(turn, len(triples), run):
            if at + 1 < len(triples):
                fetch(users.ctypes.data + row * triples[at + 1, 0], blocks)
                for side in range(1, 3):
                    fetch(items.ctypes.data + row * triples[at + 1, side], blocks)
                    prefetch(biases.ctypes.data + biases.strides[0] * triples[at + 1, side])
            better, worse = np.uint32(triples[at, 1]), np.uint32(triples[at, 2])
            u = users.ctypes.data + row * triples[at, 0]
            i = items.ctypes.data + row * triples[at, 1]
            j = items.ctypes.data + row * triples[at, 2]
            total = repeated(0.0)
            for b in range(blocks):
                total = fuse(total, load(u, b), fuse_scaled(load(i, b), -one, load(j, b)))
            lead = summed(total) + (biases[better, 0] - biases[worse, 0])
            pull = step / (one + np.exp(lead))
            for b in range(blocks):
                p, q_i, q_j = load(u, b), load(i, b), load(j, b)
                store(u, b, fuse_scaled(scaled(keep, p), pull, fuse_scaled(q_i, -one, q_j)))
                store(i, b, fuse_scaled(scaled(keep, q_i), pull, p))
                store(j, b, fuse_scaled(scaled(keep, q_j), -pull, p))
            biases[better, 0] = keep * biases[better, 0] + pull
            biases[worse, 0] = keep * biases[worse, 0] - pull
