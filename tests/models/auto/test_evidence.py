"""Each piece of the mix against its plain formula."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from b2p.models import Auto
from b2p.models.auto import forecast, mix
from b2p.models.auto.lift import Lift
from b2p.models.auto.logit import EPSILON, Choices, fit_logit
from tests.logs import all_scores, matrices, random_data


def times(data, field):
    """Users × items, in steps before the latest event."""
    x, ages = data.interest, np.full(matrices(data)[0].shape, np.inf)
    ages[np.repeat(np.arange(x.rows), x.lengths), x.items] = data.state.latest - x.facts[field]
    return ages / data.horizon


def plain_lift(data):
    (x, v), ages = matrices(data), times(data, "first")
    ages -= ages.min()
    half_life = max(2, ages[x > 0].max())  # A small log needs all of its span.
    y = 0.5 ** (ages / half_life) * np.maximum(x.sum(axis=1, keepdims=True) - 1, 1) ** -0.25
    off = 1 - np.eye(x.shape[1])
    c = x.T @ y * y.sum() / (y**2).sum() * off
    shares = c.sum(axis=0) / c.sum()
    e = np.outer(c.sum(axis=1) / (1 - shares), shares) * off
    v /= np.maximum(v.sum(axis=1, keepdims=True), 1)
    by_genre = np.exp(v @ np.log((v.T @ c @ v + 10) / (v.T @ e @ v + 10)) @ v.T)
    return np.log(by_genre * (c + 2) / (by_genre * e + 2)) * off


@pytest.mark.parametrize("leading", [12, 5])
def test_lift_is_the_same_in_dense_and_in_sparse_columns(leading):
    data = random_data(0, items=12)
    lift = Lift.of(data.state, data.now, leading, genres=True)
    table = lift.tables[0].values[:, :12].copy()
    assert len(lift.tables) == 1 + (leading < 12)
    for sparse in lift.tables[1:]:
        table += sparse.matrix.scipy(12).toarray()
    np.testing.assert_allclose(table[lift.rows[:12]], plain_lift(data), atol=1e-4)


@given(st.integers(0, 10**6))
def test_scores_are_the_interpolated_sum(seed):
    data, rng = (
        random_data(seed, users=30, items=12, events=200, horizon="12h"),
        np.random.default_rng(seed),
    )
    scorer = Auto()._untrained(data)
    scorer.weights[:] = rng.normal(size=scorer.weights.shape)
    x, ages = matrices(data)[0], times(data, "last")
    away = ages.min(axis=1, keepdims=True)
    recent = 0.5 ** ((ages - away) / 2)
    rows = [w / np.sqrt(w.sum(axis=1, keepdims=True)) for w in (x, recent)]
    tables = plain_lift(data), 10 * scorer.ease.values[:12, :12]
    personal = np.array([row @ table for table in tables for row in rows])
    scores = all_scores(scorer, data)
    for u in range(len(x)):
        hats = [
            [np.interp(np.log(max(value, 1e-9)), np.log(knots), unit) for unit in np.eye(3)]
            for value, knots in ((x[u].sum(), mix.LENGTHS), (away[u, 0], mix.AWAYS))
        ]
        w = np.outer(*hats).ravel() @ scorer.weights[1:]
        features = np.vstack([forecast.item_features(data.state), personal[:, u]])
        expected = w[: len(features)] @ features
        known = x.any(axis=0)
        assert np.ptp((scores[u] - expected)[known]) < 2e-4  # up to a constant for each user


def test_trends_are_shares_of_decayed_users():
    data = random_data(3)
    for steps, shares in zip(
        forecast.HALF_LIVES.values(), forecast.trends(data.state), strict=False
    ):
        counts = (0.5 ** (times(data, "last") / steps)).sum(axis=0)
        np.testing.assert_allclose(shares, counts / counts.sum(), atol=1e-12)


def test_newtons_method_finds_the_minimum_that_scipy_finds(monkeypatch):
    monkeypatch.setattr("b2p.models.auto.logit._SETTLED", 1e-9)
    rng = np.random.default_rng(0)
    z, shares = rng.normal(size=(400, 6, 3)), rng.dirichlet([1, 1], 400)
    z[:, 0] += shares @ [[1, 0, -1], [0, 0.5, 0]]
    offsets, weights = rng.normal(size=(400, 6)), rng.random(400)
    prior, penalty = np.ones((2, 3)), np.array([[3.0, -2], [-2, 3]])

    def loss(flat):
        w = flat.reshape(2, 3)
        odds = np.exp(np.einsum("ecf,en,nf->ec", z, shares, w))
        p = odds[:, 0] / (odds * np.exp(offsets)).sum(axis=1)
        return -weights @ np.log(p + EPSILON) + np.trace((w - prior).T @ penalty @ (w - prior)) / 2

    arrays = [array.astype("f4") for array in (z, offsets, shares, weights)]
    parts = [Choices(*(array[half::2] for array in arrays)) for half in (0, 1)]
    found = fit_logit(parts, prior, penalty, prior)
    np.testing.assert_allclose(found.ravel(), minimize(loss, prior.ravel()).x, atol=2e-3)


def test_trends_are_the_same_on_several_threads(monkeypatch):
    alone = forecast.trends(random_data(3, items=300).state)
    monkeypatch.setattr("b2p.data.tallies._ENTRIES", 0)
    monkeypatch.setenv("B2P_THREADS", "3")
    np.testing.assert_array_equal(forecast.trends(random_data(3, items=300).state), alone)
