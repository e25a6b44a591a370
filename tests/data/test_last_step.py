from collections import Counter
from datetime import timedelta

import numpy as np
import pytest

import b2p
from b2p.data import last_step
from b2p.data.last_step import users_by_stratum
from b2p.data.updates import Batch
from tests.logs import random_log


def plainly(state):
    x, start, counts = state.interest, state.step_start, Counter()
    for user in range(x.rows):
        own = x.between(user, user + 1)
        stratum = int((own.first < start).sum())
        counts.update((stratum, item) for item in own.items[own.last >= start].tolist())
    return counts


@pytest.mark.parametrize("min_rating", [None, 3])
def test_it_follows_late_repeated_anonymous_and_erased_events_without_a_pass(
    min_rating, monkeypatch
):
    events, random = random_log(0, users=60, items=20, events=500)[0], np.random.default_rng(0)
    events = events.with_columns(rating=random.integers(1, 6, events.height))
    state = b2p.Dataset.from_frame(events, horizon="2d", min_rating=min_rating).state.copy()
    users_by_stratum(state)
    monkeypatch.delattr(last_step.Lately, "__init__")
    for step in range(60):
        batch = [
            {
                "user_id": f"u{random.integers(70)}" if random.random() < 0.8 else None,
                "item_id": f"i{random.integers(25)}",
                "timestamp": events["timestamp"].max()
                + timedelta(hours=step - 80 * random.random()),
                "rating": int(random.integers(1, 6)),
            }
            for _ in range(4)
        ]
        Batch.read(batch, None).apply(state)
        if step % 7 == 0:
            state.erase(step % 50)
        strata, (users,) = users_by_stratum(state)
        found = {(strata[row], item): n for (row, item), n in users.todok().items()}
        assert found == plainly(state)
        assert strata.tolist() == sorted({stratum for stratum, _ in found})
