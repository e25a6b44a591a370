"""A catalogue so wide that groups of blocks are skipped, and sparse entries are tried alone."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import b2p
from b2p.kernels.arrays import Sparse
from b2p.ranking.queries import Queries, Rules, item_bits
from b2p.ranking.summing import Term, top_k
from b2p.ranking.tables import DenseTable, FactorTable, SparseTable, padded_copy

USERS, ITEMS = 8, 70_001


@pytest.fixture(scope="module")
def state():
    events = pl.DataFrame({"user_id": np.arange(ITEMS) % USERS, "item_id": np.arange(ITEMS)})
    return b2p.Dataset.from_frame(events).state


@pytest.mark.parametrize("k", [1, 10, 700])
@pytest.mark.parametrize("seed", range(24))
def test_equals_a_full_sort(state, seed, k):
    rng, terms, scores = np.random.default_rng(seed), [], np.zeros((USERS, ITEMS))
    for kind in rng.choice(["dense", "sparse", "factors"], 3, p=[0.4, 0.5, 0.1]):
        width = rng.choice([900, 32_768, 32_769, 65_600, ITEMS, ITEMS])
        # Rows share their columns, so that entries meet, and at times cancel.
        filled = (rng.random((4, width)) < 0.5) & (rng.random(width) < rng.choice([0.002, 0.1]))
        table = rng.integers(-6, 9, (4, width)) * filled
        rows = rng.integers(-2, 4, (USERS, 4))
        scores[:, :width] += rows @ table
        if kind == "factors":
            factors = FactorTable(padded_copy(table.T))
            terms += [Term(kind, factors, factors.rows(padded_copy(rows)))]
        else:
            sparse = SparseTable(Sparse.of(csr_array(table)))
            held = DenseTable.of(table) if kind == "dense" else sparse
            terms += [Term(kind, held, Sparse.of(csr_array(rows)))]
    allowed = rng.random(ITEMS) < rng.choice([0.01, 1])
    rules = Rules(allowed=item_bits(allowed))
    queries = Queries.of_users(state, np.arange(USERS, dtype="i4"), rules)
    for user, (found, own) in enumerate(zip(top_k(terms, queries, k).items, scores, strict=True)):
        order = np.lexsort((state.ties[1], -own, own == 0))
        order = order[allowed[order] & ~np.isin(order, queries.seen.between(user, user + 1).items)]
        assert found[found >= 0].tolist() == order[:k].tolist()
