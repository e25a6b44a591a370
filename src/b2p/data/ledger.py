"""Histories that can change, at a cost that follows the rows touched and not the whole."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from b2p.data.histories import Histories, gather_rows
from b2p.kernels.arrays import Indices


class Ledger:
    """A changed row is written anew at the end; what it leaves behind is swept up now and then."""

    def __init__(self, histories: Histories) -> None:
        self._reset(histories)

    def _reset(self, histories: Histories) -> None:
        self._whole: Histories | None = histories
        self._starts, self._stops = histories.offsets[:-1], histories.offsets[1:]
        self._items, self._facts = histories.items, histories.facts
        self._end = len(histories.items)
        self._shared = True  # with `histories`, which must not change
        self.rows = histories.rows

    @property
    def whole(self) -> Histories:
        if (whole := self._whole) is None:
            whole = self._whole = self.take(np.arange(self.rows, dtype=np.int32))
        return whole

    def take(self, rows: Indices) -> Histories:
        """The given rows; -1 is an empty one."""
        return gather_rows(self._starts, self._stops, self._items, self._facts, rows)

    def put(self, rows: Indices, histories: Histories) -> None:
        """Replace these rows, which are in ascending order. Those past the last are added."""
        size = len(histories.items)
        if self._end + size > len(self._items):
            self._reset(self.whole)
            room = (self._end + size) * 3 // 2
            self._items, self._facts = _grown(self._items, room), _grown(self._facts, room)
        self.reach(int(rows[-1]) + 1)
        self._items[self._end : self._end + size] = histories.items
        self._facts[self._end : self._end + size] = histories.facts
        offsets = histories.offsets + self._end
        self._starts[rows], self._stops[rows] = offsets[:-1], offsets[1:]
        self._end += size

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        self.reach(self.rows)
        self.rows -= 1
        for edges in (self._starts, self._stops):
            edges[row] = edges[self.rows]
            edges[self.rows] = 0

    def reach(self, rows: int) -> None:
        """Have at least so many rows, ready to be changed. New ones are empty."""
        rows = max(self.rows, rows)
        if self._shared or rows > len(self._starts):
            room = rows * 3 // 2
            self._starts, self._stops = _grown(self._starts, room), _grown(self._stops, room)
        self.rows, self._whole, self._shared = rows, None, False


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.zeros(size, array.dtype)
    larger[: len(array)] = array
    return larger
