"""Logs that lack something or are very wide, and what evaluation may and may not count."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import b2p
from tests.behaviour.drivers import command
from tests.logs import START, events_of, random_log

EVENTS, _ = random_log(0, users=80, items=45, events=600)


def test_with_no_times_and_no_metadata_the_default_works_and_says_so(way):
    EVENTS.select("user_id", "item_id").write_csv(path := way.folder / "log.csv")
    assert "no time" in way.fit(path)
    assert [len(listed) for listed in way.batch(["u70", "new"], 20)] == [20, 20]
    with pytest.raises(b2p.InputError, match="no item has one"):
        way.listed(genres=["Drama"])


def test_an_empty_last_step_gives_full_lists(way):
    EVENTS.write_csv(path := way.folder / "log.csv")
    way.fit(path, horizon="1h", now="2025-01-01")
    assert [len(listed) for listed in way.batch(["u70", "new"], 20)] == [20, 20]


def test_training_that_diverges_names_the_setting_and_writes_nothing(tmp_path):
    EVENTS.write_csv(path := tmp_path / "log.csv")
    with pytest.raises(b2p.InputError, match="diverged; lower learning_rate"):
        command("fit", path, "--model=funk-svd", "--set=learning_rate=99", "-o", tmp_path / "m")
    assert [*tmp_path.iterdir()] == [path]


@pytest.mark.parametrize("model", ["item-knn", "user-knn"])
def test_more_cells_than_32_bits_can_number(drivers, tmp_path, model):
    """Users n and n + 1 share item n + 1, so a late user's list comes from the very last cells."""
    size = 66_000
    users = np.arange(size).repeat(2)
    items = users + np.tile([0, 1], size)
    assert size * size > 2**32
    pl.DataFrame({"user_id": users, "item_id": items}).write_parquet(tmp_path / "log.parquet")
    python = drivers["python"]
    python.fit(tmp_path / "log.parquet", model)
    python.recommender.save(tmp_path / "wide.b2p")
    listed = python.listed(size - 2, k=2)
    assert sorted(listed) == [str(size - 3), str(size)]
    for way in (drivers["cli"], drivers["json"]):
        way.load(tmp_path / "wide.b2p")
        assert way.listed(size - 2, k=2) == listed


def test_a_user_with_an_empty_list_counts_as_zero(tmp_path):
    rows = [(user, "old", 0) for user in "abcd"] + [(user, "new", 9.5) for user in "abcd"]
    events_of(*rows, ("e", "new", 1)).write_csv(tmp_path / "log.csv")
    (tmp_path / "mine.csv").write_text("user_id,item_id,rank\na,new,1\n")
    options = "--cutoff=2024-03-10", "--horizon=1d", "--metric=hr", "--model=popularity"
    lists = f"--lists={tmp_path / 'mine.csv'}"
    command("evaluate", tmp_path / "log.csv", *options, lists, "--per-user", tmp_path / "each.csv")
    each = pl.read_csv(tmp_path / "each.csv").filter(model="mine.csv").sort("user_id")
    assert each["hr"].to_list() == [1, 0, 0, 0]


def test_nothing_from_the_cutoff_on_reaches_a_fit(way):
    now = START + timedelta(days=8)
    flood = events_of(*[(f"late{n}", "i44", 8, 5.0) for n in range(99)])
    lists = []
    for log in (EVENTS.filter(pl.col("timestamp") < now), pl.concat([EVENTS, flood])):
        log.write_csv(path := way.folder / "log.csv")
        way.fit(path, now=now.isoformat())
        lists.append([way.scored(user) for user in ("u1", "late1")])
    assert lists[0] == lists[1]


def test_the_summary_says_which_ratings_count(way):
    EVENTS.write_csv(path := way.folder / "log.csv")
    assert "--min-rating" in way.fit(path, "popularity")
    assert "Ratings of 4 and up count as interest" in way.fit(path, "popularity", min_rating=4)
    liked = (
        EVENTS.sort("timestamp")
        .unique(["user_id", "item_id"], keep="last")
        .filter(pl.col("rating") >= 4)
    )
    assert dict(way.scored(k=5)).items() <= dict(liked["item_id"].value_counts().rows()).items()
