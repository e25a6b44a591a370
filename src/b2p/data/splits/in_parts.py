"""The splits of a log in parts. They hold out the same events as in memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from b2p.data.ids import Ids, id_order
from b2p.data.parts import Parts
from b2p.data.room import check_room
from b2p.data.scattered.dataset import Rows, ScatteredDataset
from b2p.data.splits.at_random import AtRandom, Draw, Units
from b2p.data.splits.by_time import ByTime
from b2p.data.splits.split import Scheme, Split
from b2p.errors import InputError
from b2p.kernels.arrays import Longs, Mask

_DRAW_BYTES = 24  # for each unit that is shuffled


class Marked(NamedTuple):
    rows: Rows
    kept: Mask  # the events to train on
    test: Mask


class ScatteredSplit(NamedTuple):
    train: ScatteredDataset
    marked: Parts[Marked]
    cutoff: int | None = None


def scattered_splits(
    data: ScatteredDataset, scheme: Scheme | Iterable[Split], repeats: bool
) -> Iterator[ScatteredSplit]:
    if isinstance(scheme, ByTime):
        cutoffs, horizon = scheme.plan(data)
        return (_at(data, cutoff, horizon) for cutoff in cutoffs)
    if isinstance(scheme, AtRandom):
        return _at_random(data, scheme, repeats)
    raise InputError("a log in parts is split by time, rating, user or item, and in no other way")


def _at(data: ScatteredDataset, cutoff: int, horizon: int) -> ScatteredSplit:
    def mark(rows: Rows) -> Marked:
        times = rows.events.times
        inside = (times >= cutoff) & (times < cutoff + horizon)
        return Marked(rows, rows.events.dated & (times < cutoff), inside)

    return ScatteredSplit(data.before(cutoff, horizon), data.rows.map(mark), cutoff)


def _at_random(data: ScatteredDataset, scheme: AtRandom, repeats: bool) -> Iterator[ScatteredSplit]:
    """The lots are drawn in this process, which learns only how many units each user has."""
    items = len(data.catalogue)

    def count(rows: Rows) -> tuple[list[pl.Series], list[Longs], Mask]:
        lengths, used = Units.of(rows.events, repeats).counted(len(rows.users), items)
        return [rows.users], [lengths], used

    def marks(draw: Draw) -> Parts[Marked]:
        drawn = data.rows.shared(draw)

        def mark(rows: Rows) -> Marked:
            units, people = Units.of(rows.events, repeats), Ids(everyone()).find(rows.users)
            return Marked(rows, *scheme.marks(drawn(), rows.events, units, people))

        return data.rows.map(mark).kept()

    each_ids, each_lengths, used = data.rows.total(count)
    order = id_order(ids := pl.concat(each_ids))
    everyone, lengths = data.rows.shared(ids.gather(order)), np.concatenate(each_lengths)[order]
    check_room(f"a split {scheme}", _DRAW_BYTES * lengths.sum(), "split by time")
    for marked in map(marks, scheme.draws(data.state, lengths, used)):
        scheme.check_kept(marked.total(lambda part: int(part.kept.sum())))
        train = data.of_rows(marked.map(lambda part: part.rows.select(part.kept)))
        yield ScatteredSplit(train, marked)
