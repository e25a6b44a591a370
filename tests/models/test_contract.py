"""What every registered model owes its users."""

import uuid
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import b2p
from b2p.models import MODELS
from b2p.ranking.scorer import Scorer
from tests.logs import START, events_of, random_log

EVENTS, ITEMS = random_log(0, users=80, items=45, events=600)
NEED_TIMES = {"trending", "stratum-popularity", "2p"}
NEED_RATINGS = {"bias", "svd", "als", "funk-svd"}
PAIRS = EVENTS.select("user_id").unique().join(ITEMS.select("item_id"), how="cross")


@pytest.fixture(scope="module", params=sorted(MODELS))
def name(request):
    if request.param == "mult-vae":
        pytest.importorskip("torch", reason="the torch extra is not installed")
    return request.param


@pytest.fixture(scope="module")
def fitted(name):
    return fit(name)


def fit(name, events=EVENTS, items=ITEMS, **options):
    return b2p.fit(b2p.Dataset.from_frame(events, items, horizon="2d", **options), name)


def titled(ids):
    return pl.DataFrame({"item_id": ids, "title": [f"No{n // 2} of{n}" for n in range(len(ids))]})


def items_of(user):
    return EVENTS.filter(user_id=user)["item_id"].unique().sort().to_list()


def test_lists_are_full_ordered_and_unseen(fitted):
    lists = fitted.recommend(k=10)
    assert lists.columns == ["user_id", "item_id", "rank", "score", "source"]
    assert lists["rank"].to_list() == list(range(1, 11)) * EVENTS["user_id"].n_unique()
    assert not lists.select("user_id", "item_id").is_duplicated().any()
    assert lists.join(EVENTS, on=["user_id", "item_id"]).is_empty()
    assert lists["score"].is_finite().all()
    assert lists.select((pl.col("score").diff().over("user_id") <= 0).all()).item()


def test_an_unknown_user_is_a_new_user(fitted):
    new = fitted.recommend_for()
    assert len(new) == 20
    assert fitted.recommend_for("stranger") == fitted.recommend_for(history=[]) == new
    assert fitted.recommend(["stranger"])["item_id"].to_list() == new


def test_unknown_items_are_ignored(fitted):
    assert fitted.recommend_for(history=["i3", "?", "i3"]) == fitted.recommend_for(history=["i3"])
    assert fitted.recommend_for(allow=["i3", "?"]) == ["i3"]


def test_a_bare_history_scores_as_a_trained_user(name):
    # A history that comes with a request is taken as just seen, once, and unrated.
    own = events_of(*[("twin", item, 10) for item in ("i7", "i1", "i30", "i4")])
    fitted = fit(name, pl.concat([EVENTS, own], how="diagonal"))
    bare = fitted.recommend(history=["i4", "i30", "i1", "i7"])
    assert_frame_equal(bare.drop("user_id"), fitted.recommend("twin").drop("user_id"))


def test_ids_are_compared_by_what_they_spell(name):
    numbered = EVENTS.with_columns(pl.col("^.*_id$").str.slice(1).cast(int))
    fitted = fit(name, numbered, titled(range(45)))
    own = fitted.recommend_for(7)
    assert all(type(item) is int for item in own)
    assert fitted.recommend_for("7") == fitted.recommend_for(7.0) == own
    assert fitted.recommend(["7.0"])["item_id"].to_list() == own
    assert fitted.recommend_for("007") == fitted.recommend_for() != own
    as_text = fit(
        name, numbered.with_columns(pl.col("^.*_id$").cast(str)), titled([*map(str, range(45))])
    )
    assert as_text.recommend_for(7) == [str(item) for item in own]


@pytest.mark.parametrize(
    "ids",
    [[2**53, 2**53 + 1, 10**18], ["007", "7", "七"], [str(uuid.UUID(int=n)) for n in range(3)]],
)
def test_ids_come_back_as_they_went_in(name, ids):
    fitted = fit(
        name, events_of(*[(id_, id_, n, n + 1.0) for n, id_ in enumerate(ids)]), titled(ids)
    )
    pairs = set(fitted.recommend().select("user_id", "item_id").rows())
    assert pairs == {(user, item) for user in ids for item in ids if user != item}


def test_repeated_and_reordered_rows_change_nothing(name, fitted):
    noisy = pl.concat([EVENTS, EVENTS.head(100)]).sample(fraction=1, shuffle=True, seed=1)
    assert_frame_equal(fit(name, noisy).recommend(), fitted.recommend())


def test_short_lists_are_not_padded(fitted):
    everything = ITEMS["item_id"].to_list()
    assert sorted(fitted.recommend_for("u0", k=10**9) + items_of("u0")) == sorted(everything)
    assert fitted.recommend_for(history=everything) == []
    assert fitted.recommend(history=everything).is_empty()
    assert sorted(fitted.recommend_for("u0", k=99, repeats=True)) == sorted(everything)


def test_allow_and_deny_lists_filter_the_same_ranking(fitted):
    whole, some = fitted.recommend_for("u5", k=99), ITEMS["item_id"][::3].to_list()
    assert fitted.recommend_for("u5", allow=[]) == []
    assert fitted.recommend_for("u5", allow=items_of("u5")) == []
    assert fitted.recommend_for("u5", allow=some) == [item for item in whole if item in some]
    assert fitted.recommend_for("u5", k=99, deny=some) == [i for i in whole if i not in some]


def test_rows_with_no_user_count_toward_popularity_only(name):
    rows = events_of(*[(None, "i44", 9.9, 5.0)] * 200).cast({"user_id": str})
    fitted = fit(name, pl.concat([EVENTS, rows]))
    assert fitted.recommend()["user_id"].n_unique() == EVENTS["user_id"].n_unique()
    assert any("have no user" in note and "200" in note for note in fitted.notes)
    assert fitted._state.catalogue.ids.values[int(fitted._state.ties[0][0])] == "i44"


def test_one_model_gives_one_order(fitted, monkeypatch, tmp_path):
    lists = fitted.recommend(k=20)
    assert_frame_equal(fitted.recommend(k=5), lists.filter(pl.col("rank") <= 5))
    for (user,), own in lists.group_by("user_id"):
        assert fitted.recommend_for(user) == own["item_id"].to_list()
    fitted.save(tmp_path / "model.b2p")
    loaded = b2p.load(tmp_path / "model.b2p")
    assert (loaded.model, loaded.notes) == (fitted.model, fitted.notes)
    assert_frame_equal(loaded.recommend(), lists, check_exact=True)
    monkeypatch.setattr(Scorer, "batch_size", lambda *_: 7)
    for threads in "13":
        monkeypatch.setenv("B2P_THREADS", threads)
        assert_frame_equal(fitted.recommend(), lists, check_exact=True)


def test_training_twice_gives_the_same_model(name, fitted, monkeypatch):
    assert_frame_equal(fit(name).recommend(), fitted.recommend(), check_exact=True)
    monkeypatch.setenv("B2P_THREADS", "1")
    np.testing.assert_allclose(
        fit(name).recommend()["score"], fitted.recommend()["score"], atol=1e-3
    )


def test_nothing_from_now_on_is_used(name):
    now = START + timedelta(days=8)
    earlier = EVENTS.filter(pl.col("timestamp") < now)
    later = pl.concat([EVENTS, events_of(("u1", "from the future", 8, 5.0))])
    assert_frame_equal(
        fit(name, later, now=now).recommend(), fit(name, earlier, now=now).recommend()
    )


def test_stray_dates_do_not_move_now(name, fitted):
    strays = EVENTS.head(2).with_columns(timestamp=pl.Series([0, 4_080_000_000 * 10**6]))
    moved = fit(name, pl.concat([EVENTS, strays.cast(EVENTS.schema)]))
    assert moved.summary().last == fitted.summary().last
    assert moved.recommend_for()[:3] == fitted.recommend_for()[:3]
    assert any("far from the rest" in note for note in moved.notes)


def test_an_empty_last_step_still_gives_full_lists(name):
    fitted = fit(name, now=START + timedelta(days=400))
    assert fitted.recommend(["u70", "new"]).height == 40


def test_no_times(name):
    if name in NEED_TIMES:
        with pytest.raises(b2p.InputError, match="needs a time column"):
            fit(name, EVENTS.drop("timestamp"))
    else:
        assert fit(name, EVENTS.drop("timestamp")).recommend(["u70", "new"]).height == 40


def test_no_ratings(name):
    if name in NEED_RATINGS:
        with pytest.raises(b2p.InputError, match=f"{name} needs a rating column"):
            fit(name, EVENTS.drop("rating"))
        return
    fitted = fit(name, EVENTS.drop("rating"))
    assert fitted.recommend(["u70", "new"]).height == 40
    with pytest.raises(b2p.InputError, match="needs a rating column"):
        fitted.predict([("u1", "i1")])


def test_no_metadata(name):
    if name == "content":
        with pytest.raises(b2p.InputError, match="content needs text or vectors"):
            fit(name, items=None)
        return
    lists = fit(name, items=None).recommend(["u70", "new"])
    assert lists.height == 40
    assert "infusion" not in lists["source"].to_list()


def test_low_ratings_show_no_interest_but_stay_out_of_lists(name):
    fitted = fit(name, min_rating=4)
    assert any("Ratings of 4 and up count as interest" in note for note in fitted.notes)
    assert fitted.recommend().join(EVENTS, on=["user_id", "item_id"]).is_empty()


def test_a_single_event(name):
    if name not in {*NEED_TIMES, "content"}:
        fitted = fit(name, events_of(("u", "i", 0, 4.0)), None)
        assert fitted.predict([("u", "i"), ("new", "i")])["prediction"].to_list() == [4, 4]
        assert (fitted.recommend_for("u"), fitted.recommend_for("new")) == ([], ["i"])


def test_similar_items(fitted):
    similar = fitted.similar("i3", k=5)
    assert similar.columns == ["item_id", "rank", "score", "source"]
    assert similar["rank"].to_list() == [1, 2, 3, 4, 5]
    assert "i3" not in similar["item_id"].to_list()


def test_predictions_come_in_the_order_asked_and_within_the_scale(fitted):
    found = fitted.predict(PAIRS)
    assert_frame_equal(found.drop("prediction"), PAIRS)
    assert found["prediction"].is_between(1, 5).all()
    assert found["prediction"].n_unique() > 100


def test_an_unknown_user_or_item_is_predicted_by_the_bias_model(fitted):
    pairs = [("stranger", "i3"), ("stranger", "?"), ("u1", "?")]
    bias = b2p.models.Bias(damping=getattr(fitted.model, "damping", b2p.models.Bias().damping))
    assert_frame_equal(fitted.predict(pairs), fit(bias).predict(pairs))


def test_one_model_gives_one_prediction(fitted, monkeypatch, tmp_path):
    whole = fitted.predict(PAIRS)
    for user, item, rating in whole.gather_every(301).rows():
        assert fitted.predict([(user, item)])["prediction"][0] == pytest.approx(rating, abs=1e-5)
    fitted.save(tmp_path / "model.b2p")
    assert_frame_equal(b2p.load(tmp_path / "model.b2p").predict(PAIRS), whole, check_exact=True)
    monkeypatch.setattr("b2p.recommender.predictions._PAIRS", 500)
    assert_frame_equal(fitted.predict(PAIRS), whole)


def test_the_latest_rating_of_a_pair_counts(name, fitted):
    earlier = EVENTS.head(100).with_columns(
        timestamp=EVENTS["timestamp"].min() - timedelta(seconds=1), rating=6 - pl.col("rating")
    )
    assert_frame_equal(
        fit(name, pl.concat([EVENTS, earlier])).predict(PAIRS), fitted.predict(PAIRS)
    )


def test_ratings_that_were_not_in_training_count_as_a_trained_users(name):
    live = fit(name)
    live.update(EVENTS.filter(user_id="u9").with_columns(user_id=pl.lit("twin")))
    assert_frame_equal(*(live.recommend(user).drop("user_id") for user in ("u9", "twin")))
    own, twins = ([(user, item) for item in ITEMS["item_id"]] for user in ("u9", "twin"))
    assert_frame_equal(live.predict(own).drop("user_id"), live.predict(twins).drop("user_id"))


@pytest.mark.parametrize("name", ["content", "hybrid-knn", "2p", "b2p"])
def test_models_that_use_metadata_have_evidence_for_an_item_with_no_events(name):
    unseen = pl.DataFrame({"item_id": ["unseen"], "title": ["New"], "genres": [["g0", "g1"]]})
    lists = fit(name, items=pl.concat([ITEMS, unseen])).recommend("u0", allow=["unseen"])
    assert lists["source"].to_list() in ([name], ["infusion"])
