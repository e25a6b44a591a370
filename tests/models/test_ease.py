import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import b2p
from b2p.models import EASE, ease, leading_items
from tests.logs import all_scores, events_of, matrices, random_data, scaled, triple_sum


def constrained_solve(x, target, l2):
    """Each column of B by ridge regression on the other items."""
    b = np.zeros((x.shape[1], x.shape[1]))
    for i in range(len(b)):
        others = np.arange(len(b)) != i
        stacked = np.vstack([x[:, others], np.sqrt(l2) * np.eye(len(b) - 1)])
        b[others, i] = np.linalg.lstsq(stacked, np.r_[target[:, i], np.zeros(len(b) - 1)])[0]
    return b


@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 0.1, 2]),
    st.sampled_from(["raw", "pairs", "max"]),
    st.sampled_from([1, 50]),
)
def test_equals_constrained_least_squares(seed, kappa, scale, l2):
    data = random_data(seed, users=15, items=12, events=60)
    x, v = matrices(data)
    xc = kappa * scaled(triple_sum(x, v), x, scale)
    expected = x @ constrained_solve(x, x - xc, l2) + xc
    scores = all_scores(EASE(l2=l2, kappa=kappa, scale=scale).fit(data), data)
    np.testing.assert_allclose(scores, expected, atol=1e-4 * max(1, xc.max()))


def test_several_panels_and_blocks(monkeypatch):
    monkeypatch.setattr(ease, "_PANEL", 96)
    data = random_data(0, users=150, items=300, events=700)
    x, v = matrices(data)
    xc = 0.5 * scaled(triple_sum(x, v), x, "pairs")
    p = np.linalg.inv(x.T @ x + 5 * np.eye(300))
    pa = p @ x.T @ xc
    b = np.eye(300) - pa - p * ((1 - pa.diagonal()) / p.diagonal())
    scores = all_scores(EASE(l2=5, kappa=0.5).fit(data), data)
    np.testing.assert_allclose(scores, x @ b + xc, atol=1e-4)


def test_lists_match_irspack():
    irspack = pytest.importorskip("irspack", reason="the references extra has irspack")
    data = b2p.Dataset.from_frame(*b2p.simulate(users=3000, items=300, events=30000))
    x = data.interest.binary.scipy(len(data.catalogue))
    theirs = irspack.DenseSLIMRecommender(irspack.utils.sps.csr_matrix(x), reg=500).learn()
    scores = theirs.get_score_remove_seen(np.arange(3000))
    expected = data.catalogue.ids.values.to_numpy()[np.argsort(-scores)[:, :20]]
    ours = b2p.fit(data, EASE(l2=500)).recommend()
    np.testing.assert_allclose(ours["score"], -np.sort(-scores)[:, :20].ravel(), atol=1e-5)
    assert (ours["item_id"].to_numpy() == expected.ravel()).mean() > 0.999  # Near-ties may swap.


def test_without_sparse_a_large_catalogue_is_fitted_on_its_leading_items():
    data = random_data(1, users=200, items=200, events=2000)
    recommender = b2p.fit(data, EASE(l2=5, memory_gb=4.1 * 64**2 / 1e9, sparse=False))
    assert "only the leading 64" in recommender.notes[-1]
    x = matrices(data)[0][:, :64]
    scores = all_scores(recommender._scorer, data)
    np.testing.assert_allclose(scores[:, :64], x @ constrained_solve(x, x, 5), atol=1e-4)
    assert not scores[:, 64:].any()


def test_the_containers_limit_is_heeded_before_allocating(monkeypatch, tmp_path):
    (limit := tmp_path / "memory.max").write_text(f"{2 * 4 * 96**2}\n")
    monkeypatch.setattr("b2p.memory._CONTAINER_LIMITS", [limit])
    data = random_data(1, users=200, items=200, events=2000)
    assert leading_items.leading_items(data, 2.0, 8192, copies=1).items == 96
    assert leading_items.leading_items(data, 2.0, 8192, copies=2).items == 64
    limit.write_text("max\n")
    assert leading_items.leading_items(data, 2.0, 8192, copies=2).notes == ()


def test_a_singular_system_names_the_setting():
    events = [(user, item, 0) for user in range(300) for item in range(3)]
    with pytest.raises(b2p.InputError, match="l2=1e-06 is too small"):
        b2p.fit(b2p.Dataset.from_frame(events_of(*events)), EASE(l2=1e-6))
