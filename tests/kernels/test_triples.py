import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit
from scipy.stats import chisquare

from b2p.kernels.arrays import Sparse
from b2p.kernels.triples import climb, draw_triples

GROUPS = np.arange(12, dtype="i4") % 2
POOLS = Sparse.ones(np.array([0, 6, 12]), GROUPS.argsort(kind="stable").astype("i4"))


def drawn(ratings):
    """The triples of each group, for 3,000 users who all have these ratings."""
    x = Sparse.of(csr_array(np.tile(ratings, (3000, 1))))
    triples = np.full((len(x.columns), 3), -1, "i4")
    starts, ends = draw_triples(x, 1, 3000, GROUPS, POOLS, 7, triples)
    return [triples[start:end] for start, end in zip(starts, ends, strict=True)]


def test_the_other_item_is_uniform_over_those_of_the_group_that_the_user_lacks():
    for group, triples in enumerate(drawn([1.0, 1, 1] + [0] * 9)):
        assert triples[:, 0].min() >= 1
        assert set(triples[:, 1]) == ({0, 2}, {1})[group]
        others, counts = np.unique(triples[:, 2], return_counts=True)
        assert others.tolist() == ([4, 6, 8, 10], [3, 5, 7, 9, 11])[group]
        assert chisquare(counts).pvalue > 0.01


def test_an_item_of_lower_value_is_worse_too():
    triples = drawn([5.0, 0, 3, 0, 3] + [0] * 7)[0]
    assert {(i, j) for _, i, j in triples.tolist() if j < 5} == {(0, 2), (0, 4)}


def test_an_item_with_no_value_is_only_better_than_those_that_are_lacked():
    pairs = drawn([np.nan, 0, 3] + [0] * 9)[0][:, 1:]
    assert (set(pairs[:, 0]), set(pairs[:, 1])) == ({0, 2}, {4, 6, 8, 10})


def test_steps_follow_the_gradient():
    rng = np.random.default_rng(0)
    users, items, biases = (rng.normal(0, 0.3, s).astype("f4") for s in ((3, 64), (5, 64), (5, 16)))
    # So few triples are taken in order.
    triples = np.array(
        [[rng.integers(3), *rng.choice(5, 2, replace=False)] for _ in range(8)], "i4"
    )
    p, q, b = users.astype(float), items.astype(float), biases[:, 0].astype(float)
    for u, i, j in triples:
        miss = expit(p[u] @ (q[j] - q[i]) + b[j] - b[i])
        p[u], q[i], q[j], b[i], b[j] = (
            old + 0.1 * (miss * slope - 0.05 * old)
            for old, slope in [
                (p[u], q[i] - q[j]),
                (q[i], p[u]),
                (q[j], -p[u]),
                (b[i], 1),
                (b[j], -1),
            ]
        )
    climb(triples, users, items, biases, 0.1, 0.05)
    for found, expected in (users, p), (items, q), (biases[:, 0], b):
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_every_triple_is_used_once():
    size = 101
    triples = np.array([[n, 2 * n, 2 * n + 1] for n in range(size)], "i4")
    users, items, biases = (np.zeros((2 * size, 32), "f4") for _ in range(3))
    climb(triples, users, items, biases, 1.0, 0.0)
    assert biases[:, 0].tolist() == [0.5, -0.5] * size
