import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import b2p
from b2p.data.durations import DAY, HOUR
from b2p.data.horizon import choose_horizon
from tests.logs import START, events_of, random_log


def test_the_summary_says_how_cold_the_log_is():
    rows = [("a", 1, 0), ("a", 2, 0), ("a", 2, 0.5), ("b", 1, 1.5), ("a", 3, 2.5), ("c", 1, 2.5)]
    events = events_of(*rows, ("c", None, 2.5), (None, 1, 2.5), ("d", 1, 3))
    summary = b2p.Dataset.from_frame(events, horizon="1d", now="2024-03-04").summary()
    assert (summary.events, summary.interactions, summary.users, summary.items) == (7, 5, 3, 3)
    assert summary.first == START
    assert summary.history_lengths["1"] == pytest.approx(2 / 3)
    assert [(s.users, s.new_users, s.new_items) for s in summary.steps] == [
        (1, 1, 0),
        (2, 0.5, 0.5),
    ]
    for reason in ("have no item", "have no user", "are at or after 2024-03-04"):
        assert reason in str(summary)


def test_every_kind_of_frame_gives_the_same_lists():
    events, items = random_log(0)
    expected = b2p.fit(b2p.Dataset.from_frame(events, items)).recommend()
    for convert in (pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, pl.DataFrame.lazy):
        data = b2p.Dataset.from_frame(convert(events), convert(items))
        assert_frame_equal(b2p.fit(data).recommend(), expected)


def test_items_match_across_types_and_keep_the_logs():
    items = pl.DataFrame({"item_id": ["2", "3"], "title": ["Two", "Three"]})
    data = b2p.Dataset.from_frame(events_of(("a", 1, 0), ("b", 2, 1)), items)
    assert data.catalogue.frame.select("item_id", "title").rows() == [
        (2, "Two"),
        (1, None),
        (3, "Three"),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"now": "2020-01-01"}, "no event is before --now"),
        ({"min_rating": 6}, "the highest is 5"),
        ({"items": pl.DataFrame({"item_id": ["x"]})}, "no item of the events is in the items file"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(b2p.InputError, match=message):
        b2p.Dataset.from_frame(random_log(0)[0], **options)


def test_before_a_cutoff_equals_reading_only_the_earlier_events():
    events, _ = random_log(2, events=150)
    direct = b2p.Dataset.from_frame(events, horizon="2d", now="2024-03-05")
    cut = b2p.Dataset.from_frame(events, horizon="2d").before(direct.now)
    assert_frame_equal(b2p.fit(cut).recommend(), b2p.fit(direct).recommend(), check_exact=True)


@pytest.mark.parametrize(
    ("days", "events", "lifetime", "step"),
    [
        (16, 10**6, 0.4, HOUR),  # news
        (60, 10**6, 20, DAY),  # programmes
        (360, 10**6, 999, 7 * DAY),  # a shop
        (2000, 10**5, 9999, 30 * DAY),  # scarce ratings
        (9, 60, 99, DAY),  # a sample file
    ],
)
def test_the_horizon_follows_the_pace(days, events, lifetime, step):
    rng = np.random.default_rng(0)
    times = rng.random(events) * days
    born = np.maximum(times - rng.random(events) * lifetime, 0)
    assert choose_horizon((born * 20).astype("i4"), (times * DAY).astype("i8")) == step


def test_dates_alone_never_give_an_hourly_step():
    days = np.arange(10**6) // 10**5
    assert choose_horizon(days.astype("i4"), days * DAY) == DAY
