import pytest

from b2p.data.durations import SECOND, wall_clock
from b2p.store.records import Kind, Record

pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.experiments.recorded.rounds import Learnt, next_round
from b2p.store.exposures import Exposures
from tests.exposing import TWO, begun, show


def test_a_round_counts_each_user_once_and_only_when_their_window_has_closed(store):
    recording = begun(store, "window = '1h'\n" + TWO + "[bandit]")
    start = wall_clock()
    show(recording, ("paid", 1, start), ("not", 1, start), ("other", 0, start), enrols=True)
    show(recording, ("paid", 1, start + 1), enrols=True)  # by a second worker
    store.append(
        [
            Record(Kind.EVENT, "paid", "i1", wall_clock()),
            Record(Kind.EVENT, "not", "i2", wall_clock()),
        ]
    )
    learnt, seen = Learnt(), []
    for minutes in (30, 50, 70, 200):
        learnt = Learnt.decoded(
            next_round(recording, learnt, start + minutes * 60 * SECOND).encoded()
        )
        seen.append(learnt.table(2)[:, 2].tolist())
    pending, settled = [[0, 0], [0, 0], [1, 2]], [[1, 2], [0, 1], [0, 0]]
    assert seen == [pending, pending, settled, settled]
    assert learnt.place == Exposures(store).end()
