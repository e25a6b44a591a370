"""What all the factor models do for their users."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import b2p
from b2p.kernels import tall
from b2p.models import ALS, B2P, BPR, SVD, FunkSVD, ImplicitALS
from b2p.models.factors import bpr, funk_svd
from tests.logs import all_scores, events_of

RANKING = [ImplicitALS(factors=4), BPR(factors=4, epochs=30)]
RATING = [SVD(factors=2), ALS(factors=4), FunkSVD(factors=2, learning_rate=0.02)]


def each(models):
    return pytest.mark.parametrize("model", models, ids=lambda model: model.name)


def rated(user, *pairs):
    return [{"user_id": user, "item_id": item, "rating": rating} for item, rating in pairs]


@each([*RANKING, *RATING, BPR(factors=4, epochs=30, negatives="popular", lower_rated=True)])
def test_a_new_user_is_folded_in(camps, model):
    recommender = b2p.fit(camps, model)
    for camp in (0, 1):
        history = [(2 * n + camp, 5.0) for n in range(3)]
        if model.name == "svd":  # It takes each missing rating for a neutral one, so it needs more.
            history = [(item, 5.0 if item % 2 == camp else 1.0) for item in range(50)]
        recommender.update(rated(900 + camp, *history))
        assert {item % 2 for item in recommender.recommend_for(900 + camp, k=10)} == {camp}


@each(RANKING + RATING)
def test_similar_items_are_the_nearest_by_cosine(camps, model):
    recommender = b2p.fit(camps, model)
    similar, q = recommender.similar(7, k=10), recommender._scorer.factors
    own, others = q[camps.state.items.position(7)], q[camps.state.items.find(similar["item_id"])]
    cosines = others @ own / np.linalg.norm(others, axis=1) / np.linalg.norm(own)
    np.testing.assert_allclose(similar["score"], cosines, atol=1e-5)
    assert set(similar["item_id"] % 2) == {1}
    assert set(recommender.similar(160, k=5)["source"]) == {"genres"}


@each(RANKING + RATING)
def test_items_without_a_vector_are_ignored_in_a_history(camps, model):
    recommender = b2p.fit(camps, model)
    recommender.update([{"user_id": 0, "item_id": item} for item in range(160, 260)])
    assert recommender.recommend_for(0, k=5) == b2p.fit(camps, model).recommend_for(0, k=5)


@each(RATING)
def test_predictions_beat_the_biases_and_fall_back_on_them(camps, model):
    ours, biases = b2p.fit(camps, model), b2p.fit(camps, "bias")
    pairs = [(user, item) for user in range(20) for item in range(160)]
    truth = np.array([4.5 if user % 2 == item % 2 else 1.5 for user, item in pairs])
    errors = [
        (fitted.predict(pairs)["prediction"] - truth).abs().mean() for fitted in (ours, biases)
    ]
    assert errors[0] < (0.95 if model.name == "svd" else 0.9) * errors[1]
    for fitted in ours, biases:
        fitted.update(rated(1, (500, 5.0)))
    strange = [(999, 3), (3, 999), (3, 160), (3, 500)]
    assert ours.predict(strange).equals(biases.predict(strange))


@each(RANKING)
def test_as_a_backbone_it_serves_warm_users_with_infusion(camps, model):
    plain = b2p.fit(camps, B2P(backbone=model, kappa=0)).recommend(0)
    assert plain.equals(b2p.fit(camps, model).recommend(0))
    infused = b2p.fit(camps, B2P(backbone=model, kappa=20))
    assert "infusion" in infused.recommend(0)["source"]
    assert model.name not in infused.recommend(history=[3])["source"]
    assert len(b2p.fit(camps, B2P(backbone=model, theta=999)).recommend_for(0)) == 20


@each(RANKING + RATING)
def test_threads_change_nothing_and_the_seed_does(camps, model, monkeypatch):
    for module, name in (bpr, "_BLOCK"), (funk_svd, "_BLOCK"), (tall, "_WORK"), (tall, "_ROWS"):
        monkeypatch.setattr(module, name, 64)
    fits = []
    for threads, seed in ("1", 0), ("3", 0), ("3", 1):
        monkeypatch.setenv("B2P_THREADS", threads)
        fits.append(replace(model, seed=seed).fit(camps).factors)
    assert np.array_equal(fits[0], fits[1])
    assert not np.array_equal(fits[0], fits[2])


def test_bpr_learns_as_well_in_shares(camps, monkeypatch):
    monkeypatch.setattr(bpr, "_BLOCK", 64)
    lists = b2p.fit(camps, RANKING[1]).recommend(k=5)
    assert (lists["user_id"] % 2 == lists["item_id"] % 2).mean() > 0.99


def test_bpr_can_learn_from_lower_ratings():
    rows = [(user, item, 0, 1.0 + item) for user in range(30) for item in range(5)]
    data = b2p.Dataset.from_frame(events_of(*rows))
    lists = b2p.fit(data, BPR(lower_rated=True)).recommend_for(0, repeats=True)
    assert lists == [4, 3, 2, 1, 0]


def test_popular_negatives_take_popularity_out_of_bprs_lists():
    data = b2p.Dataset.read(b2p.simulate(users=1500, items=150, events=9000)[0])
    audiences = data.state.popularity()
    uniform, popular = (
        audiences[all_scores(BPR(negatives=how, epochs=20).fit(data), data).argmax(axis=1)].mean()
        for how in ("uniform", "popular")
    )
    assert popular < 0.9 * uniform


@each([BPR(learning_rate=50), FunkSVD(learning_rate=5)])
def test_divergence_names_the_setting(camps, model):
    with pytest.raises(b2p.InputError, match=f"{model.name} diverged; lower learning_rate from 5"):
        model.fit(camps)


@each([*RATING, ImplicitALS(alpha=1e6, l2=1e-6), ALS(l2=1e-6), SVD(factors=99)])
@pytest.mark.parametrize("scale", [0, 1e-20, 1e6, 1e30])
def test_extremes_give_finite_scores_or_a_named_cause(model, scale):
    rows = [(n % 7, n % 11, n, scale * (n % 5)) for n in range(40)]
    try:
        outcome = b2p.fit(b2p.Dataset.from_frame(events_of(*rows)), model).recommend()
    except b2p.InputError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert "l2" in outcome or "learning_rate" in outcome
    else:
        assert outcome["score"].is_finite().all()
        assert outcome.height == 7 * 11 - 40


def test_a_penalty_that_leaves_nothing_is_noted(camps):
    assert not ImplicitALS().fit(camps).notes
    assert "l2=5000" in ImplicitALS(l2=5000).fit(camps).notes[0]


@each([*RATING, BPR(lower_rated=True)])
def test_a_log_without_ratings_is_refused(model):
    with pytest.raises(b2p.InputError, match="needs a rating column"):
        model.fit(b2p.Dataset.from_frame(events_of(("u", "i", 0))))


@each(RANKING + RATING)
def test_a_fit_that_would_not_fit_is_refused(camps, model, monkeypatch):
    monkeypatch.setattr("b2p.data.room.memory_limit", lambda: 10**6)
    model.fit(camps)
    with pytest.raises(b2p.InputError, match=r"needs .* GB .* lower factors"):
        replace(model, factors=1000).fit(camps)


def test_implicit_als_finds_irspacks_scores(camps):
    irspack = pytest.importorskip("irspack", reason="the references extra is not installed")
    x = camps.interest.binary.scipy(len(camps.catalogue))
    options = {"alpha0": 1.0, "reg": 100.0, "nu": 0.0, "loss_type": "ORIGINAL", "n_threads": 1}
    theirs = irspack.IALSRecommender(csr_matrix(10 * x), 2, train_epochs=50, **options).learn()
    ours = all_scores(ImplicitALS(factors=2, epochs=50).fit(camps), camps)
    np.testing.assert_allclose(ours, theirs.get_score_block(0, len(ours)), atol=1e-3)
