"""A seeded simulator of a streaming service.

Items sit on a line of taste, on which neighbours appeal to the same people. Genres are stretches
of that line, loosely kept, so co-viewing holds more than genres do. A user has a few interests,
each a point on the line, and picks either near one of them or from what is promoted. Both picks
follow the appeal of the day: steady for the back catalogue, a rise and a fade for a release.

The logs are for demos, tests and timings. They say nothing about which model suits real people.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.random import Generator

from b2p.data.durations import DAY, MINUTE
from b2p.data.room import check_room
from b2p.data.titles import invent_genres, invent_titles
from b2p.errors import InputError, check_whole
from b2p.kernels.arrays import Doubles, Longs, Mask

_END = int(datetime(2025, 4, 1, tzinfo=UTC).timestamp()) * 1_000_000
_VISITS_BY_HOUR = np.array(
    [20, 10, 6, 4, 4, 7, 16, 28, 30, 27, 27, 30, 38, 40, 37, 41, 50, 62, 78, 95, 110, 112, 84, 44]
)
_CHUNK = 1 << 19  # Events drawn at a time: bounds the working memory and keeps the cost linear.
_APPEAL_CELLS = 1 << 24  # Periods × items. Beyond it, appeal changes less often than daily.
_INTERESTS = 12
_ROW_BYTES, _ITEM_BYTES = 60, 700  # at the peak: for each event and user, and for each item
MOST_DAYS = 36_500


@dataclass(frozen=True)
class Shape:
    """The size and temper of a simulated log. Every event is a distinct (user, item) pair."""

    users: int
    items: int
    events: int
    days: int
    genres: int
    without_genres: float = 0.013  # share of items
    releases: float = 0.3  # share of items published during the log
    launch_boost: float = 12.0  # a release's peak appeal over its lasting appeal
    fade_days: float = 4.0  # how long a typical release takes to fade
    appeal_spread: float = 1.5  # σ of items' log appeal
    min_history: int = 1
    activity_spread: float = 1.15  # σ of users' log activity
    stay_days: float = 20.0  # how long a typical user keeps coming back
    revisit: float = 0.79  # the chance of a new visit at each event, before binges discount it

    def __post_init__(self) -> None:
        for name in ("users", "items", "events", "days", "genres", "min_history"):
            check_whole(getattr(self, name), name, 1)
        if self.days > MOST_DAYS:
            raise InputError(f"days must be at most {MOST_DAYS:,}, not {self.days:,}")
        if self.max_history < self.min_history:
            raise InputError(f"{self.items:,} items are too few for {self.min_history} per user")
        fewest, most = self.users * self.min_history, self.users * self.max_history
        if not fewest <= self.events <= most:
            raise InputError(
                f"{self.users:,} users and {self.items:,} items allow {fewest:,} to {most:,} "
                f"events, not {self.events:,}"
            )

    @property
    def max_history(self) -> int:
        """Short of the back catalogue, so that everyone always has unseen items to pick from."""
        return max(1, int(0.75 * self.items * (1 - self.releases)))


PRESETS: dict[str, Shape] = {
    "small": Shape(users=20_000, items=600, events=100_000, days=31, genres=16),
    "iplayer": Shape(users=896_311, items=2_766, events=3_450_175, days=31, genres=127),
    "ml-20m": Shape(
        users=136_677,
        items=20_720,
        events=9_991_282,
        days=7_305,
        genres=20,
        without_genres=0.0,
        releases=0.7,
        launch_boost=4.0,
        fade_days=400.0,
        appeal_spread=3.4,
        min_history=5,
        activity_spread=1.15,
        stay_days=300.0,
        revisit=0.25,
    ),
}


def simulate(
    preset: str = "small",
    *,
    seed: int = 0,
    users: int | None = None,
    items: int | None = None,
    events: int | None = None,
    days: int | None = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A simulated log in time order, and its catalogue. Sizes that are given replace the preset's.

    `iplayer` and `ml-20m` have the sizes in section 5.1 of the B2P paper. Its iPlayer data holds
    only the users of the test day: 321,118 new and 575,193 others make up all 896,311. Copying
    that selection would put every user on the last day, and make that day unlike any before it.
    So the shares are read as those of a steady service: 35.8% of the users active on the last day
    are new that day (to within sampling noise), and over 70% of the others have at most 5 items.
    The latter holds both for that day's returning users, before that day, and for the whole log.
    """
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    if seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    sizes = {"users": users, "items": items, "events": events, "days": days}
    shape = replace(PRESETS[preset], **{name: n for name, n in sizes.items() if n is not None})
    needed = _ROW_BYTES * (int(shape.events) + int(shape.users)) + _ITEM_BYTES * int(shape.items)
    check_room("a simulation of this size", needed, "ask for fewer events, users or items")
    rng = np.random.default_rng(seed)

    catalogue = _Catalogue(shape, rng)
    user, item, time = _draw_events(shape, catalogue, rng)
    _play_unplayed(item, time, catalogue.published, rng)

    # Shuffled, so that an id says nothing of taste, age or popularity.
    item_ids = rng.permutation(shape.items) + 1
    start = _END - shape.days * DAY
    utc = pl.Datetime("us", "UTC")
    log = pl.DataFrame({"user_id": user + 1, "item_id": item_ids[item], "timestamp": time + start})
    listing = pl.DataFrame(
        {
            "item_id": item_ids,
            "title": invent_titles(shape.items, rng),
            "genres": _draw_genres(shape, rng),
            "published": catalogue.published + start,
        }
    )
    return log.cast({"timestamp": utc}), listing.cast({"published": utc}).sort("item_id")


class _Catalogue:
    """The items in order of taste, and their appeal in each period of the log."""

    def __init__(self, shape: Shape, rng: Generator) -> None:
        self.size = shape.items
        most_periods = min(256, max(1, _APPEAL_CELLS // self.size))
        period_days = -(-shape.days // most_periods)
        periods = -(-shape.days // period_days)
        self.period = period_days * DAY

        is_release = rng.permutation(self.size) < int(shape.releases * self.size)
        launched = rng.integers(periods, size=self.size) * period_days
        # The back catalogue's youngest items are still fading when the log opens.
        archived = -np.ceil(rng.exponential(25 * shape.fade_days, self.size)).astype(np.int64)
        day = np.where(is_release, launched, archived)
        self.published: Longs = day * DAY

        # A soft ceiling: real hits come in dozens, where a lognormal's largest draw stands alone.
        ceiling = np.exp(2.6 * shape.appeal_spread)
        lasting = 1 / (1 / rng.lognormal(0, shape.appeal_spread, self.size) + 1 / ceiling)
        fade = shape.fade_days * rng.lognormal(0, 0.6, self.size)
        appeal = np.empty((periods, self.size))
        for period, row in enumerate(appeal):
            age = np.maximum((period + 0.5) * period_days - day, 0) / fade
            wave = 2 * (np.exp(-age) - np.exp(-5 * age))
            row[:] = lasting * (1 + shape.launch_boost * wave) * (age > 0)
        # One running sum over all periods lets a single search serve events from any of them.
        self._cumulative = np.concatenate([[0], appeal.ravel()]).cumsum()

    def draw(self, time: Longs, centre: Longs, reach: Longs, rng: Generator) -> Longs:
        """An item within `reach` of each `centre`, in proportion to its appeal at `time`."""
        row = time // self.period * self.size
        low = self._cumulative[row + np.maximum(centre - reach, 0)]
        high = self._cumulative[row + np.minimum(centre + reach + 1, self.size)]
        target = low + rng.random(len(time)) * (high - low)
        order = np.argsort(target)  # Searching in order stays in the cache.
        cell = np.empty_like(order)
        cell[order] = np.searchsorted(self._cumulative, target[order], side="right") - 1
        item: Longs = np.clip(cell - row, 0, self.size - 1)
        return item

    def draw_from_all(self, time: Longs, rng: Generator) -> Longs:
        return self.draw(time, np.zeros_like(time), np.full_like(time, self.size), rng)


def _draw_events(shape: Shape, catalogue: _Catalogue, rng: Generator) -> tuple[Longs, Longs, Longs]:
    """Users, items and microseconds since the log's start, in time order."""
    joined, counts = _draw_users(shape, rng)
    offsets = np.concatenate([[0], counts.cumsum()])
    item, time = np.empty((2, shape.events), np.int64)
    bounds = np.searchsorted(offsets, np.arange(0, shape.events, _CHUNK))
    for first, last in pairwise(np.unique([*bounds, shape.users])):
        rows = slice(offsets[first], offsets[last])
        user = np.repeat(np.arange(last - first), counts[first:last])
        time[rows], newcomer = _draw_times(shape, user, joined[first:last], rng)
        item[rows] = _draw_items(catalogue, user, time[rows], newcomer, rng)
    order = np.argsort(time)
    return np.repeat(np.arange(shape.users), counts)[order], item[order], time[order]


def _draw_users(shape: Shape, rng: Generator) -> tuple[Longs, Longs]:
    """The day on which each user joined (negative: before the log), and their number of items."""
    # Users join at a steady rate. Of those who joined earlier, the log meets only some.
    joined = np.floor(rng.uniform(-0.5 * shape.stay_days, shape.days, shape.users)).astype(np.int64)
    activity = rng.lognormal(0, shape.activity_spread, shape.users) * _seen_share(shape, joined)
    counts = np.full(shape.users, shape.min_history)
    while spare := shape.events - counts.sum():
        activity[counts == shape.max_history] = 0
        counts += rng.multinomial(spare, activity / activity.sum())
        np.minimum(counts, shape.max_history, out=counts)
    return joined, counts


def _seen_share(shape: Shape, joined: Longs) -> Doubles:
    """The share of a user's remaining, exponentially fading stay that falls inside the log."""
    days_left: Longs = shape.days - np.maximum(joined, 0)
    return -np.expm1(-days_left / shape.stay_days)


def _draw_times(shape: Shape, user: Longs, joined: Longs, rng: Generator) -> tuple[Longs, Mask]:
    """Each event's time, and whether it belongs to the visit on which its user joined."""
    is_first = np.diff(user, prepend=-1) > 0
    # Heavy users watch more per visit, as well as visiting more often.
    revisit = shape.revisit * np.bincount(user) ** -0.3
    opens_visit = is_first | (rng.random(len(user)) < revisit[user])
    visit = opens_visit.cumsum() - 1
    opening = np.flatnonzero(opens_visit)

    since = joined[user[opening]]
    joining = is_first[opening] & (since >= 0)
    wait = -shape.stay_days * np.log1p(-rng.random(len(since)) * _seen_share(shape, since))
    day = np.maximum(since, 0) + np.where(joining, 0, wait.astype(np.int64))
    hour = rng.choice(24, len(since), p=_VISITS_BY_HOUR / _VISITS_BY_HOUR.sum())
    minute = 60 * (hour + rng.random(len(since)))

    elapsed = rng.exponential(15, len(user)).cumsum()
    clock = ((minute - elapsed[opening])[visit] + elapsed) * MINUTE
    # A visit that passes midnight wraps round, so that no event falls after the log's end.
    return day[visit] * DAY + clock.astype(np.int64) % DAY, joining[visit]


def _draw_items(
    catalogue: _Catalogue, user: Longs, time: Longs, newcomer: Mask, rng: Generator
) -> Longs:
    """An item for each event: already published, and never twice for one user."""
    # Each interest is an item that its user met. The first gets most plays, and later ones fewer.
    focus = 0.9 * np.bincount(user) ** -0.3
    nth = np.minimum(rng.geometric(focus[user]), _INTERESTS)
    _, met, interest = np.unique(user * _INTERESTS + nth, return_index=True, return_inverse=True)
    centre = catalogue.draw_from_all(time[met], rng)[interest]
    # From a handful of close neighbours up to a genre or two, log-uniformly.
    reach = (4 * max(catalogue.size / 40, 1) ** rng.random(len(user))).astype(np.int64)
    promoted = rng.random(len(user)) < np.where(newcomer, 0.5, 0.25)
    reach[promoted] = catalogue.size

    item = catalogue.draw(time, centre, reach, rng)
    # The front page leans to releases, and so does the newer of two draws.
    featured = np.flatnonzero(promoted & newcomer)
    rival = catalogue.draw_from_all(time[featured], rng)
    newer = catalogue.published[rival] > catalogue.published[item[featured]]
    item[featured[newer]] = rival[newer]

    taken = np.array([np.iinfo(np.int64).max])
    pending = np.arange(len(user))
    attempts = 0
    while len(pending):
        pair, first = np.unique(user[pending] * catalogue.size + item[pending], return_index=True)
        place, event = np.searchsorted(taken, pair), pending[first]
        free = (taken[place] != pair) & (catalogue.published[item[event]] <= time[event])
        taken = np.insert(taken, place[free], pair[free])
        pending = np.delete(pending, first[free])
        attempts += 1
        # Whoever has seen what is near looks further, and in the end past what is popular.
        reach[pending] = np.minimum(2 * reach[pending], catalogue.size)
        if attempts < 12:
            item[pending] = catalogue.draw(time[pending], centre[pending], reach[pending], rng)
        else:
            item[pending] = rng.integers(catalogue.size, size=len(pending))
    return item


def _play_unplayed(item: Longs, time: Longs, published: Longs, rng: Generator) -> None:
    """Hand one event to each item that has none, as far as later events can be spared."""
    unplayed = np.flatnonzero(np.bincount(item, minlength=len(published)) == 0)
    if not len(unplayed):
        return
    kept = np.empty(len(published), np.int64)
    kept[item] = np.arange(len(item))
    spare = np.flatnonzero(kept[item] != np.arange(len(item)))
    earliest = np.searchsorted(time[spare], published[unplayed])
    wanted = earliest + (rng.random(len(unplayed)) * (len(spare) - earliest)).astype(np.int64)
    order, steps = np.argsort(wanted, kind="stable"), np.arange(len(unplayed))
    slot = np.maximum.accumulate(wanted[order] - steps) + steps  # Collisions move later.
    fits = slot < len(spare)
    item[spare[slot[fits]]] = unplayed[order[fits]]


def _draw_genres(shape: Shape, rng: Generator) -> pl.Series:
    """Up to three genres for each item, in order of taste: its stretch's, a near one, any one."""
    genres = min(shape.genres, shape.items)
    sizes = 1 / (rng.permutation(genres) + 3)
    sizes /= sizes.sum()
    own = np.repeat(np.arange(genres), 1 + rng.multinomial(shape.items - genres, sizes))
    near = (own + rng.choice([-2, -1, 1, 2], shape.items)) % genres
    other = rng.choice(genres, shape.items, p=sizes)
    has = rng.random((shape.items, 3)) < [1, 0.55, 0.4]
    # Never a stretch's first item, so that every genre keeps a member.
    eligible = rng.permutation(np.flatnonzero(np.diff(own, prepend=-1) == 0))
    has[eligible[: round(shape.without_genres * shape.items)]] = False
    names = invent_genres(genres).gather(np.column_stack([own, near, other]).ravel())
    slots = names.scatter(np.flatnonzero(~has), None).reshape((shape.items, 3))
    return slots.arr.to_list().list.drop_nulls().list.unique(maintain_order=True)
