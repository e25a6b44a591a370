"""Holzinger and Swineford's pupils, as semopy ships them.

The figures are those of lavaan 0.6.14 (estimator MLM) and of psych (principal axes, oblimin).
"""

import numpy as np
import pytest

from b2p.experiments.survey import analyze_survey
from tests.experiments.survey.studies import defined

semopy = pytest.importorskip("semopy", reason="needs b2p[experiments]")

CONSTRUCTS = {"visual": "x1 x2 x3", "textual": "x4 x5 x6", "speed": "x7 x8 x9"}
PUPILS = semopy.examples.holzinger39.get_data()


@pytest.fixture(scope="module")
def analysis():
    return analyze_survey(PUPILS, defined(CONSTRUCTS, scale=11, lowest=0))


def test_fit(analysis):
    fit = analysis.to_dict()["confirmatory"]["fit"]
    expected = {"chi2": 85.306, "df": 24, "cfi": 0.931, "rmsea": 0.092, "tli": 0.896}
    expected |= {"srmr": 0.065, "rmsea_low": 0.071, "rmsea_high": 0.114}
    assert {name: round(fit[name], 3) for name in expected} == expected


def test_loadings_and_their_robust_errors(analysis):
    model = analysis.findings.confirmation
    loadings = [0.7719, 0.4236, 0.5811, 0.8516, 0.8551, 0.8380, 0.5695, 0.7230, 0.6650]
    errors = [0.0662, 0.0571, 0.0535, 0.0249, 0.0215, 0.0226, 0.0519, 0.0452, 0.0443]
    assert list(model.loadings.values()) == pytest.approx(loadings, abs=1e-4)
    assert list(model.errors.values()) == pytest.approx(errors, abs=1e-4)
    assert model.correlations["textual"]["speed"] == pytest.approx(0.2830, abs=1e-4)
    assert model.ave["speed"] == pytest.approx(np.mean(np.square(loadings[6:])), abs=1e-4)


def test_reliability(analysis):
    x, found = PUPILS[["x1", "x2", "x3"]], analysis.findings.reliability["visual"]
    assert found.alpha == pytest.approx(1.5 * (1 - x.var().sum() / x.sum(axis=1).var()))
    assert (round(found.low, 2), round(found.high, 2)) == (0.55, 0.69)
    assert found.with_rest["x1"] == pytest.approx(x.x1.corr(x.x2 + x.x3))
    assert found.without["x1"] == pytest.approx(4 * x.x2.cov(x.x3) / (x.x2 + x.x3).var())
    # From lavaan's unstandardised loadings, factor variance and error variances.
    shared = (1 + 0.554 + 0.729) ** 2 * 0.809
    omega = shared / (shared + 0.549 + 1.134 + 0.844)
    assert analysis.findings.omega("visual") == pytest.approx(omega, abs=1e-3)


def test_exploration(analysis):
    found = analysis.findings.exploration
    assert (found.kmo, found.bartlett_chi2) == pytest.approx((0.7522446, 904.0971))
    assert (found.suggested_factors, found.factors, found.strays) == (3, list(CONSTRUCTS), {})
    assert found.loadings["x1"] == pytest.approx([0.592, 0.196, 0.031], abs=2e-3)
    assert found.loadings["x9"] == pytest.approx([0.382, 0.032, 0.456], abs=2e-3)


def test_scores(analysis):
    scores = analysis.scores()
    assert scores["speed"].to_numpy() == pytest.approx(PUPILS[["x7", "x8", "x9"]].mean(axis=1))
    # lavaan's are in the units of x1, in which the factor's variance is 0.809.
    expected = np.array([-0.8176752, 0.0495194]) / np.sqrt(0.809)
    assert scores["visual_factor"][:2].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_a_statement_under_the_wrong_construct_is_found():
    wrong = CONSTRUCTS | {"visual": "x1 x2 x3 x4", "textual": "x5 x6"}
    analysis = analyze_survey(PUPILS, defined(wrong, scale=11, lowest=0))
    assert analysis.findings.exploration.strays == {"x4": "textual"}
    assert "The factor model fits poorly" in analysis.text
