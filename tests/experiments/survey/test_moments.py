import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from b2p.experiments.survey.moments import Moments, Unfit

SIGMA = np.array([[1, 0.6, 0.3], [0.6, 2, -0.4], [0.3, -0.4, 1.5]])


def test_estimates_maximise_the_likelihood_when_blanks_depend_on_answers():
    x = np.random.default_rng(0).multivariate_normal([1, 2, 3], SIGMA, 200)
    x[x[:, 0] > 1.3, 1] = np.nan
    gap = np.isnan(x[:, 1])

    def covariance(theta):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = theta[3:]
        return root @ root.T

    def loss(theta):
        mean, sigma = theta[:3], covariance(theta)
        part = multivariate_normal(mean[::2], sigma[::2, ::2]).logpdf(x[gap][:, ::2])
        return -multivariate_normal(mean, sigma).logpdf(x[~gap]).sum() - part.sum()

    best = minimize(loss, [1, 2, 3, *np.linalg.cholesky(SIGMA)[np.tril_indices(3)]])
    moments = Moments(x, "abc")
    found = moments.correlation * np.outer(moments.deviations, moments.deviations)
    assert found == pytest.approx(covariance(best.x), abs=1e-4)


def test_uncertainty_matches_the_spread_over_skewed_samples_with_blanks():
    random, root = np.random.default_rng(1), np.linalg.cholesky(SIGMA)
    a, b = np.triu_indices(3)
    estimates, claimed = [], []
    for _ in range(200):
        x = random.gamma(2, size=(300, 3)) @ root.T
        x[:, 1:][random.random((300, 2)) < 0.25] = np.nan
        moments = Moments(x, "abc")
        units = moments.deviations[a] * moments.deviations[b]
        estimates.append(moments.correlation[a, b] * units)
        claimed.append(moments.uncertainty.diagonal() * units**2)
    assert np.sqrt(np.mean(claimed, axis=0)) == pytest.approx(np.std(estimates, axis=0), rel=0.13)


def test_what_allows_no_covariances_is_named():
    x = np.random.default_rng(2).normal(size=(40, 4))
    with pytest.raises(Unfit, match="a, b and e are linearly dependent"):
        Moments(np.column_stack([x, x[:, 0] + x[:, 1]]), "abcde")
    x[:20, 0] = x[20:, 2] = np.nan
    with pytest.raises(Unfit, match="under 3 participants have both a and c"):
        Moments(x, "abcd")
