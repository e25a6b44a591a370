import numpy as np
from scipy.sparse import random_array

from b2p.kernels.arrays import Sparse
from b2p.kernels.products import invert, lower_gram


def test_gram_and_inverse():
    x = Sparse.of(random_array((500, 330), density=0.05, rng=0))
    dense = x.scipy(330).toarray()[:, :300]
    gram = lower_gram(x, x.transposed(330), 300)
    np.testing.assert_allclose(gram, np.tril(dense.T @ dense), atol=1e-5)
    gram += np.eye(300, dtype="f4")
    assert invert(gram)
    np.testing.assert_allclose(gram, np.linalg.inv(dense.T @ dense + np.eye(300)), atol=1e-5)


def test_counts_go_on_past_float32s_last_whole_number():
    x = Sparse(np.arange(4), np.zeros(3, "i4"), np.array([2**12, 1, 1], "f4"))
    assert lower_gram(x, x.transposed(1), 1)[0, 0] == 2**24 + 2
