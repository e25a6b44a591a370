import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from b2p.kernels.preference import preferring


@pytest.mark.parametrize("length", [1, 4, 60])
def test_is_close_to_the_optimum_over_all_pairs(length):
    rng = np.random.default_rng(length)
    q = rng.normal(0, np.linspace(0.6, 0.05, 32), (3000, 32))
    q -= q.mean(axis=0)
    variances, turn = np.linalg.eigh(q.T @ q / len(q))
    q = q @ turn
    b = q[:, -1] + rng.normal(0, 0.5, len(q))
    b -= b.mean()
    own, rho = np.argsort(-q @ rng.normal(size=32))[: 8 * length : 8], 0.2 + 0.01 * length

    def loss(x):
        scores = q @ x + b
        lags = scores - scores[own, None]
        misses = expit(lags) / len(q)
        slope = misses.sum(axis=0) @ q - misses.sum(axis=1) @ q[own] + rho * x
        return np.logaddexp(0, lags).mean(axis=1).sum() + rho * x @ x / 2, slope

    exact = minimize(loss, np.zeros(32), jac=True, method="L-BFGS-B").x
    moments = np.array([variances, b @ q / len(q), np.full(32, b.var())], "f4")
    out, offsets = np.zeros((2, 32), "f4"), np.array([0, 0, length])
    preferring(offsets, own.astype("i4"), q.astype("f4"), b.astype("f4"), moments, (0.2, 0.01), out)
    assert not out[0].any()
    assert np.linalg.norm(out[1] - exact) < 0.1 * np.linalg.norm(exact)

    def stated(x):
        tau = np.sqrt(1 + np.pi * (q @ x + b).var() / 8)
        return tau * np.logaddexp(0, -(q[own] @ x + b[own]) / tau).sum() + rho * x @ x / 2

    assert stated(out[1]) == pytest.approx(minimize(stated, exact).fun, rel=2e-3)
