import numpy as np
import pytest

import b2p
from b2p.data.splits import ByTime
from b2p.kernels.arrays import Sparse
from b2p.kernels.pruning import READ, companions, strongest
from b2p.metrics.hits import Hits
from b2p.models import B2P, EASE
from b2p.models.sparse_ease import LONG
from b2p.ranking.batches import listed_items
from tests.logs import all_scores, matrices, random_data


def weights(data, **settings):
    table = EASE(**settings).fit(data).scorer.weights
    return table.matrix.scipy(len(data.catalogue)).toarray(), table.matrix


def share_of_dense(data, share):
    return share * 4 * len(data.catalogue) ** 2 / 1e9


@pytest.mark.parametrize("k", [1, 5, 40, 100])
def test_the_strongest_entries_are_kept(k):
    from scipy.sparse import csr_array

    rng = np.random.default_rng(k)
    dense = (rng.normal(size=(9, 80)) * (rng.random((9, 80)) < 0.7)).astype("f4")
    ranks = np.argsort(np.argsort(-abs(dense), axis=1), axis=1)
    kept = strongest(Sparse.of(csr_array(dense)), k).scipy(80).toarray()
    np.testing.assert_array_equal(kept, dense * (ranks < k))


@pytest.mark.parametrize(("light", "counted"), [(1, True), (9, False)])
def test_a_slight_user_counts_only_where_there_is_little_else(light, counted):
    from scipy.sparse import csr_array

    x = Sparse.of(csr_array([[1, 1, 0]] * light + [[1, 0, 1]]))
    weights = np.array([1] * light + [0.01], "f4")
    row = companions(x.transposed(3), x, weights, 2, 0, 1).scipy(3).toarray()[0]
    np.testing.assert_allclose(row, [0, light, 0.01 * counted])


def test_a_crawler_counts_for_its_leading_items_alone():
    items = 400_000
    columns = np.concatenate([np.arange(items), [5, READ + 5, items - 1]]).astype(np.int32)
    x, weights = Sparse.ones(np.array([0, items, items + 3]), columns), np.array([2**-10, 1], "f4")
    rows = companions(x.transposed(items), x, weights, 3, items - 20_000, items).scipy(items)
    assert dict(rows[-2].todok().items()) == dict.fromkeys(range(3), 2**-10)
    assert dict(rows[-1].todok().items()) == {0: 2**-10, 5: 1 + 2**-10, READ + 5: 1}


def test_the_weights_are_those_of_the_formula():
    data, head, l2 = random_data(1, users=500, items=600, events=1500), 32, 5
    x = matrices(data)[0]
    p = np.linalg.inv(x[:, :head].T @ x[:, :head] + l2 * np.eye(head))
    expected = np.zeros((x.shape[1],) * 2)
    expected[:head, :head] = np.eye(head) - p / p.diagonal()
    damped = x.T @ (x / (1 + (x.sum(axis=1, keepdims=True) / LONG) ** 2))
    np.fill_diagonal(damped, 0)
    left = (damped - damped[:, :head] @ expected[:head]) * (damped > 0)
    expected[head:] = left[head:] / (x.sum(axis=0)[head:, None] + l2)
    expected[:head, head:] = p.diagonal()[:, None] * left[head:, :head].T
    found, _ = weights(data, l2=l2, memory_gb=share_of_dense(data, 0.7), exact_items=head)
    # Rows with more neighbours than a tail row holds are cut, and the best of a column is added.
    whole = np.flatnonzero((damped > 0).sum(axis=1) <= 64)
    cells = np.ix_(*[np.union1d(np.arange(head), whole)] * 2)
    assert len(whole) > 400
    np.testing.assert_allclose(found[cells], expected[cells], atol=1e-5)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5])
@pytest.mark.parametrize("exact", [64, 8192])
def test_every_item_with_evidence_is_in_reach_within_the_budget(share, exact):
    data = random_data(2, users=600, items=500, events=3000)
    budget = share_of_dense(data, share)
    b, stored = weights(data, memory_gb=budget, exact_items=exact)
    x = matrices(data)[0]
    accompanied = x[x.sum(axis=1) > 1].any(axis=0)
    np.testing.assert_array_equal((b > 0).any(axis=0), accompanied)
    assert not b.diagonal().any()
    assert sum(array.nbytes for array in stored) <= budget * 1e9


def test_a_budget_that_cannot_be_met_says_what_would_do():
    data = random_data(2, users=600, items=500, events=3000)
    with pytest.raises(b2p.InputError, match="memory_gb of at least") as refusal:
        b2p.fit(data, EASE(memory_gb=1e-6))
    b2p.fit(data, EASE(memory_gb=float(str(refusal.value).split()[-1])))


def test_an_infused_head_is_exact_but_for_what_is_pruned():
    data = random_data(3, users=300, items=96, events=2500)
    dense = EASE(l2=5, kappa=0.3).fit(data)
    sparse = EASE(l2=5, kappa=0.3, memory_gb=share_of_dense(data, 0.9)).fit(data)
    b = sparse.scorer.weights.matrix.scipy(96).toarray()
    np.testing.assert_allclose(b[b != 0], dense.scorer.weights.values[b != 0], atol=1e-6)
    assert np.corrcoef(*(all_scores(s, data).ravel() for s in (dense, sparse)))[0, 1] > 0.9


def test_updates_rules_and_reasons_work_on_the_tail(tmp_path):
    data = random_data(4, users=600, items=500, events=3000)
    backbone = EASE(memory_gb=share_of_dense(data, 0.2), exact_items=32)
    b2p.fit(data, B2P(theta=0, backbone=backbone, kappa=0.001)).save(tmp_path / "model.b2p")
    recommender, ids = b2p.load(tmp_path / "model.b2p"), data.catalogue.ids.listed
    assert "solves for the leading 32" in recommender.notes[-1]
    x = matrices(data)[0]
    together = x.T @ x - np.diag(x.sum(axis=0))
    had = 300 + int(together[300:, 300:].max(axis=1).argmax())
    recommender.update({"user_id": "new", "item_id": ids[had]})
    first = recommender.recommend("new", 1, allow=ids[300:], reasons=True).row(0, named=True)
    assert together[had, ids.index(first["item_id"])] > 0
    assert (first["source"], first["because_id"]) == ("ease", ids[had])


def test_a_tenth_of_the_size_keeps_the_map_on_a_real_log(shared):
    data = b2p.Dataset.read(shared / "data/online-retail/events.parquet", horizon="28d")
    (split,) = ByTime("2011-08-01", 1).splits(data)
    exact, sparse = (
        Hits.of(
            listed_items(model.fit(split.train), split.train.state, split.users, 20), split.truth
        ).average_precision()[split.users >= 0]
        for model in (EASE(), EASE(memory_gb=share_of_dense(split.train, 0.1)))
    )
    assert sparse.mean() > 0.98 * exact.mean()
