import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from b2p.data.events import EventArrays
from b2p.data.histories import Histories


def arrays(rows):
    items, times, ratings = np.array(rows, float).reshape(-1, 3).T
    return EventArrays(None, items.astype("i4"), times.astype("i8"), ratings.astype("f4"))


def merged(history, rows):
    return history.with_events(np.array([len(rows)]), arrays(rows))


events = st.tuples(st.integers(0, 8), st.integers(0, 4), st.sampled_from([1, 2, 3, np.nan]))


@given(st.lists(events, max_size=40), st.integers(0, 40))
def test_any_two_batches_give_the_plain_facts(rows, cut):
    history = merged(merged(Histories.empty(1), rows[:cut]), rows[cut:])
    assert history.items.tolist() == sorted({item for item, _, _ in rows})
    for at, item in enumerate(history.items):
        times = [t for i, t, _ in rows if i == item]
        rated = [(t, r) for i, t, r in rows if i == item and r == r]
        assert (history.first[at], history.last[at]) == (min(times), max(times))
        assert history.counts[at] == len(times)
        np.testing.assert_equal(history.ratings[at], max(rated)[1] if rated else np.nan)


def test_a_very_long_row_is_sorted():
    items = np.random.default_rng(0).permutation(200_000)
    history = merged(Histories.empty(1), np.c_[items, items, items])
    np.testing.assert_array_equal(history.items, np.arange(200_000))
    np.testing.assert_array_equal(history.first, history.items)


def test_ranges_of_rows_join_up(monkeypatch):
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 9, 50)
    events = arrays(rng.integers(0, 6, (lengths.sum(), 3)))

    def twice():
        return Histories.empty(50).with_events(lengths, events).with_events(lengths[::-1], events)

    whole = twice()
    monkeypatch.setattr("b2p.data.histories._ROWS", 7)
    for ours, expected in zip(twice(), whole, strict=True):
        np.testing.assert_array_equal(ours, expected)
