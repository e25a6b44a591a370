"""FunkSVD's training: gradient steps on one feature at a time."""

import numpy as np

from b2p.kernels.arrays import Floats, Records
from b2p.kernels.compiling import kernel

RATING = np.dtype([("user", np.uint32), ("item", np.uint32), ("residual", np.float32)])


@kernel
def descend(ratings: Records, p: Floats, q: Floats, rate: float, l2: float, epochs: int) -> None:
    """p += η(εq − λp) and q += η(εp − λq) for each rating in turn, so many times over."""
    step, keep = np.float32(rate), np.float32(1 - rate * l2)
    for _ in range(epochs):
        for at in range(len(ratings)):
            user, item = ratings[at]["user"], ratings[at]["item"]
            own, other = p[user], q[item]
            pull = step * (ratings[at]["residual"] - own * other)
            p[user], q[item] = keep * own + pull * other, keep * other + pull * own


@kernel
def explain(ratings: Records, p: Floats, q: Floats) -> None:
    """Take a finished feature out of the residuals."""
    for at in range(len(ratings)):
        ratings[at]["residual"] -= p[ratings[at]["user"]] * q[ratings[at]["item"]]
