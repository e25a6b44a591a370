import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p.data.reading.strays import find_strays

YEAR = 365
START = 54 * YEAR  # Late in 2023, in days.


def spell(first, days, rows):
    return list(START + first + np.linspace(0, days, rows))


def strays(days):
    times = pl.Series([int(day * 86_400e6) for day in days], dtype=pl.Int64)
    return find_strays(times).arg_true().to_list()


@pytest.mark.parametrize(
    ("log", "odd"),
    [
        (spell(0, 10, 60), [0, 129 * YEAR]),
        (spell(0, 10, 60), [0] * 200),
        (spell(0, 10, 60), [-70 * YEAR, 10 * YEAR]),
        (spell(0, 10, 60), [START + YEAR]),
        (spell(0, 10, 60), [START - YEAR]),
        (spell(-20 * YEAR, 20 * YEAR, 5000), [START + 2 * YEAR]),
        (spell(0, 30, 5000), [START + n * YEAR for n in range(1, 9)]),
        (spell(0, 30, 5000), spell(18 * YEAR, 3, 40)),
        (spell(0, 0, 60), [START + 18 * YEAR]),
        (spell(0, 1, 2), [129 * YEAR]),
    ],
)
def test_placeholders_and_slips_are_stray(log, odd):
    assert strays(odd + log) == list(range(len(odd)))


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(spell(-YEAR, 0, 2) + spell(0, 8 * YEAR, 5000), id="thin start"),
        pytest.param(spell(-2 * YEAR, 2 * YEAR, 9) + spell(0, 20, 5000), id="trickle"),
        pytest.param(spell(0, 60, 900) + spell(YEAR, 60, 900) + spell(2 * YEAR, 0, 1), id="season"),
        pytest.param(spell(0, 60, 50_000) + spell(3 * YEAR, 1, 12), id="relaunch"),
        pytest.param(spell(-15 * YEAR, 60, 900) + spell(0, 60, 2000), id="archive"),
        pytest.param(spell(0, 12 * YEAR, 12), id="sparse"),
        pytest.param(spell(0, 1, 3) + spell(5 * YEAR, 0, 1), id="live batch"),
        pytest.param(spell(-START, 2, 100), id="counted from zero"),
        pytest.param([], id="nothing"),
    ],
)
def test_real_logs_have_none(log):
    assert strays(log) == []


@given(st.lists(st.floats(0, 180), min_size=1, max_size=50))
def test_a_log_with_no_long_silence_has_none(gaps):
    assert strays(START + np.cumsum(np.floor(gaps))) == []
