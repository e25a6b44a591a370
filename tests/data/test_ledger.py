import numpy as np
import pytest

import b2p
from b2p.data.histories import Histories
from b2p.data.ledger import Ledger
from tests.logs import random_log
from tests.parted import assert_same_lists


def histories(rows):
    items = [item for row in rows for item in row]
    made = Histories.empty(len(rows)).with_items(items, 0, [*map(len, rows)])
    made.facts["first"] = made.items * 7
    return made


def plain(made):
    assert np.array_equal(made.first, made.items * 7)
    return [row.tolist() for row in np.split(made.items, made.offsets[1:-1])][: made.rows]


@pytest.mark.parametrize("kept", [0, 10**6])
@pytest.mark.parametrize("seed", range(3))
def test_it_holds_what_a_list_of_rows_would_and_leaves_its_base_alone(monkeypatch, seed, kept):
    def row():
        return sorted(random.choice(30, random.integers(4), replace=False).tolist())

    monkeypatch.setattr("b2p.data.ledger._KEPT", kept)
    monkeypatch.setattr("b2p.data.ledger._ROOM", 2)
    random = np.random.default_rng(seed)
    first = [row() for _ in range(20)]
    ledger, expected = Ledger(base := histories(first)), [*first]
    for _ in range(300):
        if random.random() < 0.4 and len(expected) > 3:
            ledger.remove(at := int(random.integers(len(expected))))
            expected[at] = expected[-1]
            expected.pop()
        else:
            rows = np.unique(random.integers(len(expected) + 2, size=3)).astype(np.int32)
            expected += [[]] * (rows[-1] + 1 - len(expected))
            for at in rows:
                expected[at] = row()
            ledger.put(rows, histories([expected[at] for at in rows]))
        asked = random.integers(-1, len(expected), 5).astype(np.int32)
        assert plain(ledger.take(asked)) == [[*expected, []][at] for at in asked]
        assert plain(ledger.between(1, 3)) == expected[1:3]
        assert np.diff(ledger.offsets).tolist() == [*map(len, expected)]
        assert plain(ledger.whole) == expected
    assert plain(base) == first
    assert len(ledger._overlay.items) < 300  # of about 750 that were put


@pytest.mark.parametrize("part", [500, 10**6])
@pytest.mark.parametrize("name", ["auto", "b2p", "bias", "user-knn"])
def test_a_large_model_follows_updates_as_a_small_one_does(monkeypatch, name, part):
    def updated():
        recommender = b2p.fit(b2p.Dataset.from_frame(log[:1500], items, horizon="2d"), name)
        for batch in log[1500:].iter_slices(250):
            recommender.update(batch)
            recommender.forget(batch["user_id"][:2])
            recommender.recommend_for("u1")
        return recommender.recommend(), recommender.trending(), str(recommender.summary())

    log, items = random_log(0, users=200, items=60, events=2000)
    lists, trending, summary = updated()
    monkeypatch.setattr("b2p.data.ledger._KEPT", 0)
    monkeypatch.setattr("b2p.data.ids._FEW", 0)
    monkeypatch.setattr("b2p.data.state._PART", part)
    found = updated()
    assert_same_lists(found[0], lists)
    assert (found[1].rows(), found[2]) == (trending.rows(), summary)
