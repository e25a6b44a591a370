from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest

from b2p import InputError
from b2p.experiments import off_policy, policy_value
from benchmarks.experiments.against_obp import compared

MEANS = np.array([[0.1, 0.5, 0.3], [0.6, 0.2, 0.3]])  # contexts × actions
LOGGING = np.array([[0.6, 0.1, 0.3], [0.2, 0.2, 0.6]])
BEST = pl.DataFrame({"Stratum": ["cold", "warm"], "action": ["b", "a"]})


def logged(seed, size=3000):
    random = np.random.default_rng(seed)
    context = random.integers(2, size=size)
    action = (random.random((size, 1)) > LOGGING[context].cumsum(axis=1)).sum(axis=1)
    return pl.DataFrame(
        {
            "stratum": np.array(["cold", "warm"])[context],
            "action": np.array(list("abc"))[action],
            "reward": random.random(size) < MEANS[context, action],
            "propensity": LOGGING[context, action],
        }
    )


def test_the_formulas_by_hand():
    found = policy_value([0, 1, 1], [1, 0, 1], [0.5, 0.25, 0.5], [0.2, 0.8], [[0.5, 0.1]] * 3)
    weights = np.array([0.4, 3.2, 1.6])
    assert [one.value for one in found[:3]] == pytest.approx(
        [2 / 3, 2 / 5.2, 0.18 + weights @ [0.5, -0.1, 0.9] / 3]
    )
    assert found[3:] == pytest.approx((5.2 / 3, 5.2**2 / (weights @ weights)))


def test_the_intervals_cover_the_truth_and_the_model_helps():
    found = [
        off_policy(logged(s), [BEST], context="stratum").values["policy 1"] for s in range(150)
    ]
    for estimates in zip(*(one[:3] for one in found), strict=True):
        assert np.mean([one.value for one in estimates]) == pytest.approx(0.55, abs=0.01)
        assert (
            0.9 <= np.mean([low < 0.55 < high for low, high in (e.interval for e in estimates)]) < 1
        )
    assert found[0].doubly_robust.error < 0.8 * found[0].ips.error


def test_doubly_robust_survives_wrong_probabilities_and_says_so():
    frame = logged(0, 30_000).with_columns(propensity=1 / 3)
    result = off_policy(frame, [BEST], context="stratum")
    found = result.values["policy 1"]
    assert (found.doubly_robust.value, found.ips.value < 0.3) == (
        pytest.approx(0.55, abs=0.02),
        True,
    )
    assert "weights average 0.4" in result.problems[0]


def test_ways_to_name_a_policy(tmp_path):
    (path := tmp_path / "policy.csv").write_text("action;probability\na;0,25\nb;0,75\n")
    found = off_policy(logged(0), ["a=25%,b=0.75", str(path), "c", "uniform"]).values
    assert list(found) == ["a=25%, b=75%", str(path), "always c", "uniform"]
    assert found["a=25%, b=75%"] == found[str(path)]
    everything = off_policy(logged(0))
    assert list(everything.values) == ["uniform", "always a", "always b", "always c"]
    assert everything.values["always c"] == found["always c"]
    assert everything.to_html().count("<svg") == 1


def test_a_users_rows_are_not_independent():
    once = logged(0).with_row_index("user_id")
    errors = [off_policy(pl.concat([once] * n), "a").values["always a"].ips.error for n in (1, 4)]
    assert errors[0] == pytest.approx(errors[1])


@pytest.mark.parametrize(
    ("frame", "policy", "context", "cause"),
    [
        (logged(0), "z", (), "never chose 'z'"),
        (logged(0), "a=0.5,b=0.2", (), "add up to 0.7"),
        (logged(0), BEST, (), "add up to 2.*--context"),
        (logged(0), BEST[:1], "stratum", "add up to 0 for .*warm"),
        (logged(0).drop("propensity"), "a", (), "--probability-col"),
        (logged(0).with_columns(propensity=0), "a", (), "row 1: '0' is not a choice's"),
        (logged(0).with_columns(reward=None), "a", (), "row 1: '' is not a reward"),
    ],
)
def test_a_fault_is_named(frame, policy, context, cause):
    with pytest.raises(InputError, match=cause):
        off_policy(frame, [policy], context=context)


def test_arrays_are_checked():
    for arguments in (
        ([0, 2], [1, 1], [0.5, 0.5], [0.5, 0.5]),
        ([0, 1], [1, 1], [0.5, 0], [0.5, 0.5]),
        ([0, 1], [1], [0.5, 0.5], [0.5, 0.5]),
        ([0, 1], [1, 1], [0.5, 0.5], [0.5, 0.6]),
    ):
        with pytest.raises(InputError):
            policy_value(*arguments)


def test_open_bandit_pipeline_agrees_on_its_sample():
    if not all(map(find_spec, ("obp", "torch", "sklearn"))):
        pytest.skip("needs obp; benchmarks/experiments/against_obp.py says how to install it")
    theirs, ours = zip(*compared("bts", "men"), strict=True)
    assert ours == pytest.approx(theirs, rel=1e-12)


def test_one_policy_needs_no_list_around_it():
    assert list(off_policy(logged(0), {"a": 0.25, "b": 0.75}).values) == ["a=25%, b=75%"]
    assert list(off_policy(logged(0), BEST, context="stratum").values) == ["policy 1"]
