"""What the factor models' fits share: settings, limits, and how SGD uses threads."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.room import check_room
from b2p.errors import InputError
from b2p.kernels.arrays import Floats, aligned_zeros
from b2p.kernels.crew import shared_out
from b2p.models.settings import Range, setting
from b2p.ranking.tables import padded

_WILD = 1e6  # No sound factor comes near it, and its square is still far from overflow.
_MOST_SHARES = 16


def factors_setting(default: int, most: int = 256) -> int:
    return setting(
        default,
        "The length of each vector. Time and memory go up in steps of 32.",
        at_least=1,
        at_most=4096,
        tune=Range(4, most, log=True),
    )


def seed_setting() -> int:
    return setting(
        0, "The same seed gives the same model, on any number of threads.", at_most=2**63
    )


def check_vectors(data: Dataset, name: str, factors: int, per_user: bool = True) -> None:
    """Refuse a fit that has no room for its vectors, and as much again for the rest."""
    users, items = len(data.users), len(data.catalogue)
    # A scorer holds the items' vectors by row and by block, and again at unit length.
    size = 4 * padded(factors) * (per_user * users + 4 * items)
    job = f"{name} on {users:,} users and {items:,} items"
    check_room(job, 2 * size, "lower factors, or fit on fewer events")


def check_sound(vectors: Floats, name: str, advice: str) -> None:
    if not max(vectors.max(initial=0), -vectors.min(initial=0)) < _WILD:  # NaN fails too.
        raise InputError(f"training {name} diverged; {advice}")


def random_vectors(random: np.random.Generator, rows: int, factors: int, reach: float) -> Floats:
    """Uniform within ±reach, and padded with zeros."""
    vectors = aligned_zeros(rows, padded(factors))
    random.random(dtype=np.float32, out=vectors)
    vectors -= 0.5
    vectors *= (2 * reach * (np.arange(vectors.shape[1]) < factors)).astype(np.float32)
    return vectors


def share_count(entries: int, per_block: int, most: int = _MOST_SHARES) -> int:
    """Into how many shares `in_rounds` can cut both users and items, for blocks of this size."""
    shares = max(min(math.isqrt(entries // per_block), most, _MOST_SHARES), 1)
    return 1 << (shares.bit_length() - 1)  # A power of two divides among most numbers of threads.


def in_rounds(work: Callable[[int, int], None], shares: int) -> None:
    """`work(share of users, share of items)` for every pair, never two at once with one in common.

    Threads then never write to the same vector, so SGD gives one result on any number of them.
    """

    def block(turn: int, users: int) -> None:
        work(users, (users + turn) % shares)

    for turn in range(shares):
        shared_out(partial(block, turn), shares)
