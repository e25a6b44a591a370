from datetime import timedelta

import numpy as np

import b2p
from b2p.data.tallies import Births
from b2p.data.updates import Batch
from tests.logs import START, random_log


def test_births_are_remade_only_when_a_low_rating_takes_a_first_event_back():
    events, random = random_log(0, users=8, items=10, events=60)[0], np.random.default_rng(0)
    state = b2p.Dataset.from_frame(events.with_columns(rating=4), min_rating=3).state.copy()
    tallies = []
    for _ in range(80):
        for _ in range(3):  # One change may take back what another has just added.
            event = {
                "user_id": f"u{random.integers(8)}",
                "item_id": f"i{random.integers(12)}",
                "timestamp": START + timedelta(days=int(random.integers(-3, 20))),
                "rating": int(random.integers(1, 6)),
            }
            Batch.read(event, None).apply(state)
        x, expected = state.interest, np.full(len(state.catalogue), Births.NEVER)
        np.minimum.at(expected, x.items, x.first)
        np.testing.assert_array_equal(state.born, expected)
        tallies.append(state.tally("births", None))
    assert 1 < len(set(tallies)) < 40
