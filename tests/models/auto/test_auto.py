from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import b2p
from b2p.data.durations import DAY
from b2p.data.splits import ByUser, split_at
from b2p.metrics.hits import Hits
from b2p.models import EASE, Auto, Popularity, Trending
from b2p.models.auto.guard import guarded
from b2p.models.auto.mix import FEATURES, weights_of
from b2p.models.auto.steps import Step
from b2p.ranking.batches import listed_items
from b2p.ranking.queries import Rules
from tests.logs import events_of, random_log


@pytest.fixture(scope="module")
def log():
    return b2p.simulate(users=8000, items=300, events=50_000, days=14)


@pytest.fixture(scope="module")
def split(log):
    data = b2p.Dataset.from_frame(*log, horizon="1d")
    split = split_at(data, data.now - DAY)
    return replace(split, train=split.train.remembering())


def lists(model, split):
    return listed_items(
        model.fit(split.train), split.train.state, split.users, 20, Rules(split.repeats)
    )


def mean_ap(model, split):
    return Hits.of(lists(model, split), split.truth).average_precision().mean()


def test_it_beats_the_simple_models_on_a_simulated_service(split):
    rivals = [EASE(), *(Trending(half_life=steps) for steps in (0.1, 0.5, 2))]
    assert mean_ap(Auto(), split) > max(mean_ap(rival, split) for rival in rivals)


def test_it_says_what_it_chose(split):
    notes = "\n".join(Auto().fit(split.train).notes)
    assert "learnt from 11 earlier steps of 1d" in notes
    for group in ("New users", "Cold users", "Regular users"):
        assert f"  {group}" in notes


def test_a_budget_cuts_the_steps(split):
    assert "from 2 earlier steps of" in Auto(budget=0).fit(split.train).notes[0]


def test_a_log_with_no_times_learns_from_held_out_items(log):
    data = b2p.Dataset.from_frame(log[0].drop("timestamp"))
    split = next(ByUser(hold_out=0.2).splits(data))
    assert "no times" in Auto().fit(split.train).notes[0]
    assert mean_ap(Auto(), split) > max(0.98 * mean_ap(EASE(), split), mean_ap(Popularity(), split))


def test_dates_alone_are_enough(log):
    data = b2p.Dataset.from_frame(log[0].with_columns(pl.col("timestamp").dt.date()))
    split = split_at(data, data.now - DAY)
    assert mean_ap(Auto(), split) > mean_ap(Trending(), split)


def test_the_guard_drops_a_mix_that_fails_and_keeps_one_that_works(split):
    mix = Auto().fit(split.train)
    step, used = Step.of(split, mix, repeats=False), np.ones(len(FEATURES), bool)
    upside_down = weights_of({"trend 1": -5})
    weights, findings = guarded(upside_down, [(step, upside_down)], used)
    assert [finding.share for finding in findings] == [0, 0, 0]
    assert step.average_precision(weights).mean() >= mean_ap(Trending(half_life=1), split) * 0.98
    _, findings = guarded(mix.weights, [(step, mix.weights)], used)
    assert findings[-1].share > 0


def test_repeats_are_ranked_by_frequency_and_recency():
    """Each shopper buys a staple most days, has given up another, and tried a third once."""
    rng, rows = np.random.default_rng(0), []
    for user in range(300):
        staple, dropped, once = rng.choice(60, 3, replace=False).tolist()
        rows += [(user, staple, day + 0.5) for day in range(20) if rng.random() < 0.7]
        rows += [(user, dropped, day + 0.5) for day in range(rng.integers(4, 9))]
        rows += [(user, once, rng.random() * 20)]
    events = events_of(*rows)
    recommender = b2p.fit(b2p.Dataset.from_frame(events, horizon="1d"))
    top = recommender.recommend(k=1, repeats=True)
    staples = events.group_by("user_id", "item_id").len().sort("len").group_by("user_id").last()
    assert top.join(staples, on=["user_id", "item_id"]).height > 0.97 * 300
    assert set(top["source"]) == {"repeat"}


def test_diversity_buys_coverage_from_the_bottom_of_the_list(split):
    plain, some, most = (lists(Auto(diversity=d), split) for d in (0, 0.1, 0.5))
    np.testing.assert_array_equal(some[:, :18], plain[:, :18])
    assert len(np.unique(plain)) < len(np.unique(some)) <= len(np.unique(most))
    assert mean_ap(Auto(diversity=0.1), split) > 0.97 * mean_ap(Auto(), split)


@pytest.fixture(scope="module")
def varied(log, split):
    recommender = b2p.fit(split.train, Auto(diversity=0.2, explore=0.1))
    genres = log[1]["genres"].explode().drop_nulls().unique().sort()
    recommender.update(items=[{"item_id": 9000 + at, "genres": [g]} for at, g in enumerate(genres)])
    return recommender, genres


def test_exploration_takes_its_share_and_follows_genres(log, varied):
    recommender, genres = varied
    shown = recommender.recommend()
    explored = shown.filter(source="exploration")
    assert explored.height == shown.height / 10
    assert explored["item_id"].min() >= 9000
    comedies = log[1].filter(pl.col("genres") == [genres[0]])["item_id"][:6]
    first = recommender.recommend(history=comedies).filter(source="exploration")["item_id"][0]
    assert first == 9000


def test_varied_lists_keep_the_contract(varied, tmp_path):
    recommender, _ = varied
    users = recommender.recommend(k=1)["user_id"][:50]
    shown = recommender.recommend(users, k=30, deny=[9001])
    assert not shown.select("user_id", "item_id").is_duplicated().any()
    assert shown.select((pl.col("score").diff().over("user_id") <= 0).all()).item()
    assert 9001 not in shown["item_id"]
    recommender.save(tmp_path / "m.b2p")
    loaded = b2p.load(tmp_path / "m.b2p")
    for (user,), own in shown.group_by("user_id"):
        assert not set(own["item_id"]) & set(recommender.history(user)["item_id"])
        assert loaded.recommend_for(user, k=19, deny=[9001]) == own["item_id"][:19].to_list()


def test_unknown_parts_are_refused():
    with pytest.raises(b2p.InputError, match=r"without takes any of .* not 'luck'"):
        Auto(without="age,luck")


def test_exploration_is_for_items_that_nobody_has_had():
    events = events_of(("a", "liked", 0, 5.0), ("b", "disliked", 1, 1.0)).drop("timestamp")
    items = pl.DataFrame({"item_id": ["liked", "unheard"], "published": ["2020-01-01"] * 2})
    data = b2p.Dataset.from_frame(events, items, min_rating=4)
    shown = b2p.fit(data, Auto(explore=1)).recommend("new")
    assert shown.filter(source="exploration")["item_id"].to_list() == ["unheard"]


@pytest.mark.parametrize("days", [None, 0, 1])
def test_an_event_does_not_remake_the_lift_where_times_are_coarse(days, tmp_path, monkeypatch):
    events, items = random_log(0)
    events, day = events.with_columns(pl.col("timestamp").dt.date()), {}
    if days is not None:
        day = {"timestamp": str(events["timestamp"].max() + timedelta(days=days))}
    recommender = b2p.fit(
        b2p.Dataset.from_frame(events if day else events.drop("timestamp"), items)
    )
    recommender.update({"user_id": "new", "item_id": "i1", **day})
    before = recommender.recommend("new")
    with monkeypatch.context() as patch:
        patch.delattr("b2p.models.auto.lift.Lift.of")
        recommender.update({"user_id": "new", "item_id": before["item_id"][0], **day})
        after = recommender.recommend("new")
    assert before["item_id"][0] not in after["item_id"]
    recommender.save(tmp_path / "model.b2p")
    assert_frame_equal(b2p.load(tmp_path / "model.b2p").recommend("new"), after)
