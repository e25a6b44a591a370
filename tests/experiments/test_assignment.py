import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from b2p import InputError
from b2p.experiments.assignment import Draw, Split

USERS = range(20_000)
PLACES = (np.arange(1000) + 0.5) / 1000


def test_the_hash_never_changes():
    """Running experiments would be dealt out anew by an upgrade."""
    assert [Draw("spring").place(user) for user in ("u1", 7, "é")] == [
        0.3979807081632316,
        0.9900126496795565,
        0.12958845729008317,
    ]


def test_an_id_has_one_place_however_it_is_written():
    place = Draw("s").place
    assert place(7) == place("7") == place(7.0) == place(" 7") != place("007")


def test_places_are_uniform_and_salts_and_traffic_independent():
    one, other = (np.array([*map(Draw(salt).place, USERS)]) for salt in ("test-1", "test-2"))
    some = [place for place in map(Draw("test-1", 0.1).place, USERS) if place is not None]
    assert min(stats.kstest(places, "uniform").pvalue for places in (one, other, some)) > 0.001
    assert stats.binomtest(len(some), len(USERS), 0.1).pvalue > 0.001
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03
    assert abs(np.corrcoef(one[1:], one[:-1])[0, 1]) < 0.03


def test_more_traffic_moves_nobody():
    few, more = Draw("s", 0.1), Draw("s", 0.5)
    assert all(few.place(user) in (None, more.place(user)) for user in USERS)


@given(st.lists(st.tuples(st.floats(0.01, 1), st.floats(0.01, 1)), min_size=1, max_size=6))
def test_shares_are_met_and_raising_them_moves_nobody_out_of_a_treatment(pairs):
    def dealt(pick, order):
        shares = {f"t{at}": pick(pair) / len(pairs) for at, pair in enumerate(pairs)}
        shares["control"] = 1 - sum(shares.values())
        split = Split.of(dict([*shares.items()][::order]), "control")
        found = np.array([*map(split.variant_at, PLACES)])
        assert {name: np.mean(found == name) for name in shares} == pytest.approx(shares, abs=0.007)
        return found

    before, after = dealt(min, 1), dealt(max, -1)
    assert ((before == after) | (before == "control")).all()


def test_two_treatments_take_any_shares_and_three_a_lane_each():
    split = Split.of({"a": 0.1, "b": 0.8, "c": 0.1}, "a")
    assert sum(split.variant_at(place) == "b" for place in PLACES) == 800
    with pytest.raises(InputError, match=r"at most 0.3333, and 'b' has 0.5"):
        Split.of({"a": 0.1, "b": 0.5, "c": 0.2, "d": 0.2}, "a")
