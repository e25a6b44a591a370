import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from scipy.special import log_softmax

import b2p
from b2p.kernels.arrays import Sparse
from b2p.models import B2P, MultVAE

SMALL = MultVAE(hidden=16, latent=4, epochs=40, batch=64, learning_rate=0.02)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def data():
    """Three clubs: each user has four of their own club's ten items."""
    random = np.random.default_rng(0)
    rows = [(u, 10 * (u % 3) + i) for u in range(120) for i in random.choice(10, 4, replace=False)]
    events = pl.DataFrame(np.array(rows), ["user_id", "item_id"])
    items = pl.DataFrame({"item_id": range(30), "genres": [f"club {i // 10}" for i in range(30)]})
    return b2p.Dataset.from_frame(events, items)


def test_the_loss_is_the_formula(torch, monkeypatch):
    from b2p.models.mult_vae.training import Network

    network = Network(5, replace(SMALL, dropout=0), torch.device("cpu"))
    monkeypatch.setattr(network, "_normal", lambda shape: torch.full(shape, 0.5))
    x = np.array([[1, 0, 1, 1, 0], [0, 1, 0, 0, 0]], float)
    w = [weights.detach().numpy() for weights in network.w]
    mu, log_variance = np.hsplit(np.tanh(x / np.sqrt([[3], [1]]) @ w[0]) @ w[1], 2)
    sigma = np.exp(log_variance / 2)
    misfit = -(x * log_softmax(np.tanh((mu + 0.5 * sigma) @ w[2]) @ w[3], axis=1)).sum()
    kl = ((mu**2 + sigma**2 - 1) / 2 - np.log(sigma)).sum()
    found = [loss.item() for loss in network.losses(Sparse.of(csr_array(x)))]
    assert found == pytest.approx([misfit, kl], rel=1e-4)


def test_it_learns_the_clubs(torch, data):
    recommender = b2p.fit(data, SMALL)
    lists = recommender.recommend(k=6)
    assert (lists["item_id"] // 10 == lists["user_id"] % 3).mean() > 0.98
    assert set(recommender.similar(12, k=9)["item_id"]) == set(range(10, 20)) - {12}


def test_a_seed_gives_one_model_and_leaves_the_callers_random_state(torch, data):
    before = torch.get_rng_state()
    first, again, other = (replace(SMALL, epochs=2, seed=s).fit(data).logits for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("rate", [30, 1e9])
def test_divergence_names_the_setting(torch, data, rate):
    with pytest.raises(b2p.InputError, match="diverged at learning_rate="):
        replace(SMALL, learning_rate=rate).fit(data)


def test_a_cut_catalogue_is_reported(torch, data):
    recommender = b2p.fit(data, replace(SMALL, max_items=12, max_updates=2))
    assert "leading 12 of 30 items (max_items)" in recommender.notes[-1]
    assert recommender.recommend().filter(source="mult-vae")["item_id"].n_unique() == 12


def test_as_backbone_with_infusion(torch, data):
    best = b2p.fit(data, B2P(backbone=SMALL, kappa=0.25, scale="max")).recommend(k=1)
    assert best["score"].to_list() == pytest.approx([1.25] * 120)
    # With no warm user there is nothing to train on, and every list is 2P's.
    cold = b2p.fit(data, B2P(backbone=SMALL, theta=9))
    assert len(cold.recommend_for(history=range(12), k=5)) == 5


def test_a_saved_model_scores_without_torch(torch, data, tmp_path):
    recommender = b2p.fit(data, replace(SMALL, epochs=2))
    recommender.save(tmp_path / "model.b2p")
    code = "import sys; sys.modules['torch'] = None; import b2p; "
    code += "print(b2p.load(sys.argv[1]).recommend_for(7))"
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "model.b2p"])
    assert printed.decode().strip() == str(recommender.recommend_for(7))


def test_missing_torch_names_the_install_command(data, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(b2p.InputError, match=r"pip install '\.\[torch\]'"):
        SMALL.fit(data)
