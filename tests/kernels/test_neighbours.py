import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from b2p.kernels.arrays import Sparse
from b2p.kernels.cohorts import cohorts_of
from b2p.kernels.neighbours import Similarity, nearest


def similarity_of(x, shrink=0.0):
    right, norms = Sparse.of(csr_array(x)), np.sqrt(np.square(x).sum(axis=0))
    return Similarity(right.transposed(x.shape[1]), right, norms, norms, shrink)


def plainly(x, shrink, k):
    norms = np.sqrt(np.square(x).sum(axis=0))
    s = (x.T @ x / np.maximum(np.outer(norms, norms) + shrink, 1e-9)).astype(np.float32)
    np.fill_diagonal(s, 0)
    np.put_along_axis(s, np.argsort(-s, axis=1, kind="stable")[:, k:], 0, axis=1)
    return s


# These reach both ways of selecting (short and long lists) and of scanning (thin and full rows).
@given(
    seed=st.integers(0, 2**16),
    items=st.sampled_from([1, 2, 40, 200]),
    density=st.sampled_from([0.0, 0.02, 0.4]),
    k=st.sampled_from([1, 3, 120, 10**9]),
    shrink=st.sampled_from([0.0, 5.0]),
)
def test_equals_the_dense_formula_with_ties_to_the_earlier_item(seed, items, density, k, shrink):
    random = np.random.default_rng(seed)
    x = (random.random((30, items)) < density) * random.integers(1, 3, (30, items)).astype(float)
    found = nearest(similarity_of(x, shrink), k)
    found.check()
    assert (found.values > 0).all()
    np.testing.assert_array_equal(found.scipy(items).toarray(), plainly(x, shrink, k))


@pytest.mark.parametrize("seed", range(6))
def test_features_that_most_items_share_change_nothing(seed):
    random, items = np.random.default_rng(seed), 1500
    shares = np.array([1, 0.9, 0.75, 0.01, 0.1] + [0.003] * 200)[seed % 2 :, None]
    x = (random.random((len(shares), items)) < shares).astype(float)
    x *= random.integers(1, 2 + seed // 3, x.shape)
    similarity, k = similarity_of(x, shrink=seed % 3), (3, 40, 1200)[seed % 3]
    assert np.count_nonzero(cohorts_of(similarity.right, similarity.b).weights.lengths) >= 2
    found = nearest(similarity, k).scipy(items).toarray()
    np.testing.assert_array_equal(found, plainly(x, seed % 3, k))


def test_a_feature_of_every_item_in_a_large_catalogue():
    items = 400_000  # 160 billion terms, one by one
    x = Sparse.ones(np.array([0, items]), np.arange(items, dtype=np.int32))
    found = nearest(Similarity(x.transposed(items), x, np.ones(items), np.ones(items), 1.0), 2)
    assert (np.sort(found.columns.reshape(-1, 2)[2:]) == [0, 1]).all()


def test_threads_do_not_change_the_result(monkeypatch):
    similarity = similarity_of((np.random.default_rng(0).random((50, 300)) < 0.1).astype(float))
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("B2P_THREADS", threads)
        results.append(nearest(similarity, 7))
    np.testing.assert_equal(*results)


def test_a_catalogue_too_large_for_a_dense_matrix():
    items = 400_000  # 640 GB as a dense matrix. User u has items 2u and 2u + 1.
    x = Sparse.ones(np.arange(0, items + 1, 2), np.arange(items, dtype=np.int32))
    found = nearest(Similarity(x.transposed(items), x, np.ones(items), np.ones(items), 1.0), 100)
    np.testing.assert_array_equal(found.columns, np.arange(items) ^ 1)
    assert (found.values == 0.5).all()
