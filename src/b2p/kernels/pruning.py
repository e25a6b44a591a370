"""The pieces from which sparse item-to-item weights are made."""

import numpy as np

from b2p.kernels.arrays import CACHE_LINE, Floats, Indices, Longs, Mask, Sparse
from b2p.kernels.compiling import kernel
from b2p.kernels.lanes import prefetch
from b2p.kernels.selection import VACANT, key_of, offer, place_of, room_for, score_of

_LEAST = np.finfo(np.float32).smallest_subnormal
_AHEAD = 8
_SLIGHT, _NEGLIGIBLE = 0.07, 0.05  # a user's weight; such users' share of an item's weight
READ = 1024  # of a user's items


@kernel
def strongest(matrix: Sparse, k: int) -> Sparse:
    """Each row's k entries of the largest size, zeros aside. The earlier entry wins a tie."""
    rows, keys = len(matrix.offsets) - 1, room_for(k)
    room = min(rows * k, len(matrix.columns))
    offsets = np.zeros(rows + 1, np.int64)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    at = 0
    for row in range(rows):
        start = matrix.offsets[row]
        keys[:] = VACANT
        for entry in range(matrix.offsets[row + 1] - start):
            size = abs(matrix.values[start + entry])
            if size > 0 and size >= score_of(keys[0]):
                offer(keys, key_of(size, entry))
        for key in keys:
            if key != VACANT:
                entry = start + place_of(key)
                columns[at], values[at] = matrix.columns[entry], matrix.values[entry]
                at += 1
        offsets[row + 1] = at
    return Sparse(offsets, columns[:at].copy(), values[:at].copy())


@kernel
def companions(xt: Sparse, x: Sparse, weights: Floats, k: int, start: int, stop: int) -> Sparse:
    """The k largest off-diagonal entries in these rows of Xᵀ diag(weights) X, for a binary X.

    Unlike `nearest` it never looks up anything about a column, which is what takes the time when
    rows are thin and the catalogue is larger than the cache. Users of slight weight have the
    longest rows, and are skipped where together they make little difference. Only a user's first
    `READ` items are added, or a crawler would make the work quadratic in the catalogue. That lowers
    an entry by at most the weights of its users who have more.
    """
    items, keys = len(xt.offsets) - 1, room_for(k)
    sums, touched = np.zeros(items, np.float32), np.empty(items + 1, np.uint32)
    offsets, at = np.zeros(stop - start + 1, np.int64), 0
    columns = np.empty((stop - start) * k, np.int32)
    values = np.empty((stop - start) * k, np.float32)
    for item in range(start, stop):
        count, total, slight = np.uint64(0), 0.0, 0.0
        for user in xt.columns[xt.offsets[item] : xt.offsets[item + 1]]:
            total += weights[user]
            slight += weights[user] * (weights[user] < _SLIGHT)
        least = _SLIGHT if slight < _NEGLIGIBLE * total and total > 2 else 0.0
        for p in range(xt.offsets[item], xt.offsets[item + 1]):
            if p + 2 * _AHEAD < len(xt.columns):  # `look_ahead`, but X has no values to wait for.
                later = xt.columns[p + 2 * _AHEAD]
                prefetch(x.offsets.ctypes.data + 8 * later)
                prefetch(weights.ctypes.data + 4 * later)
                soon = x.columns.ctypes.data + 4 * x.offsets[xt.columns[p + _AHEAD]]
                prefetch(soon)
                prefetch(soon + CACHE_LINE)
            user = xt.columns[p]
            weight = weights[user]
            if weight < least:
                continue
            first = x.offsets[user]
            for entry in range(np.uint64(first), np.uint64(min(x.offsets[user + 1], first + READ))):
                touched[count] = column = np.uint32(x.columns[entry])
                count += np.uint64(sums[column] == 0)
                sums[column] += weight
        sums[item], keys[:], floor = 0, VACANT, _LEAST
        for other in touched[:count]:
            if sums[other] >= floor:
                offer(keys, key_of(sums[other], int(other)))
                floor = max(score_of(keys[0]), _LEAST)
            sums[other] = 0
        for key in keys:
            if key != VACANT:
                columns[at], values[at] = place_of(key), score_of(key)
                at += 1
        offsets[item - start + 1] = at
    return Sparse(offsets, columns[:at].copy(), values[:at].copy())


@kernel
def less_explained(rows: Sparse, head: Floats, size: int, start: int, stop: int) -> None:
    """r −= r · head in these rows, on the entries that they have among the first `size` columns."""
    longest = 0
    for row in range(start, stop):
        longest = max(longest, rows.offsets[row + 1] - rows.offsets[row])
    entries, columns = np.empty(longest, np.int64), np.empty(longest, np.uint32)
    explained = np.empty(longest, np.float32)
    for row in range(start, stop):
        count = 0
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            if rows.columns[entry] < size:
                entries[count], columns[count], explained[count] = entry, rows.columns[entry], 0
                count += 1
        for source in range(count):
            weight, weights = rows.values[entries[source]], head[columns[source]]
            for target in range(count):
                explained[target] += weight * weights[columns[target]]
        for target in range(count):
            rows.values[entries[target]] -= explained[target]


@kernel
def mirror(
    rows: Sparse, spread: Floats, precision: Floats, head: int, sources: Indices, weights: Floats
) -> Sparse:
    """Divide each row r by its item t's spread, which makes it B[t, ·]. B[j, t] is r[j] P[j, j].

    Gives B[j, t] for j in the head, by rows t. Each t's largest B[j, t] goes to `weights`, if it is
    larger than what is there, and that j to `sources`.
    """
    room = 0
    for column in rows.columns:
        room += column < head
    offsets, at = np.zeros_like(rows.offsets), 0
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    for row in range(len(offsets) - 1):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            column = np.uint32(rows.columns[entry])
            mirrored = rows.values[entry] * precision[column]
            rows.values[entry] /= spread[row]
            if mirrored > weights[row]:
                sources[row], weights[row] = column, mirrored
            if column < head:
                columns[at], values[at] = column, mirrored
                at += 1
        offsets[row + 1] = at
    return Sparse(offsets, columns, values)


@kernel
def mark_favoured(rows: Sparse, favoured: Mask) -> None:
    """The columns that have a positive entry."""
    for entry in range(len(rows.columns)):
        favoured[np.uint32(rows.columns[entry])] |= rows.values[entry] > 0


@kernel
def append_rows(rows: Sparse, cursors: Longs, out: Sparse) -> None:
    """Copy row r to `out` at `cursors[r]`, which moves on."""
    for row in range(len(rows.offsets) - 1):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            out.columns[cursors[row]] = rows.columns[entry]
            out.values[cursors[row]] = rows.values[entry]
            cursors[row] += 1


@kernel
def keep_as_ratios(b: Sparse, users: Floats, active: float, l2: float, alpha: float) -> int:
    """Keep the positive entries, in place, as B[j, i] (n_j + λ) / (n_j n_i / active + α).

    Gives how many they are.
    """
    start = at = 0
    for row in range(len(b.offsets) - 1):
        spread, share = np.float32(users[row] + l2), np.float32(users[row] / active)
        for entry in range(start, b.offsets[row + 1]):
            column, value = np.uint32(b.columns[entry]), b.values[entry]
            b.columns[at] = column
            b.values[at] = value * spread / (share * users[column] + np.float32(alpha))
            at += value > 0
        start, b.offsets[row + 1] = b.offsets[row + 1], at
    return at
