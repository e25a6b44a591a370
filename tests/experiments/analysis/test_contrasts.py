"""Figures against SciPy, statsmodels, published values and simulation."""

import numpy as np
import polars as pl
import pytest
from scipy import integrate, optimize, stats

from b2p.experiments import Analysis, analyze
from b2p.experiments.analysis.sample import Outcome, Sample
from b2p.experiments.analysis.sequences import Mixture
from b2p.experiments.design import Design
from b2p.experiments.goals import Goal
from benchmarks.experiments.trials import false_winners


def contrast(variants, *outcome, **parts):
    sample = Sample("ab", variants.astype(np.uint8), {"y": Outcome(*outcome)}, **parts)
    return Analysis(sample, Design([Goal("y")])).tests["y"][0]


def converting(*arms):
    rows = [(f"v{at}", n < k) for at, (k, size) in enumerate(arms) for n in range(size)]
    return pl.DataFrame(rows, ["variant", "y"], orient="row")


def test_the_reference_values():
    found = analyze(converting((8502, 44700), (8279, 45489)), "y").to_dict()
    (row,) = found["comparisons"]
    assert row["p_value"] == pytest.approx(0.001554, abs=5e-7)
    assert stats.norm.ppf(row["p_value"] / 2) == pytest.approx(-3.164, abs=5e-4)
    assert row["lift"] == pytest.approx(8279 / 45489 / (8502 / 44700) - 1)
    assert found["sample_ratio"]["p_value"] == pytest.approx(0.00861, abs=5e-6)
    assert (found["verdict"]["winner"], found["sample_ratio"]["broken"]) == ("v0", False)


def test_koopmans_published_interval():
    """Koopman (1984): 36 of 40 against 16 of 80 gives a ratio from 2.94 to 7.15."""
    row = analyze(converting((16, 80), (36, 40)), "y").table().row(0, named=True)
    assert (row["lift_low"] + 1, row["lift_high"] + 1) == pytest.approx((2.94, 7.15), abs=0.005)


@pytest.mark.parametrize("arms", [(0, 0), (50, 50), (0, 9), (9, 0), (50, 40), (40, 50), (0, 50)])
def test_rates_at_their_ends(arms):
    result = analyze(converting(*((k, 50) for k in arms)), "y")
    row = result.to_dict()["comparisons"][0]
    table = [[k, 50 - k] for k in arms]
    p = 1 if arms[0] == arms[1] else stats.chi2_contingency(table, correction=False).pvalue
    assert row["p_value"] == pytest.approx(p)
    assert row["difference_low"] < (arms[1] - arms[0]) / 50 <= row["difference_high"] + 1e-12
    assert (
        row["lift_low"] is None
        or -1 <= row["lift_low"] <= row["lift"] + 1e-9 <= row["lift_high"] + 2e-9
    )
    assert "nan" not in str(result)


@pytest.mark.parametrize("offset", [0, 1e9, -5])
def test_means_have_welchs_test(offset):
    random = np.random.default_rng(0)
    treated = random.random(150_000) < 0.2
    y = offset + random.lognormal(0, 1 + 0.01 * treated)
    y[::50] = np.nan
    test, welch = (
        contrast(treated, y),
        stats.ttest_ind(y[treated], y[~treated], equal_var=False, nan_policy="omit"),
    )
    assert test.contrast.p_value == pytest.approx(welch.pvalue, rel=1e-3)
    assert test.once.difference == pytest.approx(tuple(welch.confidence_interval()), abs=1e-5)
    assert np.isnan(test.contrast.lift) == (offset < 0)


def test_a_metric_that_never_varies_is_no_evidence():
    treated = np.arange(999) % 2 == 1
    assert contrast(treated, np.full(999, 0.1)).contrast.p_value == 1
    assert contrast(treated, np.arange(999) * 0.1, np.arange(999) * 0.3).contrast.p_value == 1


def test_a_ratio_has_the_error_of_a_regression_clustered_by_user():
    import statsmodels.api as sm

    random = np.random.default_rng(1)
    treated, lists = random.random(3000) < 0.5, 1 + random.poisson(random.lognormal(0, 1, 3000))
    clicks = random.binomial(lists, random.beta(1 + 0.1 * treated, 5))
    user = np.repeat(np.arange(3000), lists)
    each = (clicks / lists)[user]  # A user's lists add up the same whichever were clicked.
    fit = sm.OLS(each, sm.add_constant(treated[user] * 1.0)).fit(
        cov_type="cluster", cov_kwds={"groups": user}
    )
    test = contrast(treated, clicks, lists)
    assert test.contrast.difference == pytest.approx(fit.params[1])
    assert test.once.difference == pytest.approx(tuple(fit.conf_int()[1]), abs=2e-5)


def test_cuped_is_the_analysis_of_covariance():
    import statsmodels.api as sm

    random = np.random.default_rng(2)
    treated, x = random.random(5000) < 0.3, random.normal(size=(2, 5000)) * [[1], [1e6]]
    y = 5 + 0.1 * treated + x[0] + x[1] / 2e6 + random.normal(size=5000)
    fit = sm.OLS(y, sm.add_constant(np.column_stack([treated, *x]))).fit(cov_type="HC0")
    covariates = {"one": x[0], "two": x[1], "again": 2 * x[0], "constant": np.full(5000, 0.1)}
    test = contrast(treated, y, covariates=covariates)
    assert test.once.difference == pytest.approx(tuple(fit.conf_int()[1]), abs=1e-4)
    assert test.contrast.variance_reduction == pytest.approx(1 - 1 / 2.25, abs=0.03)


@pytest.mark.parametrize("case", ["mean", "ratio", "cuped", "bandit"])
def test_the_lifts_interval_covers_the_truth(case):
    covered = 0
    for seed in range(500):
        random = np.random.default_rng(seed)
        rates, early = random.gamma(2, size=1500), np.arange(1500) < 750
        chance = np.where(early, 0.5, 0.9) if case == "bandit" else np.full(1500, 0.5)
        treated, lists = random.random(1500) < chance, 1 + random.poisson(rates)
        # The later users do more, which would flatter the variant that a bandit has come to favour.
        y = random.poisson(lists * rates * np.where(treated, 2, 1) * np.where(early, 1, 2))
        parts = {
            "cuped": {"covariates": {"x": lists * rates}},
            "bandit": {"probabilities": np.where(treated, chance, 1 - chance)},
        }.get(case, {})
        low, high = contrast(treated, y, lists if case == "ratio" else None, **parts).once.lift
        covered += low < 1 < high
    assert 0.925 <= covered / 500 <= 0.975


def test_the_mixture_is_the_integral_and_is_tightest_as_planned():
    mixture = Mixture(5.0)
    ratio, _ = integrate.quad(
        lambda m: np.exp(3 * m - m * m / 2) * stats.norm.pdf(m, 0, 5**0.5), -30, 30
    )
    assert mixture.p_value(3) == pytest.approx(1 / ratio)
    assert mixture.p_value(mixture.boundary(0.01)) == pytest.approx(0.01)
    best = optimize.minimize_scalar(lambda r: Mixture(r).boundary(0.05), bounds=(1, 99))
    assert Mixture.at(700, 700, 0.05).r == pytest.approx(best.x, rel=1e-3)


def test_daily_looks_name_few_false_winners_where_plain_p_values_would_name_many():
    found = np.array([*false_winners(60, days=18, daily_users=80).values()])
    named, peeked = found.mean(axis=0)
    assert named < 0.03 < 0.1 < peeked
