"""Histories that can change, at a cost that follows the rows touched and not the whole."""

import numpy as np

from b2p.data.histories import Histories
from b2p.kernels.arrays import Indices, Longs, grown
from b2p.kernels.overlays import copy_overlaid, overlaid_offsets

_KEPT = 2**22  # pairs. A copy of more than so many is not kept for its next use.
_ROOM = 2**12  # rows, at the least, between two sweeps


class Ledger:
    """The first rows are never written to, so a dataset or another process may share them.

    A changed row is added to an overlay. What it leaves behind there is swept up now and then.
    """

    def __init__(self, base: Histories) -> None:
        self.rows = self._based = base.rows  # From `_based` on, the base's rows no longer count.
        self._base = base
        self._whole: Histories | None = base
        self._slots = np.zeros(0, np.int32)  # each row's in the overlay; 0 if it has none
        self._overlay, self._used, self._end = Histories.empty(1), 1, 0  # its rows and entries

    @property
    def at_hand(self) -> bool:
        """Whether `whole` takes no more memory, or little."""
        return self._whole is not None or len(self._base.items) + self._end <= _KEPT

    @property
    def whole(self) -> Histories:
        if (whole := self._whole) is None:
            whole = self.between(0, self.rows)
            self._whole = whole if self.at_hand else None
        return whole

    @property
    def offsets(self) -> Longs:
        """Those of `whole`, without the copy."""
        if (whole := self._whole) is not None:
            return whole.offsets
        return self._offsets(np.arange(self.rows, dtype=np.int32))

    def between(self, start: int, stop: int) -> Histories:
        if (whole := self._whole) is not None:
            return whole.between(start, stop)
        return self.take(np.arange(start, stop, dtype=np.int32))

    def take(self, rows: Indices) -> Histories:
        """The given rows; -1 is an empty one."""
        if (whole := self._whole) is not None:
            return whole.take(rows)
        taken = Histories.blank(self._offsets(rows))
        copy_overlaid(rows, self._slots, *self._base, *self._overlay, *taken)
        return taken

    def put(self, rows: Indices, histories: Histories) -> None:
        """Replace these rows, which are in ascending order. Those past the last are added."""
        self.reach(int(rows[-1]) + 1)
        count, size = len(rows), len(histories.items)
        offsets, items, facts = self._overlay
        if self._used + count >= len(offsets) or self._end + size > len(items):
            offsets, items, facts = self._sweep(count, size)
        first, end = self._used, self._end
        offsets[first : first + count + 1] = histories.offsets + end
        items[end : end + size], facts[end : end + size] = histories.items, histories.facts
        self._used, self._end = first + count, end + size
        self._slots[rows] = np.arange(first, first + count, dtype=np.int32)

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        last = self.rows - 1
        self.put(np.array([row], np.int32), self.take(np.array([last], np.int32)))
        self.rows, self._based, self._slots[last] = last, min(self._based, last), 0

    def reach(self, rows: int) -> None:
        """Have at least so many rows, ready to be changed. New ones are empty."""
        if (rows := max(self.rows, rows)) > len(self._slots):
            self._slots = grown(self._slots, rows, spare=0.25)
        self.rows, self._whole = rows, None

    def _offsets(self, rows: Indices) -> Longs:
        both = self._base.offsets, self._overlay.offsets
        return overlaid_offsets(rows, self._slots, self._based, *both)

    def _sweep(self, count: int, size: int) -> Histories:
        """Leave the overlay only the rows that count, and room for these and many more."""
        changed, slots = np.flatnonzero(self._slots), np.zeros(len(self._slots), np.int32)
        slots[changed] = np.arange(len(changed)) + 1
        offsets, items, facts = self._overlay.take(np.append(np.int32(0), self._slots[changed]))
        used, end, least = len(changed) + 1, len(items), max(_ROOM, self.rows // 8)
        rows, entries = used * 3 // 2 + count + least, end * 3 // 2 + size + 4 * least
        overlay = Histories(grown(offsets, rows), grown(items, entries), grown(facts, entries))
        self._overlay, self._used, self._end, self._slots = overlay, used, end, slots
        return overlay
