"""item-knn, hybrid-knn, p3alpha and rp3beta, each against its formula on dense arrays."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_matrix

import b2p
from b2p.kernels.arrays import Sparse
from b2p.models import B2P, HybridKNN, ItemKNN, P3Alpha, RP3Beta
from b2p.ranking.queries import Queries

ALL = 10**6


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    events = pl.DataFrame(
        {
            "user_id": random.integers(0, 80, 500),
            "item_id": (random.random(500) ** 2 * 36).astype(int),
            "timestamp": 1_700_000_000 + random.integers(0, 10 * 86_400, 500),
        }
    )
    genres = ["|".join(random.choice(list("abcd"), 2)) for _ in range(40)]
    items = pl.DataFrame({"item_id": range(40), "genres": genres})
    return b2p.Dataset.from_frame(events, items, horizon="1d")


def counts_of(data):
    counts = np.zeros((len(data.users), len(data.catalogue)))
    np.add.at(counts, (data.events.users, data.events.items), 1)
    return counts


def scores_of(model, data):
    shape = len(data.users), len(data.catalogue)
    queries = Queries.of_users(data.state, np.arange(shape[0], dtype=np.int32))
    return model.fit(data).score(queries, Sparse.of(csr_matrix(np.ones(shape)))).reshape(shape)


def cosine(z, shrink):
    norms = np.linalg.norm(z, axis=0)
    return z.T @ z / np.maximum(np.outer(norms, norms) + shrink, 1e-12)


def walks(x, alpha, beta):
    users = np.maximum(x.sum(axis=0), 1)
    to_user, to_item = x.T / users[:, None], x / x.sum(axis=1, keepdims=True)
    return (to_user**alpha * x.T) @ (to_item**alpha * x) / users**beta


def summed(x, s, k=ALL):
    s = s.astype(np.float32) * (1 - np.eye(len(s)))
    np.put_along_axis(s, np.argsort(-s, axis=1, kind="stable")[:, k:], 0, axis=1)
    return x @ s


@pytest.mark.parametrize(
    ("k", "shrink", "counts"), [(ALL, 0, False), (4, 3, False), (4, 3, True)], ids=str
)
def test_item_knn(data, k, shrink, counts):
    x = np.sign(counts_of(data))
    expected = summed(x, cosine(counts_of(data) if counts else x, shrink), k)
    found = scores_of(ItemKNN(neighbours=k, shrink=shrink, counts=counts), data)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_minimum_similarity(data):
    x = np.sign(counts_of(data))
    s = cosine(x, 0)
    found = scores_of(ItemKNN(shrink=0, min_similarity=0.31), data)
    np.testing.assert_allclose(found, summed(x, s * (s >= 0.31)), rtol=1e-5)


def test_hybrid_knn(data):
    x, v = np.sign(counts_of(data)), data.catalogue.classes.scipy(4).toarray()
    expected = summed(x, cosine(np.vstack([x, 1.5 * v.T]), 2), 6)
    found = scores_of(HybridKNN(neighbours=6, shrink=2, metadata_weight=1.5), data)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "alpha", "beta"),
    [
        (P3Alpha(), 1, 0),
        (P3Alpha(alpha=0), 0, 0),
        (RP3Beta(alpha=0.7, beta=0.6), 0.7, 0.6),
    ],
)
def test_random_walks(data, model, alpha, beta):
    x = np.sign(counts_of(data))
    np.testing.assert_allclose(scores_of(model, data), summed(x, walks(x, alpha, beta)), rtol=1e-5)


def test_a_worked_example():
    events = pl.DataFrame({"user_id": list("uuvvvw"), "item_id": list("ababca")})
    data = b2p.Dataset.from_frame(events)
    for model, expected in [
        (ItemKNN(shrink=0), [2 / 6**0.5, 1 / 3**0.5]),
        (P3Alpha(), [(1 / 2 + 1 / 3) / 3, 1 / 9]),
        (RP3Beta(beta=1), [(1 / 2 + 1 / 3) / 3 / 2, 1 / 9]),
    ]:
        like = b2p.fit(data, model).similar("a")
        assert like["item_id"].to_list() == ["b", "c"]
        assert like["score"].to_list() == pytest.approx(expected)
        assert set(like["source"]) == {model.name}


def test_only_the_hybrid_has_evidence_for_an_item_with_no_events(data):
    unseen = counts_of(data).sum(axis=0) == 0
    assert unseen.sum() == 4
    assert not scores_of(ItemKNN(), data)[:, unseen].any()
    assert scores_of(HybridKNN(), data)[:, unseen].any(axis=0).all()


def test_the_hybrid_without_metadata_is_item_knn():
    events, _ = b2p.simulate(users=200, items=50, events=900)
    data = b2p.Dataset.from_frame(events)
    np.testing.assert_array_equal(scores_of(HybridKNN(), data), scores_of(ItemKNN(), data))


@pytest.mark.parametrize("backbone", [ItemKNN(), HybridKNN(), P3Alpha(), RP3Beta()], ids=repr)
def test_as_backbone_the_best_unseen_item_scores_one_before_infusion(data, backbone):
    user = data.users.values[int(data.interest.lengths.argmax())]
    slight, strong = (
        b2p.fit(data, B2P(backbone=backbone, kappa=kappa)).recommend(user) for kappa in (1e-6, 100)
    )
    assert slight.row(0)[-2:] == (pytest.approx(1, abs=1e-4), backbone.name)
    assert strong["source"][0] == "infusion"


def test_agrees_with_irspack_where_no_neighbour_is_dropped(data):
    """irspack prunes by the item that is scored, so only the whole matrices are comparable."""
    irspack = pytest.importorskip("irspack")
    x = csr_matrix(np.sign(counts_of(data)))
    peers = {
        ItemKNN(shrink=3): irspack.CosineKNNRecommender(x, shrinkage=3, normalize=True, top_k=40),
        P3Alpha(): irspack.P3alphaRecommender(x),
        RP3Beta(beta=0.6): irspack.RP3betaRecommender(x, alpha=1, beta=0.6),
    }
    unseen = x.toarray() == 0
    for model, peer in peers.items():
        expected = peer.learn().get_score(np.arange(x.shape[0]))
        np.testing.assert_allclose(scores_of(model, data)[unseen], expected[unseen], rtol=1e-4)
