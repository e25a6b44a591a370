"""Factor vectors: rows of float32 whose width is a multiple of LANES, taken by address."""

import numpy as np

from b2p.kernels.arrays import CACHE_LINE, Address, Floats, Sparse
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.lanes import (
    LANES,
    floats_at,
    fuse,
    fuse_scaled,
    load,
    prefetch,
    repeated,
    scaled,
    store,
    summed,
)

TILE = 4
_AHEAD = 8


@inlined
def dot(left: Address, right: Address, blocks: int) -> np.float32:
    total = repeated(0.0)
    for b in range(blocks):
        total = fuse(total, load(left, b), load(right, b))
    return np.float32(summed(total))


@inlined
def blend(
    target: Address, keep: np.float32, weight: np.float32, other: Address, blocks: int
) -> None:
    """target ← keep · target + weight · other"""
    for b in range(blocks):
        store(target, b, fuse_scaled(scaled(keep, load(target, b)), weight, load(other, b)))


@inlined
def fetch(address: int, blocks: int) -> None:
    """Start to load a vector that will soon be needed."""
    for b in range(blocks):
        for line in range(4 * LANES // CACHE_LINE):
            prefetch(address + 4 * LANES * b + CACHE_LINE * line)


@inlined
def panel_products(vector: int, more: int, factors: int, panel: int, out: Address) -> None:
    """TILE consecutive vectors times a panel of factors × LANES, as consecutive blocks at `out`.

    Only so many `more` vectors follow the first. Past them, the last is simply done again.
    """
    w, x = floats_at(vector), floats_at(vector + 4 * factors * min(1, more))
    y = floats_at(vector + 4 * factors * min(2, more))
    z = floats_at(vector + 4 * factors * min(3, more))
    a = b = c = d = repeated(0.0)
    for k in range(factors):
        items = load(panel, k)
        a, b = fuse_scaled(a, w[k], items), fuse_scaled(b, x[k], items)
        c, d = fuse_scaled(c, y[k], items), fuse_scaled(d, z[k], items)
    store(out, 0, a)
    store(out, 1, b)
    store(out, 2, c)
    store(out, 3, d)


@kernel
def weighted_sums(rows: Sparse, table: Floats, start: int, stop: int, out: Floats) -> None:
    """These rows of `rows @ table`."""
    offsets, columns, values = rows
    blocks, size, base = table.shape[1] // LANES, 4 * table.shape[1], np.int64(table.ctypes.data)
    for row in range(start, stop):
        for b in range(blocks):
            total = repeated(0.0)
            for p in range(offsets[row], offsets[row + 1]):
                if b == 0 and p + _AHEAD < len(columns):
                    fetch(base + size * columns[p + _AHEAD], blocks)
                total = fuse_scaled(total, values[p], load(base + size * columns[p], b))
            store(np.int64(out.ctypes.data) + size * row, b, total)
