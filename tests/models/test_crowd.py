"""The live index of histories follows updates as if it had been made anew."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import b2p
from b2p.models import Association, ItemKNN, UserKNN
from b2p.models.crowd import Crowd, Raters
from tests.logs import random_log

EVENTS, _ = random_log(2, users=50, items=30, events=420)
OLD = EVENTS.head(200).filter(pl.col("item_id") < "i4")
NEW = pl.concat(
    [EVENTS.tail(220), EVENTS.tail(8).with_columns(user_id=None)], how="vertical_relaxed"
)
PAIRS = EVENTS.select("user_id").unique().join(EVENTS.select("item_id").unique(), how="cross")


def fit(model, events, **options):
    return b2p.fit(b2p.Dataset.from_frame(events, horizon="2d", **options), model)


@pytest.mark.parametrize("model", [UserKNN(neighbours=3), ItemKNN(neighbours=3)], ids=repr)
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("min_rating", [None, 3])
def test_updates_equal_a_refit(model, timed, min_rating):
    old, new = (log if timed else log.drop("timestamp") for log in (OLD, NEW))
    live = fit(model, old, min_rating=min_rating)
    for at, batch in enumerate(new.iter_slices(6)):
        live.update(batch)
        if at % 3:
            live.recommend_for("u1"), live.predict([("u1", "i1")])
    refit = fit(model, pl.concat([old, new]), min_rating=min_rating)
    assert_frame_equal(live.predict(PAIRS), refit.predict(PAIRS))
    if model.name == "user-knn":
        assert_frame_equal(live.recommend(), refit.recommend(), check_exact=True)


@pytest.mark.parametrize("model", [UserKNN(), Association(context="all")], ids=repr)
@pytest.mark.parametrize("min_rating", [None, 3])
def test_an_update_does_not_cost_a_pass_over_the_log(model, min_rating, monkeypatch):
    live, made = fit(model, OLD, min_rating=min_rating), []
    build = Crowd.__init__
    monkeypatch.setattr(Crowd, "__init__", lambda *args: made.append(args[0]) or build(*args))
    for row in NEW.head(60).to_dicts():
        live.update(row)
        live.recommend_for("u0"), live.predict([("u0", "i1")])
    assert [type(crowd) for crowd in made] == [Crowd, Raters][: 1 + (model.name == "user-knn")]


def test_replaced_rows_do_not_pile_up(monkeypatch):
    monkeypatch.setattr("b2p.models.crowd._FEW", 30)
    live = fit(UserKNN(), OLD)
    for _ in range(50):
        live.update({"user_id": "u0", "item_id": "i1"})
        live.recommend_for("u0")
    assert Crowd.of(live._state).size < OLD["user_id"].n_unique() + 15


def test_an_erased_user_is_nobodys_neighbour():
    live, rest = fit(UserKNN(), EVENTS), fit(UserKNN(), EVENTS.filter(pl.col("user_id") != "u0"))
    live.recommend_for("u1"), live.predict([("u1", "i1")])
    live.forget("u0")
    assert_frame_equal(live.recommend(k=5), rest.recommend(k=5))
    assert_frame_equal(live.predict(PAIRS), rest.predict(PAIRS))
