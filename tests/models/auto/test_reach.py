import numpy as np
import pytest

import b2p
from b2p.data.splits import ByTime
from b2p.metrics.hits import Hits
from b2p.models import Auto
from b2p.models.auto import reach
from b2p.models.auto.logit import EPSILON, epsilon_for
from b2p.ranking.batches import listed_items
from tests.logs import random_data


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({}, (1, False)),
        ({"_WIDE": 20}, (1, True)),
        ({"_SPREAD": 20}, (1, False)),
        ({"_SPREAD": 20, "HEAD": 4}, (1, True)),
        ({"_LONG": 100, "_SAMPLE": 50}, (50, False)),
    ],
)
def test_only_a_large_log_is_sampled_or_gets_a_tail(monkeypatch, limits, expected):
    for name, value in limits.items():
        monkeypatch.setattr(reach, name, value)
    state, (sample, tail) = random_data(0).state, expected
    share = 1 if sample == 1 else sample / len(state.interest.items)
    assert reach.Reach.of(state) == (share, tail)


def test_a_wide_sample_has_enough_of_each_item(monkeypatch):
    for name, value in {"_LONG": 100, "_SAMPLE": 10, "_WIDE": 20, "_PER_ITEM": 2}.items():
        monkeypatch.setattr(reach, name, value)
    state = random_data(0).state
    x = state.interest.items
    assert reach.Reach.of(state) == (2 * len(set(x)) / len(x), True)


def test_epsilon_shrinks_only_where_attention_is_spread_thin():
    assert epsilon_for(np.full(1000, 1e-3)) == EPSILON
    assert epsilon_for(np.r_[0.6, np.full(400_000, 1e-6)]) == EPSILON
    assert epsilon_for(np.full(100_000, 1e-5)) < 1e-5


def test_the_tail_lists_what_the_head_cannot_reach(monkeypatch):
    log = b2p.simulate(users=6000, items=3000, events=60_000, days=8)
    (split,) = ByTime(windows=1).splits(b2p.Dataset.from_frame(*log, horizon="1d"))
    monkeypatch.setattr(reach, "HEAD", 32)
    monkeypatch.setattr(reach, "_FEW_STEPS", 2)
    monkeypatch.setattr("b2p.models.auto.auto.STEPS", 2)

    def accuracy():
        scorer = Auto(without="lift").fit(split.train)
        lists = listed_items(scorer, split.train.state, split.users, 20)
        return np.mean(Hits.of(lists, split.truth).average_precision())

    head_alone = accuracy()
    monkeypatch.setattr(reach, "_SPREAD", 1000)
    assert accuracy() > 1.05 * head_alone
