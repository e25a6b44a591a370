"""Dense item × item algebra in float32, in place: these matrices are most of a fit's memory."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import ThreadpoolController

from b2p.kernels.arrays import Floats, Sparse, aligned_zeros
from b2p.kernels.gram import add_product_rows, mirror_rows
from b2p.kernels.threads import over_ranges, thread_count

_ROWS = 64


def add_product(
    left: Sparse, right: Sparse, out: Floats, first: int = 0, lower: bool = False
) -> None:
    """`add_product_rows` on all threads."""

    def add(start: int, stop: int) -> None:
        add_product_rows(left, right, first + start, lower, out[start:stop])

    over_ranges(add, len(out), _ROWS, "Counting co-occurrences")


def lower_gram(x: Sparse, transposed: Sparse, size: int) -> Floats:
    """The lower triangle of XᵀX for the first `size` items."""
    gram = aligned_zeros(size, size)
    add_product(transposed, x, gram, lower=True)
    return gram


def invert(lower: Floats) -> bool:
    """Turn a lower triangle into the whole inverse. False if it is not positive definite."""
    # LAPACK reads by column, so it sees the transpose, and an upper triangle.
    with blas_threads():
        _, failed = lapack.spotrf(lower.T, lower=False, clean=False, overwrite_a=True)
        if failed or lapack.spotri(lower.T, lower=False, overwrite_c=True)[1]:
            return False
    over_ranges(lambda start, stop: mirror_rows(lower, start, stop), len(lower), 4 * _ROWS)
    return bool(np.isfinite(lower.diagonal()).all())


def subtract_product(out: Floats, left: Floats, right: Floats) -> None:
    """out −= leftᵀ right"""
    with blas_threads():
        blas.sgemm(-1.0, right.T, left.T, 1.0, out.T, trans_b=True, overwrite_c=True)


def blas_threads(callers: int = 1) -> AbstractContextManager[object]:
    """The limit is the whole process's, so set it once around threads that call at once."""
    threads = max(thread_count() // callers, 1)
    limited: AbstractContextManager[object] = _controller().limit(limits=threads)
    return limited


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
