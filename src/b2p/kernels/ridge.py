"""A ridge regression for each row of a sparse matrix, by conjugate gradients:

    (ρI + Σ_j w_j z_j z_jᵀ) x = Σ_j t_j z_j,  over the row's entries j

The matrix is never formed, so a step costs one pass over the row. A row of n entries is solved
exactly in n steps from zero, which is why short histories are quick.
"""

import numpy as np

from b2p.kernels.arrays import Floats, Sparse
from b2p.kernels.compiling import inlined, kernel
from b2p.kernels.lanes import LANES, fuse, fuse_scaled, load, repeated, scaled, store, summed
from b2p.kernels.vectors import blend, dot, fetch

_AHEAD = 12
_SOLVED = 1e-10  # of the first squared residual


@inlined
def _pull(value: np.float32, fit: np.float32, aim: np.float32, implicit: bool) -> np.float32:
    """aim · t − w · fit"""
    return aim + value * (aim - fit) if implicit else aim * value - fit


@kernel
def solve_rows(
    rows: Sparse,
    table: Floats,
    implicit: bool,
    ridge: tuple[float, float],
    steps: int,
    start: int,
    stop: int,
    out: Floats,
) -> None:
    """Improve these rows of `out` by at most so many steps. ρ = ridge[0] + n · ridge[1].

    An entry's value is t, and w = 1; or, if `implicit`, it is w, and t = 1 + w.
    """
    offsets, columns, values = rows
    blocks, size, base = table.shape[1] // LANES, 4 * table.shape[1], np.int64(table.ctypes.data)
    memory = np.zeros(3 * table.shape[1] + LANES, np.float32)
    residual = (np.int64(memory.ctypes.data) + 63) // 64 * 64
    direction, change = residual + size, residual + 2 * size
    zero, one, final = np.float32(0), np.float32(1), len(columns) - 1
    for row in range(start, stop):
        first, last = offsets[row], offsets[row + 1] - 1
        x, n = np.int64(out.ctypes.data) + size * row, last + 1 - first
        if n <= steps:
            for b in range(blocks):
                store(x, b, repeated(0.0))
        rho, norm, enough = np.float32(ridge[0] + n * ridge[1]), zero, zero
        # The first pass finds the residual at x, and each other one its change along the direction.
        for step in range(steps + 1 if n else 0):
            v, target, aim = (direction, change, zero) if step else (x, residual, one)
            for b in range(blocks):
                store(target, b, scaled(-rho, load(v, b)))
            # Four entries share each load and store. Past the end, the last counts for nothing.
            for p in range(first, last + 1, 4):
                if step == 0 or n > 64:
                    for soon in range(p + _AHEAD, min(p + _AHEAD + 4, final)):
                        fetch(base + size * columns[np.uint64(soon)], blocks)
                p0, p1 = np.uint64(p), np.uint64(min(p + 1, last))
                p2, p3 = np.uint64(min(p + 2, last)), np.uint64(min(p + 3, last))
                z0, z1 = base + size * columns[p0], base + size * columns[p1]
                z2, z3 = base + size * columns[p2], base + size * columns[p3]
                s0 = s1 = s2 = s3 = repeated(0.0)
                for b in range(blocks):
                    part = load(v, b)
                    s0, s1 = fuse(s0, load(z0, b), part), fuse(s1, load(z1, b), part)
                    s2, s3 = fuse(s2, load(z2, b), part), fuse(s3, load(z3, b), part)
                c0 = _pull(values[p0], summed(s0), aim, implicit)
                c1 = _pull(values[p1], summed(s1), aim, implicit) * np.float32(p + 1 <= last)
                c2 = _pull(values[p2], summed(s2), aim, implicit) * np.float32(p + 2 <= last)
                c3 = _pull(values[p3], summed(s3), aim, implicit) * np.float32(p + 3 <= last)
                for b in range(blocks):
                    total = fuse_scaled(scaled(c0, load(z0, b)), c1, load(z1, b))
                    total = fuse_scaled(fuse_scaled(total, c2, load(z2, b)), c3, load(z3, b))
                    store(target, b, fuse_scaled(load(target, b), one, total))
            if step:
                length = -norm / dot(direction, change, blocks)
                blend(x, one, length, direction, blocks)
                blend(residual, one, length, change, blocks)
            before, norm = norm, dot(residual, residual, blocks)
            if step:
                blend(direction, norm / before, one, residual, blocks)
            else:
                enough = max(np.float32(_SOLVED) * norm, np.float32(1e-30))
                for b in range(blocks):
                    store(direction, b, load(residual, b))
            if not norm > enough:
                break
    memory[0] = 0  # It is used by address, and must live until here.
