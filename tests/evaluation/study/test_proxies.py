import pytest

import b2p
from b2p.evaluation.study.proxies import contrasts
from tests.logs import events_of


def contrasts_of(*rows):
    state = b2p.Dataset.from_frame(events_of(*rows), horizon="1d").state
    return {(test.proxy, test.against): test for test in contrasts(state)}


def test_the_samples_are_the_shares_of_the_items_that_a_proxy_touches():
    old = [("u", "a", 0), ("u", "b", 0), ("v", "a", 0), ("u", "c", 4)]
    tests = contrasts_of(*old, ("w", "a", 4), ("w", "d", 4))
    assert len(tests) == 6
    # (1/2, 1/2) against (1/6, 1/6, 1/6, 1/2), and against (1/3, 1/3, 1/3).
    ever, lately = tests["last-step-new", "all"], tests["last-step-new", "last-step"]
    assert (ever.items, ever.other_items, ever.statistic) == (2, 4, pytest.approx(0.75))
    assert (lately.other_items, lately.statistic) == (3, 1)


def test_a_step_with_no_new_users_has_no_test():
    tests = contrasts_of(("u", "a", 0), ("u", "b", 4))
    assert {proxy for pair in tests for proxy in pair} == {"all", "all-new", "last-step"}
