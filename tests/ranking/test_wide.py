"""A catalogue so wide that whole groups of blocks are skipped."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import b2p
from b2p.kernels.arrays import Sparse
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Term, top_k
from b2p.ranking.tables import DenseTable, FactorTable, SparseTable, padded_copy

USERS, ITEMS = 8, 70_001


@pytest.fixture(scope="module")
def state():
    events = pl.DataFrame({"user_id": np.arange(ITEMS) % USERS, "item_id": np.arange(ITEMS)})
    return b2p.Dataset.from_frame(events).state


@pytest.mark.parametrize("seed", range(12))
def test_equals_a_full_sort(state, seed):
    rng, terms, scores = np.random.default_rng(seed), [], np.zeros((USERS, ITEMS))
    for kind in rng.choice(["dense", "sparse", "factors"], 3):
        width = rng.choice([900, 32_768, 32_769, 65_600, ITEMS, ITEMS])
        table = rng.integers(-40, 60, (4, width)) * (rng.random((4, width)) < 0.002)
        rows = rng.integers(-2, 4, (USERS, 4))
        scores[:, :width] += rows @ table
        if kind == "factors":
            factors = FactorTable(padded_copy(table.T))
            terms += [Term(kind, factors, factors.rows(padded_copy(rows)))]
        else:
            sparse = SparseTable(Sparse.of(csr_array(table)))
            held = DenseTable.of(table) if kind == "dense" else sparse
            terms += [Term(kind, held, Sparse.of(csr_array(rows)))]
    queries = Queries.of_users(state, np.arange(USERS, dtype="i4"), Rules(repeats=True))
    for found, own in zip(top_k(terms, queries, 10).items, scores, strict=True):
        assert found.tolist() == np.lexsort((state.ties[1], -own, own == 0))[:10].tolist()
