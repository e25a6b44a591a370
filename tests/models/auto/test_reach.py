import numpy as np
import pytest

import b2p
from b2p.data.splits import ByTime
from b2p.metrics.hits import Hits
from b2p.models import Auto
from b2p.models.auto import reach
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
