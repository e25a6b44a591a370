"""Keep the k best of a stream of candidates.

A candidate is one integer key: its score in the upper half and its place in the tie order below,
so that one comparison orders by both. `keys[0]` is always the worst that is kept.
"""

import numpy as np

from b2p.kernels.arrays import Longs
from b2p.kernels.compiling import inlined
from b2p.kernels.lanes import LANES, push_in

_LOW = 0x7FFFFFFF
VACANT = (-0x800000 ^ _LOW) << 32  # A score of minus infinity, behind every item.


@inlined
def room_for(k: int) -> Longs:
    """Keys to `offer` to. Up to 32 stay sorted in vector registers, and more form a heap."""
    memory = np.full(max(k, LANES) + 8, 2**63 - 1, np.int64)
    start = -np.int64(memory.ctypes.data) % 64 // 8
    return memory[start : start + k]


@inlined
def key_of(score: np.float32, place: int) -> int:
    bits = int(np.int64(np.float32(score).view(np.int32)))
    return ((bits ^ ((bits >> 31) & _LOW)) << 32) | (_LOW - place)


@inlined
def score_of(key: int) -> np.float32:
    bits = key >> 32
    return np.int32(bits ^ ((bits >> 31) & _LOW)).view(np.float32)


@inlined
def place_of(key: int) -> int:
    return _LOW - (key & _LOW)


@inlined
def _sink(keys: Longs, size: int, key: int) -> None:
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and keys[child + 1] < keys[child]
        if keys[child] >= key:
            break
        keys[at] = keys[child]
        at = child
    keys[at] = key


@inlined
def offer(keys: Longs, key: int) -> None:
    k = len(keys)
    if k <= LANES:
        push_in(keys.ctypes.data, key)
    elif key > keys[0]:
        _sink(keys, k, key)


@inlined
def best_first(keys: Longs) -> None:
    k = len(keys)
    if k <= LANES:
        for at in range(k // 2):
            keys[at], keys[k - 1 - at] = keys[k - 1 - at], keys[at]
    else:
        for size in range(k - 1, 0, -1):
            key, keys[size] = keys[size], keys[0]
            _sink(keys, size, key)
