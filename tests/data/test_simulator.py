from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from b2p.data.simulator import PRESETS, simulate
from b2p.errors import InputError

DAY = pl.col("timestamp").dt.date()


@pytest.fixture(scope="module")
def small():
    return simulate()


@pytest.fixture(scope="module")
def plays(small):
    """The small log with each event's item, the item's age, and whether the user is new."""
    events, items = small
    return events.join(items, on="item_id").with_columns(
        age=(pl.col("timestamp") - pl.col("published")).dt.total_days(),
        newcomer=DAY.min().over("user_id").eq(DAY),
    )


def sizes(events):
    return events["user_id"].n_unique(), events["item_id"].n_unique(), len(events)


def assert_well_formed(events, items):
    assert events["timestamp"].is_sorted()
    assert events.n_unique(["user_id", "item_id"]) == len(events)
    assert items["item_id"].is_unique().all()
    assert items["title"].is_unique().all()
    joined = events.join(items.select("item_id", "published"), on="item_id")
    assert len(joined.filter(pl.col("timestamp") >= pl.col("published"))) == len(events)


def test_small_preset(small):
    events, items = small
    utc = pl.Datetime("us", "UTC")
    assert events.schema == {"user_id": pl.Int64, "item_id": pl.Int64, "timestamp": utc}
    assert items.schema == {
        "item_id": pl.Int64,
        "title": pl.String,
        "genres": pl.List(pl.String),
        "published": utc,
    }
    assert sizes(events) == (20_000, 600, 100_000)
    assert_well_formed(events, items)


def test_seed_decides_the_log(small):
    for again, first in zip(simulate(seed=0), small, strict=True):
        assert_frame_equal(again, first)
    assert not simulate(seed=1)[0].equals(small[0])


def test_iplayer_has_the_papers_sizes_and_shares():
    events, items = simulate("iplayer")
    assert sizes(events) == (896_311, 2_766, 3_450_175)
    assert_well_formed(events, items)
    assert items["genres"].explode().drop_nulls().n_unique() == 127
    assert (items["genres"].list.len() == 0).sum() == 36
    assert events.select(DAY.n_unique()).item() == 31

    users = (
        events.with_columns(today=DAY.max().eq(DAY))
        .group_by("user_id")
        .agg(active=pl.col("today").any(), before=(~pl.col("today")).sum(), total=pl.len())
    )
    others = users.filter(pl.col("before") > 0)
    assert (users.filter("active")["before"] == 0).mean() == pytest.approx(0.358, abs=0.006)
    assert (others["total"] <= 5).mean() > 0.7
    assert (others.filter("active")["before"] <= 5).mean() > 0.7


def test_ml20m_is_warm_and_skewed():
    events, items = simulate("ml-20m", users=4_000, events=292_000)
    assert sizes(events) == (4_000, 20_720, 292_000)
    assert_well_formed(events, items)
    assert items["genres"].explode().n_unique() == 20
    assert events["timestamp"].max() - events["timestamp"].min() > timedelta(days=19.9 * 365)
    histories = events["user_id"].value_counts()["count"]
    assert histories.min() == 5
    assert 30 < histories.median() < 50
    assert histories.max() > 1_000
    assert 0.25 < events["item_id"].value_counts()["count"].top_k(207).sum() / len(events) < 0.45


@given(st.integers(1, 30), st.integers(1, 40), st.floats(0, 1), st.integers(1, 400))
def test_any_possible_size_is_met_exactly(users, items, density, days):
    most = replace(PRESETS["small"], users=1, items=items, events=1).max_history
    count = users + round(density * users * (most - 1))
    events, listing = simulate(users=users, items=items, events=count, days=days)
    assert (events["user_id"].n_unique(), len(listing), len(events)) == (users, items, count)
    assert events["timestamp"].max() - events["timestamp"].min() < timedelta(days=days)
    assert_well_formed(events, listing)


def test_releases_fade(plays, small):
    start = small[0]["timestamp"].min()
    early = plays.filter(pl.col("published").is_between(start, start + timedelta(days=10)))
    assert early["age"].is_between(0, 3).sum() > 3 * early["age"].is_between(16, 19).sum()


def test_newcomers_lean_to_releases(plays):
    fresh = dict(plays.group_by("newcomer").agg((pl.col("age") < 7).mean()).iter_rows())
    assert fresh[True] > 1.1 * fresh[False]


def test_evenings_are_busier_than_nights(small):
    hours = np.bincount(small[0]["timestamp"].dt.hour())
    assert hours[21] > 5 * hours[4]


def test_tastes_follow_genres_and_are_finer(plays):
    events = plays.select("user_id", "item_id", genre=pl.col("genres").list.first()).drop_nulls()
    pairs = events.join(events, on="user_id").filter(pl.col("item_id") < pl.col("item_id_right"))
    alike = pairs.filter(pl.col("genre") == pl.col("genre_right"))
    by_chance = (events["genre"].value_counts(normalize=True)["proportion"] ** 2).sum()
    assert len(alike) / len(pairs) > 1.3 * by_chance

    # Were the genre all there is, popular items of one genre would all have much the same lift.
    genre = events["genre"].mode().item()
    head = events.filter(genre=genre)["item_id"].value_counts().top_k(20, by="count")["item_id"]
    chosen = events.filter(pl.col("item_id").is_in(head.implode()))
    X = np.zeros((20_001, 20))
    X[chosen["user_id"], chosen["item_id"].rank("dense") - 1] = 1
    lift = (X.T @ X / np.outer(X.sum(0), X.sum(0)))[np.triu_indices(20, 1)]
    assert np.quantile(lift, 0.9) > 2 * np.quantile(lift, 0.1)


@pytest.mark.parametrize("column", ["user_id", "item_id"])
def test_ids_say_nothing_of_popularity(small, column):
    counts = small[0][column].value_counts()
    assert abs(counts.select(pl.corr(column, "count", method="spearman")).item()) < 0.12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"preset": "huge"}, "choose from small, iplayer, ml-20m"),
        ({"users": 0}, "users must be a whole number"),
        ({"events": 1.5}, "events must be a whole number"),
        ({"days": 10**6}, "at most 36,500"),
        ({"seed": -1}, "seed must be"),
        ({"events": 10}, "allow 20,000 to"),
        ({"users": 2, "items": 10}, "to 10 events, not 100,000"),
        ({"preset": "ml-20m", "items": 5}, "too few"),
    ],
)
def test_bad_sizes_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(**arguments)
