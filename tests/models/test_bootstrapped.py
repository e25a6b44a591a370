import numpy as np
import polars as pl
import pytest

import b2p
from b2p.models import B2P, EASE, MODELS, Popularity, TwoP
from tests.logs import all_scores, events_of, matrices, random_data, scaled, triple_sum


def best_unseen_is_one(scores, x):
    best = np.where(x > 0, -np.inf, scores).max(axis=1, keepdims=True)
    return scores / np.where(best > 0, best, 1)


def sides(data, warm):
    """2P for everyone, and infused EASE from the warm users' rows alone."""
    x, v = matrices(data)
    xc = 0.1 * scaled(triple_sum(x, v), x, "pairs")
    p = np.linalg.inv(x[warm].T @ x[warm] + 3 * np.eye(x.shape[1]))
    pa = p @ x[warm].T @ xc[warm]
    b = np.eye(len(p)) - pa - p * ((1 - pa.diagonal()) / p.diagonal())
    return all_scores(TwoP().fit(data), data), x @ b + xc


@pytest.mark.parametrize("theta", [0, 2, 5, 1000])
def test_the_switch(theta):
    data = random_data(3, events=250)
    warm = data.interest.lengths > theta
    cold_scores, warm_scores = sides(data, warm)
    scores = all_scores(B2P(theta=theta, backbone=EASE(l2=3)).fit(data), data)
    np.testing.assert_allclose(scores, np.where(warm[:, None], warm_scores, cold_scores), atol=1e-5)


def test_a_weight_per_stratum():
    data = random_data(3, events=250)
    x, weights = matrices(data)[0], (0, 0, 0.25, 0.5, 1)
    w = np.take(weights, data.interest.lengths, mode="clip")[:, None]
    cold, warm = sides(data, w[:, 0] > 0)
    mix = (1 - w) * best_unseen_is_one(cold, x) + w * best_unseen_is_one(warm, x)
    expected = np.where(w == 0, cold, np.where(w == 1, warm, mix))
    scores = all_scores(B2P(weights=weights, backbone=EASE(l2=3)).fit(data), data)
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_another_backbone_is_scaled_before_infusion():
    data = random_data(4)
    x, v = matrices(data)
    plain = best_unseen_is_one(all_scores(Popularity().fit(data), data), x)
    scores = all_scores(B2P(theta=0, kappa=0.4, backbone=Popularity()).fit(data), data)
    np.testing.assert_allclose(
        scores, plain + 0.4 * scaled(triple_sum(x, v), x, "pairs"), atol=1e-5
    )


def test_sources_name_the_side():
    data = b2p.Dataset.from_frame(*b2p.simulate(users=3000, items=200, events=15000), horizon="1d")
    lengths = pl.DataFrame({"user_id": data.users.values, "n": data.interest.lengths})
    lists = b2p.fit(data, B2P()).recommend().join(lengths, on="user_id")
    assert set(lists.filter(pl.col("n") > 2)["source"]) == {"ease", "infusion"}
    assert set(lists.filter(pl.col("n") <= 2)["source"]) - {"fill"} == {
        "stratum-popularity",
        "infusion",
    }


def test_theta_is_learnt_where_the_backbone_starts_to_win():
    """Users with up to three items take the day's hit; longer ones stay in their own circle."""
    rng, rows = np.random.default_rng(0), []
    for user in range(3000):
        n, circle = user % 6 + 1, user % 7
        own = rng.permutation(8) + 8 * circle
        rows += [(user, f"i{item}", rng.random() * 7) for item in own[:n]]
        rows += [(user, "hit" if n <= 3 else f"i{own[n]}", 8.5 + user % 5 // 3)]
    data = b2p.Dataset.from_frame(events_of(*rows), horizon="1d", now="2024-03-11")
    scorer = B2P(theta="learn", backbone=EASE(l2=50)).fit(data)
    assert scorer.weights.tolist() == [0, 0, 0, 0, 1]
    assert scorer.notes[0].startswith("Learnt θ = 3")


def test_too_little_to_learn_from_keeps_the_papers_theta():
    data = b2p.Dataset.from_frame(events_of(("a", 1, 0), ("b", 2, 5)))
    assert b2p.fit(data, B2P(theta="learn")).notes[-1] == "Too little data to learn θ; it is 2."


@pytest.mark.parametrize("name", MODELS)
def test_any_model_is_a_backbone(name):
    if name == "mult-vae":
        pytest.importorskip("torch", reason="the torch extra is not installed")
    recommender = b2p.fit(random_data(5), b2p.models.create("b2p", {"backbone": name}))
    assert recommender.recommend(k=3).group_by("user_id").len()["len"].unique().to_list() == [3]
