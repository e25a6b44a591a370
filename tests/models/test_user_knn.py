"""user-knn's lists against the formula on dense arrays."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

import b2p
from b2p.models import B2P, UserKNN
from b2p.ranking.queries import Queries
from tests.logs import all_scores, events_of, matrices, random_data


def plainly(data, model, users):
    x, histories = matrices(data)[0], data.interest
    n, latest = x.sum(axis=1), np.maximum.reduceat(histories.last, histories.offsets[:-1])
    shared = x[users] @ x.T
    s = (shared / (np.sqrt(np.outer(n[users], n)) + model.shrink)).astype(np.float32)
    s[(shared == n) | (s < model.min_similarity)] = 0
    for row in s:
        row[np.lexsort((-latest, -row))[model.neighbours :]] = 0
    return s @ x


@given(
    seed=st.integers(0, 10**6),
    neighbours=st.sampled_from([1, 4, 10**9]),
    shrink=st.sampled_from([0, 3]),
    floor=st.sampled_from([0, 0.31]),
)
def test_equals_the_formula_with_ties_to_the_later_user(seed, neighbours, shrink, floor):
    data = random_data(seed, users=70, items=15, events=220, days=1000)
    model = UserKNN(neighbours=neighbours, shrink=shrink, min_similarity=floor)
    expected = plainly(data, model, np.arange(len(data.users)))
    np.testing.assert_allclose(all_scores(model.fit(data), data), expected, rtol=1e-5)


@pytest.mark.parametrize("shrink", [0, 5])
def test_a_search_that_stops_early_misses_nobody(shrink):
    """Enough users for several tiles, each with an event in a second of their own."""
    rng, users = np.random.default_rng(0), 40_000
    who = np.arange(users).repeat(rng.geometric(0.25, users))
    items, seconds = (60 * rng.random(len(who)) ** 2).astype(int), rng.permutation(users)[who]
    events = pl.DataFrame({"user_id": who, "item_id": items, "timestamp": 1_700_000_000 + seconds})
    data, model = b2p.Dataset.from_frame(events), UserKNN(neighbours=7, shrink=shrink)
    some = np.arange(0, users, 500, dtype=np.int32)
    (term,) = model.fit(data).terms(Queries.of_users(data.state, some))
    found = term.table.matrix.scipy(60).toarray()
    np.testing.assert_allclose(found, plainly(data, model, some), rtol=1e-5)


def test_users_with_nothing_to_add_take_no_neighbours_place():
    twins = [(f"twin{n}", item, 1) for n in range(5) for item in "ab"]
    events = events_of(*twins, *[("v", item, 0) for item in "abc"], ("w", "d", 2), ("x", "d", 2))
    fitted = b2p.fit(b2p.Dataset.from_frame(events), UserKNN(neighbours=1))
    assert fitted.recommend("twin0").row(0)[1:] == ("c", 1, pytest.approx(2 / 6**0.5), "user-knn")
    assert fitted.similar("a")["item_id"][0] == "b"


def test_as_backbone():
    data = random_data(0)
    lists = b2p.fit(data, B2P(backbone=UserKNN(), kappa=1e-6)).recommend("u1")
    assert lists.row(0)[-2:] == (pytest.approx(1, abs=1e-4), "user-knn")


def test_agrees_with_irspack_where_no_neighbour_is_dropped():
    irspack = pytest.importorskip("irspack")
    data = random_data(3)
    x = matrices(data)[0]
    peer = irspack.CosineUserKNNRecommender(csr_matrix(x), shrinkage=2, top_k=len(x)).learn()
    found = all_scores(UserKNN(shrink=2).fit(data), data)
    np.testing.assert_allclose(found[x == 0], peer.get_score(np.arange(len(x)))[x == 0], rtol=1e-4)
