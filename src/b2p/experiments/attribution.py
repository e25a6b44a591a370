"""What each user did after being shown a variant's lists."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from b2p.data.durations import DAY
from b2p.kernels.arrays import Indices, Longs, Mask
from b2p.store.exposure_lines import SEPARATOR

EARLIER = 14 * DAY  # Events of this long before assignment serve to reduce variance.

_NEXT_EVENTS = 100  # A list answers for no more, which keeps a robot's cost linear.
_NEVER = 2**62
_PART = 2**60  # Users are summed up in 16 ranges of keys, each of which fits in the cache.


def attribute(
    exposures: Iterable[pl.DataFrame], events: pl.DataFrame, window: int, since: int = -_NEVER
) -> pl.DataFrame:
    """A row for each user who saw a list from `since` on, with every metric.

    Args:
        exposures: Slabs of `user, variant` (an Enum), `time`, and perhaps `history, probability,
            items`.
            `items` is a list of ids, or one text with `SEPARATOR` around each.
        events: `user, item, time`, and perhaps `rating`. Ids have the exposures' types.
        window: A click is an event on a list's item at most this long after the list.
        since: The end of the burn-in. Earlier lists only say when and how a user was assigned.

    Returns:
        `user, variant, time, last, crossed, earlier_events` and the metrics' columns, where `time`
        and `last` are of the lists that count and `crossed` marks users of several variants.
        `history` and `probability` are those of the user's very first list.
    """
    log = _Log(events)
    clicked = np.zeros(events.height, np.bool_)
    parts: dict[tuple[int, ...], list[pl.DataFrame]] = {}
    for slab in exposures:
        slab = slab.with_columns(key=pl.col("user").hash())
        if "items" in slab:
            clicked[log.clicks(slab.filter(pl.col("time") >= since), window)] = True
        slab = slab.drop("items", strict=False).with_columns(part=pl.col("key") // _PART)
        found = slab.partition_by("part", include_key=False, as_dict=True) or {
            (0,): slab.drop("part")
        }
        for part, rows in found.items():
            parts.setdefault(part, []).append(rows)
    totals = log.running_totals(clicked)

    def finished(part: tuple[int, ...]) -> pl.DataFrame:
        users, assigned = _users(pl.concat(parts.pop(part), rechunk=True), since)
        return users.hstack(log.outcomes(users, assigned, totals, window)).drop("key")

    with ThreadPoolExecutor(2) as threads:
        return pl.concat(threads.map(finished, sorted(parts)))


def _users(shown: pl.DataFrame, since: int) -> tuple[pl.DataFrame, Longs]:
    """Each user's row, in order of key, and the time of their very first list."""
    order, keys = _ordered(shown["key"].to_numpy())
    starts = _starts(keys)
    del keys
    times = shown["time"].to_numpy()[order]
    variants = shown["variant"].to_physical().to_numpy()[order]
    counts = times >= since
    assigned = np.minimum.reduceat(times, starts)
    earliest = times == np.repeat(assigned, np.diff(starts, append=len(times)))
    first = np.minimum.reduceat(np.where(earliest, order, len(order)), starts)
    highest = np.maximum.reduceat(variants * counts, starts)
    found = pl.DataFrame(
        {
            "variant": shown["variant"].dtype.categories.gather(highest),  # type: ignore[attr-defined]
            "time": np.minimum.reduceat(np.where(counts, times, _NEVER), starts),
            "last": np.maximum.reduceat(times, starts),
            "lists": np.add.reduceat(counts, starts, dtype=np.int32),
            "crossed": np.minimum.reduceat(np.where(counts, variants, 255), starts) < highest,
        }
    ).cast({"variant": shown["variant"].dtype})
    del times, order
    present = (found["lists"] > 0).to_numpy()
    users = shown.drop("time", "variant")[first[present]]
    return users.hstack(found.filter(present)), assigned[present]


def _ordered(keys: np.ndarray) -> tuple[Indices, np.ndarray]:
    """`argsort`, and the sorted keys. Sorting them with the row in the low bits is much quicker."""
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys & ~low | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    order = (packed & low).astype(np.int32)
    keys = keys[order]
    if (keys[1:] < keys[:-1]).any():  # Two keys differ only in those bits.
        mended = np.argsort(keys, kind="stable")
        order, keys = order[mended], keys[mended]
    return order, keys


def _starts(ordered: np.ndarray) -> Longs:
    new = np.ones(len(ordered), np.bool_)
    new[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(new)


class _Log:
    """Events by user and time. Users are known by 64-bit hashes, which sort faster than text."""

    def __init__(self, events: pl.DataFrame) -> None:
        self.frame = events.select(pl.exclude("user"), key=pl.col("user").hash()).sort(
            "key", "time"
        )
        keys, self.times = self.frame["key"].to_numpy(), self.frame["time"].to_numpy()
        starts = _starts(keys)
        self.keys, self.offsets = keys[starts], np.append(starts, len(keys))

    def spans(self, keys: np.ndarray) -> tuple[Longs, Longs, Longs]:
        """Which of these ordered keys have events, and where their events start and stop."""
        at = np.searchsorted(self.keys, keys)
        inside = np.flatnonzero(at < len(self.keys))
        which = inside[self.keys[at[inside]] == keys[inside]]
        return which, self.offsets[at[which]], self.offsets[at[which] + 1]

    def after(self, low: Longs, high: Longs, times: Longs) -> Longs:
        """The first event in each span that is later than its time: binary searches, in step."""
        low, high = low.copy(), high.copy()
        left = np.flatnonzero(low < high)
        while len(left):
            middle = (low[left] + high[left]) // 2
            later = self.times[middle] > times[left]
            high[left[later]], low[left[~later]] = middle[later], middle[~later] + 1
            left = left[low[left] < high[left]]
        return low

    def clicks(self, slab: pl.DataFrame, window: int) -> Longs:
        """The events that are on an item of one of these lists, soon enough after it."""
        # A slab covers a short time, in which most of its users did nothing.
        first, last = pl.lit(slab["time"]).min(), pl.lit(slab["time"]).max() + window
        active = self.frame.select(pl.col("key").filter(pl.col("time").is_between(first, last)))
        slab = slab.filter(pl.col("key").is_in(active["key"].implode()))
        order, keys = _ordered(slab["key"].to_numpy())
        which, low, high = self.spans(keys)
        rows = order[which]
        times = slab["time"].to_numpy()[rows]
        event = self.after(low, high, times)
        stop = np.minimum(self.after(event, high, times + window), event + _NEXT_EVENTS)
        lists, found = slab["items"].rechunk(), [event[:0]]
        while (more := event < stop).any():
            rows, event, stop = rows[more], event[more], stop[more]
            found.append(event[_holds(lists.gather(rows), self.frame["item"].gather(event))])
            event = event + 1
        return np.concatenate(found)

    def running_totals(self, clicked: Mask) -> dict[str, np.ndarray]:
        """Of each thing that is summed over a user's events."""
        hits = self.frame.select("key", "item").with_row_index().filter(clicked)
        distinct = np.zeros_like(clicked)
        distinct[hits.unique(["key", "item"], keep="first")["index"].to_numpy()] = True
        values: dict[str, np.ndarray] = {"clicked": clicked, "clicks": distinct}
        if "rating" in self.frame:
            ratings = self.frame["rating"].cast(pl.Float64).to_numpy()
            values |= {"rating_sum": np.nan_to_num(ratings), "ratings": ~np.isnan(ratings)}
        return {name: np.concatenate([[0], np.cumsum(one)]) for name, one in values.items()}

    def outcomes(
        self, users: pl.DataFrame, assigned: Longs, totals: dict[str, np.ndarray], window: int
    ) -> pl.DataFrame:
        which, low, high = self.spans(users["key"].to_numpy())
        began, assigned = users["time"].to_numpy()[which], assigned[which]
        first = self.after(low, high, began)

        def spread(values: np.ndarray) -> np.ndarray:
            everyone = np.zeros(
                users.height, np.int32 if values.dtype == np.int64 else values.dtype
            )
            everyone[which] = values
            return everyone

        soon = self.after(first, high, began + window)
        before, long_before = (self.after(low, first, assigned - ago - 1) for ago in (0, EARLIER))
        columns = {name: spread(sums[high] - sums[first]) for name, sums in totals.items()} | {
            "clicked": spread(totals["clicked"][soon] > totals["clicked"][first]),
            "converted": spread(soon > first),
            "returned": spread(self.times[high - 1] >= began + DAY)
            | (users["last"] - users["time"] >= DAY).to_numpy(),
            "events": spread(high - first),
            "earlier_events": spread(before - long_before),
        }
        return pl.DataFrame(columns)


def _holds(lists: pl.Series, items: pl.Series) -> Mask:
    if isinstance(lists.dtype, pl.List | pl.Array):
        inner = pl.Int64 if lists.dtype.inner.is_integer() else pl.String
        lists, items = lists.cast(pl.List(inner)), items.cast(inner, strict=False)
        held = pl.lit(lists).list.contains(pl.lit(items))
    else:
        marked = SEPARATOR + pl.lit(items.cast(pl.String)) + SEPARATOR
        held = pl.lit(lists).str.contains(marked, literal=True)
    return pl.select(held.fill_null(False)).to_series().to_numpy()
