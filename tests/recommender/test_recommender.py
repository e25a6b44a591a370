import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import b2p
from tests.logs import events_of, random_data


@pytest.fixture(scope="module")
def recommender():
    return b2p.fit(random_data(0), "b2p")


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series, pl.Series])
def test_users_come_in_any_collection_and_keep_their_order(recommender, kind):
    lists = recommender.recommend(kind(["u9", "new", "u1", "u9"]), k=1)
    assert lists["user_id"].to_list() == ["u9", "new", "u1"]


def test_no_users_give_no_rows(recommender, tmp_path):
    assert recommender.recommend([]).schema == recommender.recommend().schema
    recommender.write_lists(tmp_path / "lists.csv", [])
    assert (tmp_path / "lists.csv").read_text() == "user_id,item_id,rank,score,source\n"


def test_streamed_files_equal_the_frame(recommender, tmp_path, monkeypatch):
    expected = recommender.recommend(k=5)
    monkeypatch.setattr("b2p.recommender.recommender._SLAB_ROWS", 35)
    recommender.write_lists(tmp_path / "lists.parquet", k=5)
    assert_frame_equal(pl.read_parquet(tmp_path / "lists.parquet"), expected)


def test_a_history_adds_to_a_users_own(recommender):
    own = recommender.history("u30")["item_id"].to_list()
    extra = recommender.recommend_for("u30")[:2]
    assert recommender.recommend_for("u30", history=extra) == recommender.recommend_for(
        history=own + extra
    )


def test_history_is_latest_first():
    events = events_of(("u", "a", 0, 1.0), ("u", "b", 1, 2.0), ("u", "a", 2, 3.0))
    history = b2p.fit(b2p.Dataset.from_frame(events)).history("u")
    assert history.select("item_id", "rating").rows() == [("a", 3), ("b", 2)]


def test_similar_follows_co_occurrence_then_genres():
    events = events_of(*[(u, i, u) for u in range(4) for i in "ab"], (8, "c", 5), (9, "c", 5))
    items = pl.DataFrame({"item_id": list("abcd"), "genres": ["x", "y", "y", "x"]})
    similar = b2p.fit(b2p.Dataset.from_frame(events, items), "ease").similar("a")
    assert similar.select("item_id", "source").rows() == [
        ("b", "ease"),
        ("d", "genres"),
        ("c", "fill"),
    ]
    with pytest.raises(b2p.InputError, match="no notion of similar items"):
        b2p.fit(b2p.Dataset.from_frame(events), "popularity").similar("a")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda r: r.recommend(k=0), "k must be a whole number"),
        (lambda r: r.recommend_for("u1", k=2.5), "k must be a whole number"),
        (lambda r: r.recommend(["u1", None]), "a user id is blank"),
        (lambda r: r.recommend(["u1", "u2"], history=["i1"]), "one user, not 2"),
        (lambda r: r.recommend(pl.DataFrame({"user_id": ["u1"]})), "one column of ids"),
        (lambda r: r.recommend_for(["i1", "i2"]), "history="),
        (lambda r: r.similar("nothing"), "no item 'nothing'"),
        (lambda r: b2p.fit("events.csv"), "takes a Dataset"),
    ],
)
def test_refusals(recommender, ask, message):
    with pytest.raises(b2p.InputError, match=message):
        ask(recommender)
