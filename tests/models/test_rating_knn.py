"""The ratings that item-knn and user-knn predict, against the formula on dense arrays."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import b2p
from b2p.kernels.arrays import Sparse
from b2p.models import ItemKNN, UserKNN
from b2p.ranking.queries import Queries
from tests.logs import all_scores, events_of, random_data, random_log

both = pytest.mark.parametrize("kind", [ItemKNN, UserKNN])


def ratings_of(data):
    x = data.state.histories
    r = np.full((len(data.users), len(data.catalogue)), np.nan)
    r[np.arange(x.rows).repeat(x.lengths), x.items] = x.ratings
    return r


def plainly(r, model, favoured):
    """Rows are compared with rows. Of two that tie, the more `favoured` wins."""
    has = ~np.isnan(r)
    means = np.nansum(r, axis=1) / np.maximum(has.sum(axis=1), 1)
    centred = np.nan_to_num(r - means[:, None])
    norms = np.linalg.norm(centred, axis=1)
    s = centred @ centred.T / np.maximum(np.outer(norms, norms) + model.shrink, 1e-12)
    s = (s * (1 - np.eye(len(s)))).astype(np.float32)
    expected = np.full(r.shape, np.nan)
    for a, column in np.ndindex(r.shape):
        near = np.flatnonzero(has[:, column] & (s[a] >= max(model.min_similarity, 1e-6)))
        near = near[np.lexsort((-favoured[near], -s[a, near]))][: model.neighbours]
        if len(near) >= model.min_neighbours:
            expected[a, column] = means[a] + s[a, near] @ centred[near, column] / s[a, near].sum()
    return expected


def expected_of(data, model):
    r, x = ratings_of(data), data.state.histories
    if model.name == "item-knn":
        return plainly(r.T, model, -data.catalogue.id_places).T
    return plainly(r, model, np.maximum.reduceat(x.last, x.offsets[:-1]))


def all_predictions(scorer, data):
    users, items = len(data.users), len(data.catalogue)
    backwards = np.tile(np.arange(items, dtype="i4")[::-1], users)
    queries = Queries.of_users(data.state, np.arange(users, dtype="i4"))
    found = scorer.predict(queries, Sparse.ones(np.arange(users + 1) * items, backwards))
    return found.reshape(users, items)[:, ::-1]


@both
@given(
    seed=st.integers(0, 10**6),
    limits=st.sampled_from([(2, 1), (4, 2), (10**9, 1)]),
    shrink=st.sampled_from([0, 3]),
    floor=st.sampled_from([0, 0.21]),
)
def test_equals_the_formula(kind, seed, limits, shrink, floor):
    data = random_data(seed, users=20, items=12, events=130, days=1000)
    model = kind(
        neighbours=limits[0], min_neighbours=limits[1], shrink=shrink, min_similarity=floor
    )
    found = all_predictions(model.fit(data), data)
    np.testing.assert_allclose(found, expected_of(data, model), rtol=1e-5, atol=1e-5)


@both
def test_a_sparse_log_in_which_similarities_are_cleared_by_retracing(kind):
    pairs = [(n + step, 3 * n % 400 + shift) for n in range(0, 400, 2) for step, shift in
             [(0, 0), (0, 1), (1, 0), (1, 1), (1, 2), (2, 2)]]  # fmt: skip
    rng = np.random.default_rng(0)
    events = events_of(*[(u, i, at, float(rng.integers(1, 6))) for at, (u, i) in enumerate(pairs)])
    data = b2p.Dataset.from_frame(events.head(700))
    found = all_predictions(kind().fit(data), data)
    assert np.isfinite(found).sum() > 100
    np.testing.assert_allclose(found, expected_of(data, kind()), rtol=1e-5, atol=1e-5)


@both
def test_low_ratings_count_and_rows_without_one_do_not(kind):
    events, _ = random_log(0)
    pairs = events.select("user_id").unique().join(events.select("item_id").unique(), how="cross")
    unrated = pairs.head(30).join(events, on=pairs.columns, how="anti")
    mixed = b2p.Dataset.from_frame(pl.concat([events, unrated], how="diagonal"), min_rating=4)
    plain = b2p.Dataset.from_frame(events)
    assert_frame_equal(b2p.fit(mixed, kind()).predict(pairs), b2p.fit(plain, kind()).predict(pairs))


@both
def test_lists_ignore_ratings_unless_asked(kind):
    events, _ = random_log(0)
    rated, bare = (b2p.Dataset.from_frame(log) for log in (events, events.drop("rating")))
    assert_frame_equal(b2p.fit(rated, kind()).recommend(), b2p.fit(bare, kind()).recommend())
    with pytest.raises(b2p.InputError, match="rank_by=rating needs a rating column"):
        b2p.fit(bare, kind(rank_by="rating"))


@both
def test_ranking_by_rating_leaves_items_with_no_answer_to_the_fill(kind):
    data, model = random_data(1), kind(rank_by="rating", min_neighbours=2)
    expected = np.nan_to_num(expected_of(data, model))
    np.testing.assert_allclose(all_scores(model.fit(data), data), expected, rtol=1e-5, atol=1e-5)
    lists = b2p.fit(data, model).recommend(k=99)
    at = data.users.find(lists["user_id"]), data.catalogue.ids.find(lists["item_id"])
    scored = (lists["source"] == kind.name).to_numpy()
    assert 0 < scored.sum() < len(scored)
    np.testing.assert_allclose(lists["score"].filter(scored), expected[at][scored], atol=1e-5)
    assert not expected[at][~scored].any()
