"""The ranking kernel against a full sort."""

import mmap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from b2p.kernels.arrays import Sparse
from b2p.kernels.picks import PICK, pick_dense
from b2p.ranking.queries import Queries, Rules, item_bits
from b2p.ranking.summing import Term, scores_of, top_k
from b2p.ranking.tables import DenseTable, FactorTable, SparseTable, padded_copy
from tests.logs import matrices, random_data

USERS = 12


@pytest.fixture(scope="module", params=[5, 70, 1100])
def data(request):
    return random_data(0, users=USERS, items=request.param, events=300)


def random_term(rng, name, users, items):
    """Small whole numbers: sums are exact, and ties and zeros are common."""

    def matrix(*shape):
        return rng.integers(-3, 6, shape) * (rng.random(shape) < rng.choice([0.02, 0.3, 1]))

    rows, table = matrix(users, 6), matrix(6, rng.integers(1, items + 1))
    table = table * (rng.random(table.shape[1]) < 0.05) * 9 + table
    scale = rng.integers(-1, 3, users).astype("f4")
    dense = np.pad(scale[:, None] * rows @ table, [(0, 0), (0, items - table.shape[1])])
    if rng.random() < 1 / 3:
        factors = FactorTable(padded_copy(table.T))
        return Term(name, factors, factors.rows(padded_copy(rows)), scale), dense
    kind = DenseTable.of(table) if rng.random() < 0.5 else SparseTable(Sparse.of(csr_array(table)))
    return Term(name, kind, Sparse.of(csr_array(rows)), scale), dense


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(1, 5),
    k=st.sampled_from([1, 3, 20, 97, 5000]),
    repeats=st.booleans(),
    share=st.sampled_from([1, 0.5, 0.01]),
)
def test_equals_a_full_sort(data, seed, count, k, repeats, share):
    rng, x = np.random.default_rng(seed), matrices(data)[0]
    users, items = x.shape
    terms, parts = zip(
        *(random_term(rng, f"t{n}", users, items) for n in range(count)), strict=True
    )
    allowed, scores, places = rng.random(items) < share, sum(parts), data.state.ties[1]
    rules = Rules(repeats, item_bits(allowed))
    queries = Queries.of_users(data.state, np.arange(users, dtype="i4"), rules)
    lists = top_k(list(terms), queries, k)

    for u in range(users):
        open_ = np.flatnonzero(allowed & (repeats | (x[u] == 0)))
        expected = sorted(open_, key=lambda i: (scores[u, i] == 0, -scores[u, i], places[i]))[:k]
        assert lists.items[u].tolist() == expected + [-1] * (min(k, items) - len(expected))
        for rank, item in enumerate(expected):
            if scores[u, item]:
                shares = [part[u, item] or -np.inf for part in parts]
                assert lists.scores[u, rank] == scores[u, item]
                assert lists.sources[u, rank] == np.argmax(shares)
            else:
                assert lists.names[lists.sources[u, rank]] == "fill"
    given_items = Sparse.of(csr_array(np.ones_like(x)))
    np.testing.assert_array_equal(scores_of(list(terms), queries, given_items), scores.ravel())


def test_the_bound_on_factors_loses_no_item_that_meets_it(data):
    """Items that point the query's way score exactly their bound, but for rounding."""
    rng, items = np.random.default_rng(0), len(data.catalogue)
    x = rng.normal(size=96).astype("f4")
    table = FactorTable(x * (1 + 1e-7 * rng.integers(0, 9, (items, 1))).astype("f4"))
    term = Term("t", table, table.rows(x[None]))
    query = Queries.of_users(data.state, np.array([-1], "i4"))
    scores = scores_of([term], query, Sparse.of(csr_array(np.ones((1, items)))))
    expected = np.lexsort((data.state.ties[1], -scores))[:3]
    assert top_k([term], query, 3).items[0].tolist() == expected.tolist()


def test_rows_past_two_billion_cells_are_addressed_rightly():
    rows, width = 2**16 + 1, 2**15
    # Address space only: no page of it is touched.
    values = np.frombuffer(mmap.mmap(-1, 4 * rows * width, prot=mmap.PROT_READ), "f4")
    bounds, picks, spans = np.zeros((1, 32), "f4"), np.zeros(1, PICK), np.zeros(2, "i8")
    last = Sparse.one_per_row(np.array([rows - 1], "i4"))
    pick_dense(values.reshape(rows, width), bounds, bounds, last, np.ones(1, "f4"), spans, picks)
    assert picks["values"][0] - values.ctypes.data == 4 * 2**31
