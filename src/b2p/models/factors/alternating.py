"""One half of an epoch of alternating least squares."""

from functools import partial

from b2p.kernels.arrays import Floats, Sparse
from b2p.kernels.ridge import solve_rows
from b2p.kernels.tall import over_rows

# Each solve starts from the last epoch's answer, so a few steps of conjugate gradients keep up with
# exact solves.
_STEPS = 3


def improve(
    vectors: Floats, rows: Sparse, fixed: Floats, implicit: bool, ridge: tuple[float, float]
) -> None:
    """Move each of `vectors` toward its row's ridge regression on `fixed`."""
    solve = partial(solve_rows, rows, fixed, implicit, ridge, _STEPS)
    over_rows(lambda start, stop: solve(start, stop, vectors), rows.offsets)
