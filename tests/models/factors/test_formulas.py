"""Each model against its plain formula, on dense matrices."""

import numpy as np
import pytest

from b2p.models import ALS, SVD, FunkSVD, ImplicitALS
from b2p.models.factors import funk_svd
from tests.logs import all_scores, matrices, random_data


@pytest.fixture(scope="module")
def data():
    return random_data(3, users=40, items=25, events=900)


def centred(data, damping=5.0, users=True):
    """The ratings less the baseline, where they are rated, and the baseline."""
    rated, x = matrices(data)[0] > 0, data.state.histories
    ratings = np.zeros(rated.shape)
    ratings[rated] = x.ratings
    baseline = np.full(rated.shape, ratings[rated].mean())
    for axis in (0, 1)[: 1 + users]:
        excess = ((ratings - baseline) * rated).sum(axis, keepdims=True)
        baseline += excess / (rated.sum(axis, keepdims=True) + damping)
    return (ratings - baseline) * rated, rated, baseline


def regressions(fixed, weights, targets, penalties):
    return np.array(
        [
            np.linalg.solve(
                (fixed.T * w) @ fixed + penalty * np.eye(fixed.shape[1]), (w * t) @ fixed
            )
            for w, t, penalty in zip(weights, targets, penalties, strict=True)
        ]
    )


@pytest.mark.parametrize("baseline", ["bias", "item-mean"])
@pytest.mark.parametrize("factors", [3, 23, 50])
def test_svd(data, baseline, factors):
    r, _, base = centred(data) if baseline == "bias" else centred(data, 0, users=False)
    u, s, vt = np.linalg.svd(r, full_matrices=False)
    scores = all_scores(SVD(factors=factors, baseline=baseline).fit(data), data)
    np.testing.assert_allclose(scores, base + (u * s)[:, :factors] @ vt[:factors], atol=1e-3)


def test_svd_approaches_the_exact_one_where_it_must_iterate(camps):
    r, _, base = centred(camps)
    u, s, vt = np.linalg.svd(r, full_matrices=False)
    scores = all_scores(SVD(factors=4, iterations=40).fit(camps), camps)
    np.testing.assert_allclose(scores, base + (u * s)[:, :4] @ vt[:4], atol=1e-3)


def test_als_reaches_a_fixed_point_of_exact_solves(data):
    r, rated, base = centred(data)
    scorer = ALS(factors=5, l2=0.2, epochs=300).fit(data)
    q = scorer.factors[:, :5].astype(float)
    p = regressions(q, rated, r, 0.2 * rated.sum(1))
    assert np.abs(p @ q.T).max() > 1
    np.testing.assert_allclose(all_scores(scorer, data), base + p @ q.T, atol=1e-4)
    np.testing.assert_allclose(q, regressions(p, rated.T, r.T, 0.2 * rated.sum(0)), atol=2e-3)


@pytest.mark.parametrize(
    ("confidence", "times"),
    [("once", np.sign), ("count", np.abs), ("log", lambda n: np.log2(1 + n))],
)
def test_implicit_als(data, confidence, times):
    x = matrices(data)[0]
    counts = np.zeros(x.shape)
    counts[x > 0] = data.interest.counts
    c, q = 1 + 2 * times(counts), np.random.default_rng(0).random((x.shape[1], 4))
    for _ in range(400):
        p = regressions(q, c, x, [6] * len(x))
        q = regressions(p, c.T, x.T, [6] * len(q))
    model = ImplicitALS(factors=4, alpha=2, l2=6, confidence=confidence, epochs=400)
    np.testing.assert_allclose(all_scores(model.fit(data), data), p @ q.T, atol=5e-3)


@pytest.mark.parametrize("block", [10**6, 100])
def test_funk_svd(monkeypatch, block):
    data, blocks = random_data(3, users=20, items=70, events=700), []
    cut = funk_svd._blocks
    monkeypatch.setattr(funk_svd, "_BLOCK", block)
    monkeypatch.setattr(funk_svd, "_blocks", lambda *given: blocks.extend(cut(*given)) or blocks)
    scorer = FunkSVD(factors=3, learning_rate=0.03, l2=0.05, epochs=12).fit(data)

    r, rated, base = centred(data)
    shares = range(len(blocks))
    order = np.concatenate([blocks[s][(s + turn) % len(blocks)] for turn in shares for s in shares])
    pairs = order[["user", "item"]].tolist()
    assert len(blocks) == (1 if block > 100 else 2)
    assert sorted(pairs) == list(zip(*rated.nonzero(), strict=True))
    p, q = (np.zeros((size, 3)) for size in r.shape)
    for f in range(3):
        p[:, f], q[:, f] = 0.1, 0.1
        for u, i in pairs * 12:
            error, own, other = r[u, i] - p[u] @ q[i], p[u, f], q[i, f]
            p[u, f] += 0.03 * (error * other - 0.05 * own)
            q[i, f] += 0.03 * (error * own - 0.05 * other)
    q *= rated.any(axis=0)[:, None]
    np.testing.assert_allclose(scorer.factors[:, :3], q, atol=1e-4)
    folded = regressions(q, rated, r, 0.05 * rated.sum(1) + 1 / (0.03 * 12))
    np.testing.assert_allclose(all_scores(scorer, data), base + folded @ q.T, atol=1e-3)
