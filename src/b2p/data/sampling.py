"""Users picked by a hash of their id, which is the same on any machine and in any partition."""

from collections.abc import Callable
from functools import singledispatch
from typing import TypeVar

import numpy as np
import polars as pl

from b2p.data.dataset import Dataset
from b2p.data.ids import as_type
from b2p.kernels.arrays import Doubles, Longs
from b2p.kernels.hashing import scrambled, text_hashes

R = TypeVar("R")


def id_lots(ids: pl.Series) -> Doubles:
    """A number from 0 up to 1 for each clean id, the same for 7 as for "7"."""
    numbers = as_type(ids, pl.Int64())
    keys = numbers.fill_null(0).to_numpy(writable=True)
    if numbers.null_count() > ids.null_count():
        worded = numbers.is_null() & ids.is_not_null()
        text = ids.filter(worded)
        data = np.frombuffer(bytearray(text.str.join().item().encode()), np.uint8)
        keys[worded.to_numpy()] = text_hashes(data, text.str.len_bytes().cast(pl.Int64).to_numpy())
    return lots(keys)


def lots(keys: Longs) -> Doubles:
    mixed = scrambled(keys.view(np.uint64) + np.uint64(0x632BE59BD9B4E019))
    return (mixed >> np.uint64(11)).astype(np.float64) / 2.0**53


@singledispatch
def on_sample(data: Dataset, share: float, work: Callable[[Dataset], R]) -> R:
    """`work` on this share of the users, wherever the log is kept."""
    if share >= 1:
        return work(data)
    return work(data.remembered(("sample", share), lambda: sample_of(data, share)))


def sample_of(data: Dataset, share: float) -> Dataset:
    """Rows with no user are picked by their time."""
    picked = np.append(id_lots(data.users.values) < share, False)[data.events.users]
    anonymous = data.events.apart()[0].times
    picked[: len(anonymous)] = lots(anonymous) < share
    return data.select(picked, now=data.now)
