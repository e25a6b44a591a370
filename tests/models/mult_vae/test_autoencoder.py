"""Scoring, which needs no PyTorch."""

import dataclasses

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

import b2p
from b2p.kernels.arrays import Sparse
from b2p.models.mult_vae.autoencoder import Autoencoder, Layers
from b2p.ranking.queries import Queries

TRAINED = np.array([1, 2, 3, 5, 8, 13, 21], np.int32)  # of 70 items


@pytest.fixture(scope="module")
def data():
    return b2p.Dataset.from_frame(*b2p.simulate(users=150, items=70, events=900))


@pytest.fixture(scope="module")
def layers():
    random = np.random.default_rng(0)
    shapes = (8, 10), (11, 3), (4, 10), (11, 7)
    return Layers(*(random.standard_normal(shape, np.float32) for shape in shapes))


def everyone(data):
    return Queries.of_users(data.state, np.arange(len(data.users), dtype=np.int32))


def test_scores_are_the_networks_probabilities_and_other_items_are_ignored(data, layers):
    shape = len(data.users), len(data.catalogue)
    x = data.interest.binary.scipy(shape[1]).toarray()[:, TRAINED]
    expected = np.zeros(shape)
    for user in np.flatnonzero(x.any(axis=1)):
        h = np.tanh(np.append(x[user] / np.linalg.norm(x[user]), 1) @ layers.reading)
        h = np.tanh(np.append(np.append(h, 1) @ layers.mean, 1) @ layers.decoding)
        expected[user, TRAINED] = softmax(np.append(h, 1) @ layers.logits)
    assert 0 < x.any(axis=1).mean() < 1
    scorer = Autoencoder.of(TRAINED, layers, ())
    found = scorer.score(everyone(data), Sparse.of(csr_array(np.ones(shape))))
    np.testing.assert_allclose(found.reshape(shape), expected, rtol=1e-3)


def test_a_single_request_gets_the_same_bits_as_a_batch(data, layers):
    scorer = Autoencoder.of(TRAINED, layers, ())
    batch = scorer.best(everyone(data), 10)
    for user in range(len(data.users)):
        single = scorer.best(Queries.of_users(data.state, np.array([user], np.int32)), 10)
        np.testing.assert_array_equal(single.items[0], batch.items[user])
        np.testing.assert_array_equal(single.scores[0], batch.scores[user])


def test_a_new_user_has_no_evidence(data, layers):
    queries = Queries.of_users(data.state, np.array([-1], np.int32))
    lists = Autoencoder.of(TRAINED, layers, ()).best(queries, 5)
    assert [lists.names[source] for source in lists.sources[0]] == ["fill"] * 5


@pytest.mark.parametrize("shape", [(11, 30), (200, 32), (0, 32)])
def test_layers_that_the_kernel_would_misread_are_refused(layers, shape):
    with pytest.raises(ValueError, match="layer"):
        dataclasses.replace(Autoencoder.of(TRAINED, layers, ()), mean=np.zeros(shape, np.float32))
