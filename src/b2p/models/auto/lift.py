"""Which items the users of each item are turning to now, against what everyone is turning to.

    lift[j, i] = log((C[j, i] + α) / (E[j, i] + α / L[j, i]))

C counts the users of j who lately took up i, E is what C would be if j said nothing of i, and L is
the same ratio between the two items' genres, toward which thin counts are shrunk. Counting only
recent events on the i side keeps items from looking related just for having been popular together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from b2p.data.histories import Histories
from b2p.data.item_order import popular_first
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Indices, Longs, Sparse, aligned_zeros
from b2p.kernels.pairs import UNDATED
from b2p.kernels.products import add_product
from b2p.kernels.uptake import Fading, add_heat, split_uptake
from b2p.ranking.tables import DenseTable, SparseTable, padded

HALF_LIFE = 2.0  # steps, or longer if it takes longer to gather _ENOUGH interactions
_ENOUGH = 10_000
_MOST = 600_000  # of the latest interactions, which bounds the time that a table takes
_ALPHA, _GENRE_ALPHA = 2.0, 10.0
_DAMPING = 0.25
_CELLS = 2**23
_TARGETS, _TARGET_SHARE = 2560, 0.9
_RISING = 192  # Of the hottest items, those outside the leading ones get sparse columns.
_GENRES = 1024


@stored("lift")
@dataclass(frozen=True, eq=False)
class LiftTables:
    rows: Indices  # each item's row, or -1; the last entry stands for every newer item
    tables: tuple[DenseTable | SparseTable, ...]

    def __post_init__(self) -> None:
        if self.rows.shape != (max(len(self.rows), 1),):
            raise ValueError("the lift needs a row number for each item")


@dataclass(frozen=True, eq=False)
class Lift(LiftTables):
    """Made from the pairs that began before `until`, so that later events leave it as it is."""

    until: int
    involved: Indices  # the items of its rows and columns
    genres: pl.DataFrame  # theirs

    @classmethod
    def of(cls, state: State, until: int, leading: int, genres: bool) -> "Lift":
        """`leading` is how many items, from the first, may have dense columns."""
        parts, size = state.parts, len(state.catalogue)
        times = parts.total(
            lambda part: _latest(part.interest.first, until),
            lambda *both: _latest(np.hstack(both), until),
        )
        fading = _fading(times, until, state.horizon)
        heat, ever = parts.total(lambda part: _heat(part.interest, fading, size))
        order = popular_first(state.catalogue, heat, ever)
        hottest = order[: np.count_nonzero(ever)]
        width = min(padded(_covering(heat[hottest])), _TARGETS, leading)
        rising = hottest[:_RISING][hottest[:_RISING] >= width]
        targets = np.concatenate([np.arange(width, dtype=np.int32), rising])
        sources = hottest[: _CELLS // max(len(targets), 1)]
        rows = _positions(sources, size)

        cells = _positions(targets, size), len(targets), rows, len(sources)
        counts, total, squares = parts.total(lambda part: _counts(part.interest, fading, *cells))
        # In units of one typical event, so that α means the same whatever the weights.
        counts = np.ascontiguousarray(counts.T)
        counts *= total / max(squares, 1e-30)
        own = rows[targets] >= 0
        same = rows[targets][own], np.flatnonzero(own)
        counts[same] = 0
        expected = _independent(counts, same)
        prior = np.ones(1, np.float32)
        if genres and len(state.catalogue.genres):
            prior = _genre_lift(state, counts, expected, sources, targets)
        lift = counts  # In place from here on: fresh memory would take most of the time.
        lift += _ALPHA
        expected += np.divide(_ALPHA, prior, out=prior)
        lift /= expected
        np.log(lift, out=lift)
        lift[same] = 0

        tables: tuple[DenseTable | SparseTable, ...] = (DenseTable.of(lift[:, :width]),)
        if len(rising):
            offsets, columns = (
                np.arange(len(sources) + 1) * len(rising),
                np.tile(rising, len(sources)),
            )
            tables += (SparseTable(Sparse(offsets, columns, lift[:, width:].flatten())),)
        involved = np.union1d(sources, targets)
        return cls(rows, tables, until, involved, _genres_of(state, involved))

    def holds(self, state: State, until: int) -> bool:
        """Whether it is of this tick, and its items have the genres that they had."""
        return until == self.until and self.genres.equals(_genres_of(state, self.involved))

    def change(self, state: State, removed: Histories, added: Histories) -> bool:
        """It stands unless a late event has altered what came before `until`."""
        old, new = (x.first[x.first < self.until] for x in (removed, added))
        return np.array_equal(np.sort(old), np.sort(new))


def _genres_of(state: State, items: Indices) -> pl.DataFrame:
    def pairs() -> pl.DataFrame:
        rows, classes = catalogue.classes.scipy(len(catalogue.genres))[items].tocoo().coords
        return pl.DataFrame({"row": rows, "genre": catalogue.genres.gather(classes)})

    catalogue = state.catalogue
    return catalogue.of_content.latest("genres of", items.tobytes(), pairs)


def _latest(times: Longs, until: int) -> Longs:
    """Of the dated ones, as many as can count."""
    dated = times[(times > UNDATED) & (times < until)]
    if len(dated) > _MOST:
        dated.partition(len(dated) - _MOST)
    return np.sort(dated[-_MOST:])


def _fading(times: Longs, until: int, step: int) -> Fading:
    if not len(times):
        return until, UNDATED, float(UNDATED), 1.0
    latest = int(times[-1])
    half_life = float(max(HALF_LIFE * step, latest - int(times[-_ENOUGH:][0])))
    return until, latest, max(float(times[0]), latest - 10 * half_life), half_life


def _heat(x: Histories, fading: Fading, size: int) -> tuple[NDArray[Any], Longs]:
    heat, ever = np.zeros(size), np.zeros(size, np.int64)
    add_heat(x.items, x.facts, fading, heat, ever)
    return heat, ever


def _covering(heat: NDArray[Any]) -> int:
    """Twice the number of items that have nearly all of the attention."""
    return 2 * int(np.searchsorted(np.cumsum(heat), _TARGET_SHARE * heat.sum()) + 1)


def _positions(items: Indices, size: int) -> Indices:
    positions = np.full(size + 1, -1, np.int32)
    positions[items] = np.arange(len(items))
    return positions


def _counts(
    x: Histories, fading: Fading, columns: Indices, width: int, rows: Indices, height: int
) -> tuple[Floats, float, float]:
    """Cᵀ, and the sums of its events' weights and of their squares."""
    room = len(x.items)  # Little of it is touched.
    blank = [
        Sparse(np.zeros(x.rows + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32))
        for _ in range(2)
    ]
    # A heavy user is in many pairs, and says less with each.
    users = split_uptake(*x, fading, _DAMPING, columns, rows, blank[0], blank[1])
    taken, had = (
        Sparse(offsets[: users + 1], cells[: offsets[users]], values[: offsets[users]])
        for offsets, cells, values in blank
    )
    counts, weights = aligned_zeros(width, height), taken.values.astype(np.float64)
    add_product(taken.transposed(width), had, counts)
    return counts, float(weights.sum()), float(weights @ weights)


def _independent(counts: Floats, same: tuple[Indices, Longs]) -> Floats:
    """E. An item's users cannot take up that item, so their row spreads over the others."""
    by_row, shares = counts.sum(axis=1, dtype=np.float64), counts.sum(axis=0, dtype=np.float64)
    shares /= max(shares.sum(), 1e-30)
    by_row[same[0]] /= np.maximum(1 - shares[same[1]], 1e-6)
    expected = np.outer(by_row.astype(np.float32), shares.astype(np.float32))
    expected[same] = 0
    return expected


def _genre_lift(
    state: State, counts: Floats, expected: Floats, sources: Indices, targets: Indices
) -> Floats:
    """L: the geometric mean over the two items' genres, of the commonest genres."""
    v = state.catalogue.classes.scipy(len(state.catalogue.genres))
    common = np.sort(np.argsort(-v[sources].sum(axis=0), kind="stable")[:_GENRES])
    left, right = (_means(v[items][:, common]) for items in (sources, targets))
    seen, chance = (left.T @ matrix @ right + _GENRE_ALPHA for matrix in (counts, expected))
    lift: Floats = left @ np.ascontiguousarray(np.log(seen / chance) @ right.T)
    return np.exp(lift, out=lift)


def _means(v: "csr_array[np.float32]") -> "csr_array[np.float32]":
    lengths = np.diff(v.indptr)
    v.data /= lengths.repeat(lengths)
    return v
