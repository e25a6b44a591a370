"""Some of the users, picked in ways that do not depend on where or how the log is divided."""

from collections.abc import Callable
from functools import singledispatch
from typing import TypeVar

import numpy as np
import polars as pl

from b2p.data.dataset import Dataset
from b2p.data.events import EventArrays
from b2p.data.ids import as_type
from b2p.kernels.arrays import Doubles, Longs, Mask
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

    def sample() -> Dataset:
        return data.select(sampled_rows(data.users.values, data.events, share), now=data.now)

    return work(data.remembered(("sample", share), sample))


def sampled_rows(users: pl.Series, events: EventArrays, share: float) -> Mask:
    """Rows with no user are picked by their time."""
    picked: Mask = np.append(id_lots(users) < share, False)[events.users]
    anonymous = events.apart()[0].times
    picked[: len(anonymous)] = lots(anonymous) < share
    return picked


@singledispatch
def of_lengths(data: Dataset, kept: Mask) -> Dataset:
    """Only the users whose number of items is marked. The last mark holds for longer histories."""
    return data.of_users(kept.take(data.interest.lengths, mode="clip"))
