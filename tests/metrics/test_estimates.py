import numpy as np
import pytest
from scipy import stats

from b2p.metrics.estimates import Mean, holm, jackknife
from b2p.metrics.values import Values

A, B = np.random.default_rng(0).exponential(size=(2, 50))


def mean(x, users=None, windows=None):
    return Mean.of(Values(x), users, windows)


def test_distinct_users_give_students_interval_and_paired_test():
    interval = stats.ttest_1samp(A, 0).confidence_interval()
    assert mean(A).estimate().interval == pytest.approx(tuple(interval))
    paired = mean(A).minus(mean(B)).estimate()
    assert paired.p_value == pytest.approx(stats.ttest_rel(A, B).pvalue)


def test_seeing_the_same_users_again_adds_no_certainty():
    users, windows = np.tile(np.arange(50), 3), np.repeat(np.arange(3), 50)
    assert mean(np.tile(A, 3), users, windows).estimate() == pytest.approx(mean(A).estimate())


def test_each_window_weighs_the_same():
    windows = np.array([0, 2, 2, 2])  # The group has no user in the second.
    assert mean(np.array([1.0, 0, 0, 0]), np.arange(4), windows).value == 0.5


def test_intervals_cover_the_truth_when_users_return():
    rng, covered = np.random.default_rng(1), []
    for _ in range(1000):
        windows, users = np.nonzero(rng.random((3, 150)) < [[0.9], [0.8], [0.5]])
        x = rng.normal(4, 1, 150)[users] + rng.normal(0, 0.3, len(users))
        ours, theirs = mean(x, users, windows), mean(rng.normal(2, 0.2, len(x)), users, windows)
        ends = ours.estimate().interval, ours.over(theirs).estimate().interval
        covered.append(
            [low < truth < high for (low, high), truth in zip(ends, (4, 1), strict=True)]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


def test_a_roots_error_is_the_jackknifes():
    weights = np.arange(1.0, 51)
    found = Mean.of(Values(A, weights, root=True), None).estimate()
    without = [np.average(np.delete(A, u), weights=np.delete(weights, u)) ** 0.5 for u in range(50)]
    assert found.value == pytest.approx(np.average(A, weights=weights) ** 0.5)
    assert found.error == pytest.approx(jackknife(found.value, np.array(without)).error, rel=0.03)


def test_the_jackknife_of_a_mean_is_its_standard_error():
    without = (A.sum() - A) / 49
    assert jackknife(A.mean(), without) == pytest.approx(mean(A).estimate())


@pytest.mark.parametrize("x", [[], [0.5], [0.1] * 7])
def test_no_spread_is_no_evidence(x):
    assert mean(np.array(x)).estimate().p_value == 1


def test_holm():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005, 0.9])) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.9]
    )
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]
