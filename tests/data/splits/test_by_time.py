from datetime import timedelta

import polars as pl
import pytest

import b2p
from b2p.data.durations import DAY, HOUR
from b2p.data.reading import parse_instant
from b2p.data.splits import ByTime
from tests.judging import pairs_of
from tests.logs import START, events_of, random_data, random_log

DAY_5 = START + timedelta(days=5)
LOG = events_of(
    ("old", "a", 0), ("loyal", "a", 1), ("old", "b", 5), ("loyal", "a", 5.5), ("new", "c", 5.9),
    ("late", "a", 6), (None, "b", 5.5),
)  # fmt: skip


def test_a_window_keeps_new_users_and_items_and_ends_before_its_last_instant():
    (split,) = ByTime(DAY_5, horizon="1d").splits(b2p.Dataset.from_frame(LOG))
    assert pairs_of(split) == ({("old", "a"), ("loyal", "a")}, {("old", "b"), ("new", "c")})
    assert dict(zip(split.user_ids, split.users >= 0, strict=True)) == {"old": True, "new": False}
    assert sorted(split.new_items) == ["b", "c"]
    assert (split.train.now, split.train.horizon) == (parse_instant(DAY_5), DAY)


def test_repeats_count_only_when_asked():
    (split,) = ByTime(DAY_5, horizon="1d").splits(b2p.Dataset.from_frame(LOG), repeats=True)
    assert ("loyal", "a") in pairs_of(split)[1]


def test_windows_end_with_the_log_or_start_at_the_cutoff():
    data, start = random_data(0, horizon="1d"), parse_instant(DAY_5)
    assert ByTime().plan(data) == ([data.now - back * DAY for back in (3, 2, 1)], DAY)
    assert ByTime(horizon="4d").plan(data)[0] == [data.now - 4 * DAY]
    assert ByTime(DAY_5, windows=2).plan(data)[0] == [start, start + DAY]
    assert ByTime(["2024-03-08", DAY_5]).plan(data)[0] == [start, start + 2 * DAY]


def test_a_trickle_at_the_end_is_not_tested_on():
    log = pl.concat([random_log(0)[0], events_of(("u1", "i1", 13, 1.0), ("u2", "i1", 16, 1.0))])
    data = b2p.Dataset.from_frame(log, horizon="1d")
    assert ByTime().plan(data)[0][-1] == data.now - 7 * DAY


def test_a_chosen_horizon_comes_from_before_the_first_window():
    calm = random_log(0, days=40)[0]
    rush = events_of(*[(f"r{n}", f"x{n // 50}", 41 + n / 40_000, 1.0) for n in range(8000)])
    data = b2p.Dataset.from_frame(pl.concat([calm, rush]))
    assert data.horizon == HOUR
    assert ByTime(START + timedelta(days=41)).plan(data)[1] == 7 * DAY


@pytest.mark.parametrize(
    ("scheme", "message"),
    [
        (ByTime("2030-01-01"), "2030-01-01 00:00 UTC is outside the log, which runs from 2024-03"),
        (ByTime("2020-01-01"), "outside the log"),
        (ByTime(DAY_5, windows=9), "outside the log"),
        (ByTime("soon"), "'soon'"),
        (ByTime(windows=5), "too little data: the log spans"),
        (ByTime(windows=0), "--windows must be a whole number"),
        (ByTime([DAY_5, "2024-03-08"], windows=2), "one cutoff"),
    ],
)
def test_refusals(scheme, message):
    with pytest.raises(b2p.InputError, match=message):
        scheme.plan(random_data(0))
