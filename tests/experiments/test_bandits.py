import numpy as np
import pytest

from b2p.experiments import Bandit, Counts
from b2p.experiments.bandits import choose, thompson, ucb1
from benchmarks.experiments.trials import regret

POLICIES = ["thompson", "ucb1", "epsilon-greedy"]


def counts(settled, rewards, pending=None):
    return Counts(*np.array([settled, rewards, pending or [0] * len(settled)], float))


@pytest.mark.parametrize(
    ("settled", "rewards"),
    [
        ([0, 0, 0], [0, 0, 0]),
        ([10, 12, 3], [2, 5, 0]),
        ([10**7, 50, 10**7], [10**6, 4, 10**6 + 900]),
        ([5000, 5000], [0, 5000]),
    ],
)
def test_thompsons_probabilities_are_those_of_drawing(settled, rewards):
    a, b = 1 + np.array(rewards), 1 + np.array(settled) - rewards
    best = np.random.default_rng(0).beta(a, b, (200_000, len(a))).argmax(axis=1)
    drawn = np.bincount(best, minlength=len(a)) / len(best)
    assert thompson(counts(settled, rewards)) == pytest.approx(drawn, abs=0.004)


def test_ucb1_is_auers_and_spreads_the_users_who_are_pending():
    random = np.random.default_rng(0)
    for _ in range(50):
        n = random.integers(1, 200, 4)
        wins = random.binomial(n, 0.3)
        bounds = wins / n + np.sqrt(2 * np.log(n.sum()) / n)
        assert ucb1(counts(n, wins)).tolist() == np.eye(4)[bounds.argmax()].tolist()
    assert ucb1(counts([50, 0], [50, 0])).tolist() == [0, 1]
    assert ucb1(counts([100, 100], [11, 10], [0, 500])).tolist()[0] > 0.9
    assert 0.5 < ucb1(counts([100, 100], [11, 10], [250, 250]))[0] < 0.7


def test_epsilon_is_spread_evenly():
    greedy = Bandit("epsilon-greedy", 0.3)
    assert greedy.probabilities(counts([9, 9, 9], [1, 5, 2])) == pytest.approx([0.1, 0.8, 0.1])
    for policy in POLICIES:
        assert Bandit(policy).probabilities(counts([0, 0], [0, 0])) == pytest.approx([0.5, 0.5])


def test_choices_come_with_their_probabilities():
    places = (np.arange(1000) + 0.5) / 1000
    chosen = [choose([0.2, 0, 0.7, 0.1], place) for place in places]
    assert np.bincount(chosen).tolist() == [200, 0, 700, 100]
    assert choose([0.1] * 10, 1 - 2**-32) == 9


@pytest.mark.parametrize(("policy", "most"), [*zip(POLICIES, (0.5, 0.8, 0.5), strict=True)])
def test_regret_with_late_rewards_is_below_an_even_splits(policy, most):
    assert 0.04 < regret(4, Bandit(policy), rounds=2, users=1000) < most
