"""Hashes that depend on no library's version and on no processor."""

import numpy as np
from numpy.typing import NDArray

from b2p.kernels.arrays import Codes, Longs
from b2p.kernels.compiling import kernel


def scrambled(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for _ in range(2):
        values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


@kernel
def text_hashes(data: Codes, lengths: Longs) -> Longs:
    """FNV-1a of each run of bytes."""
    hashes, at = np.empty(len(lengths), np.uint64), 0
    for row, length in enumerate(lengths):
        value = np.uint64(0xCBF29CE484222325)
        for byte in data[at : at + length]:
            value = (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        hashes[row], at = value, at + length
    return hashes.view(np.int64)
