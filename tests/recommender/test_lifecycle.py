"""Erasing, refitting and pacing a recommender that is in use."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import b2p
from b2p.data import pacing
from b2p.recommender import recommender
from tests.logs import START, events_of, random_log

EVENTS, ITEMS = random_log(5)
USERS = EVENTS["user_id"].unique().sort().to_list()


def fit(model, events=EVENTS, **options):
    return b2p.fit(b2p.Dataset.from_frame(events, ITEMS, horizon="2d", **options), model)


@given(st.lists(st.sampled_from([*USERS, "?"]), max_size=8))
def test_forgetting_leaves_what_the_others_alone_would_give(gone):
    now = START.replace(day=11)
    fitted = fit("stratum-popularity", now=now)
    fitted.update()
    fitted.recommend()
    assert fitted.forget(gone) == len(set(gone) - {"?"})
    others = fit("stratum-popularity", EVENTS.filter(~pl.col("user_id").is_in(gone)), now=now)
    assert_frame_equal(fitted.recommend(), others.recommend())
    for user in USERS:
        assert_frame_equal(fitted.history(user), others.history(user))


@pytest.mark.parametrize("user", ["a-person-with-a-long-id", 123456789012345])
def test_a_forgotten_id_is_not_in_the_file(tmp_path, user):
    ids = pl.col("user_id").str.slice(1).cast(int).cast(type(user))
    events = EVENTS.with_columns(ids.replace(type(user)(3), user))
    path, needle = (
        tmp_path / "model.b2p",
        user.encode() if user == str(user) else user.to_bytes(8, "little"),
    )
    fit("auto", events).save(path)
    assert needle in path.read_bytes()
    loaded = b2p.load(path, mapped=True)
    loaded.forget(user)
    for kept in (loaded, loaded.refit()):
        kept.save(path)
        assert needle not in path.read_bytes()
        assert b2p.load(path).recommend_for(user) == kept.recommend_for()


def test_a_forgotten_user_can_return_and_so_can_everyone():
    fitted = fit("b2p")
    fitted.forget(USERS)
    assert fitted.recommend().is_empty()
    fitted.update({"user_id": "u0", "item_id": "i9"})
    assert fitted.history("u0")["item_id"].to_list() == ["i9"]
    assert fitted.recommend()["user_id"].unique().to_list() == ["u0"]


def test_forgetting_during_a_stream_gives_nobody_another_users_list(monkeypatch):
    monkeypatch.setattr(recommender, "_SLAB_ROWS", 100)
    fitted = fit("ease")
    parts = fitted.stream(k=5)
    next(parts)
    fitted.forget([USERS[0], USERS[30]])
    rest = pl.concat(parts)
    assert_frame_equal(rest, fitted.recommend(rest["user_id"], k=5))


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("model", ["b2p", "bias"])
def test_a_refit_equals_a_fit_on_the_whole_log(model, timed):
    unrated = EVENTS.with_columns(pl.when(pl.int_range(pl.len()) % 3 > 0).then("rating"))
    events = pl.concat([unrated, events_of((None, "i3", 4, 2.0)).cast(EVENTS.schema)])
    events = events if timed else events.drop("timestamp")
    live = fit(model, events[:250], min_rating=2)
    live.update(events[250:])
    live.marks["position"] = [7]
    refit, whole = live.refit(), fit(model, events, min_rating=2)
    assert_frame_equal(refit.recommend(), whole.recommend())
    assert refit._state.histories.counts.sum() == EVENTS.height
    assert refit.marks == {"position": [7]}
    for user in USERS:
        assert_frame_equal(refit.history(user), whole.history(user))


def test_marks_are_saved(tmp_path):
    fitted = fit("popularity")
    fitted.marks["log"] = {"array": 1, "id": "x"}
    fitted.save(tmp_path / "model.b2p")
    assert b2p.load(tmp_path / "model.b2p").marks == fitted.marks


def test_a_paced_model_lags_only_in_popularity_and_catches_up(monkeypatch):
    paced, exact = fit("auto"), fit("auto")
    paced.pace(0.1)
    paced.warm()
    before = paced.recommend_for()
    monkeypatch.setattr(pacing.Pace, "allows", lambda *_: False)
    rush = [{"user_id": f"new{n}", "item_id": before[-1]} for n in range(30)]
    for fitted in (paced, exact):
        fitted.update(rush)
    assert paced.recommend_for() == before != exact.recommend_for()
    assert before[-1] not in paced.recommend_for("new3", k=99)
    monkeypatch.setattr(pacing.Pace, "allows", lambda *_: True)
    assert_frame_equal(paced.recommend(), exact.recommend())
    monkeypatch.setattr(pacing.Pace, "allows", lambda *_: False)
    paced.update({"user_id": "u0", "item_id": "premiere"})
    assert "premiere" in paced.recommend_for(k=99)


def test_a_lag_loses_none_of_an_items_first_users(monkeypatch):
    paced, exact = fit("trending"), fit("trending")
    paced.pace(0.1)
    for fitted in (paced, exact):
        fitted.update(items={"item_id": "premiere"})
        fitted.trending()  # This counts users, but does not decay them.
    monkeypatch.setattr(pacing.Pace, "allows", lambda *_: False)
    for fitted in (paced, exact):
        fitted.update([{"user_id": f"new{n}", "item_id": "premiere"} for n in range(30)])
        fitted.recommend_for()
    paced.pace(None)
    assert paced.recommend_for() == exact.recommend_for()
    assert exact.recommend_for()[0] == "premiere"


def test_the_pace_is_a_share_of_the_time(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(pacing.time, "monotonic", lambda: clock[0])
    pace, spent = pacing.Pace(0.1, 0), 0.0
    while clock[0] < 100:
        work = 0.02 * pace.allows(spent)
        spent, clock[0] = spent + work, clock[0] + work + 0.001
    assert 10 <= spent <= 10.6


def test_trending_counts_the_last_step_by_stratum():
    rows = [("old", "i1", 0), ("old", "i2", 9), ("a", "i3", 9), ("b", "i3", 9), ("b", "i2", 9.5)]
    trending = fit("popularity", events_of(*rows)).trending().drop("title")
    assert trending.rows() == [("0", 1, "i3", 2), ("0", 2, "i2", 1), ("1", 1, "i2", 1)]
