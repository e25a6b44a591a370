"""Histories that can change, at a cost that follows the rows touched and not the whole."""

import numpy as np

from b2p.data.histories import Histories
from b2p.kernels.arrays import Indices, Longs, grown, written
from b2p.kernels.overlays import copy_overlaid, overlaid_offsets

_KEPT = 2**22  # pairs. A copy of more than so many is not kept for its next use.
_STALE = 2**16  # Fewer replaced rows and entries than this are not worth a sweep.


class Ledger:
    """The first rows are never written to, so a dataset or another process may share them.

    A changed row is added to an overlay. What it leaves behind there is swept up now and then.
    """

    def __init__(self, base: Histories) -> None:
        self.rows = self._based = base.rows  # From `_based` on, the base's rows no longer count.
        self._base = base
        self._whole: Histories | None = base
        self._slots = np.zeros(0, np.int32)  # each row's in the overlay; 0 if it has none
        self._overlay, self._used, self._sweep_at = Histories.empty(1), 1, _STALE

    @property
    def at_hand(self) -> bool:
        """Whether `whole` takes no more memory, or little."""
        return self._whole is not None or len(self._base.items) + self._filled <= _KEPT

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
        if self._filled > self._sweep_at:
            self._sweep()
        (offsets, items, facts), first = self._overlay, self._used
        end = offsets[first]
        self._overlay = Histories(
            written(offsets, first, histories.offsets + end),
            written(items, end, histories.items),
            written(facts, end, histories.facts),
        )
        self._used += len(rows)
        self._slots[rows] = np.arange(first, self._used)

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        last = self.rows - 1
        self.put(np.array([row], np.int32), self.take(np.array([last], np.int32)))
        self.rows, self._based, self._slots[last] = last, min(self._based, last), 0

    def reach(self, rows: int) -> None:
        """Have at least so many rows, ready to be changed. New ones are empty."""
        rows = max(self.rows, rows)
        self._slots = grown(self._slots, rows, spare=0.25)
        self.rows, self._whole = rows, None

    @property
    def _filled(self) -> int:
        """The overlay's rows and entries."""
        return self._used + int(self._overlay.offsets[self._used])

    def _offsets(self, rows: Indices) -> Longs:
        both = self._base.offsets, self._overlay.offsets
        return overlaid_offsets(rows, self._slots, self._based, *both)

    def _sweep(self) -> None:
        changed, slots = np.flatnonzero(self._slots), np.zeros_like(self._slots)
        slots[changed] = np.arange(len(changed)) + 1
        overlay = self._overlay.take(np.append(np.int32(0), self._slots[changed]))
        self._overlay, self._used, self._slots = overlay, overlay.rows, slots
        self._sweep_at = 2 * self._filled + max(_STALE, self.rows // 4)
