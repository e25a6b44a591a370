from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p.data.reading import parse_instant
from b2p.data.reading.times import parse_times
from b2p.errors import InputError

MIDNIGHT = 1_710_633_600_000_000  # 17 March 2024
AFTERNOON = MIDNIGHT + (14 * 60 + 30) * 60_000_000


def parse(*values, order=None):
    return parse_times(pl.Series(values), order).to_list()


@pytest.mark.parametrize(
    "value",
    [
        *["2024-03-17T14:30:00Z", "2024-03-17 14:30", " 2024-03-17 14:30:00.000 UTC "],
        *["2024-03-17T20:00:00+05:30", "2024-03-17 09:30:00 -0500", "2024-03-17 15:30:00+01"],
        *["2024/3/17 14:30", "17/03/2024 14:30", "3/17/24 2:30 PM", "3/17/2024, 2:30:00\u202fpm"],
        *[
            "17.03.2024 14.30",
            "17 Mar 2024 14:30",
            "March 17th, 2024 14:30",
            "17-MAR-24 14:30",
            "March 17, 2024 at 2:30PM",
        ],
        *["Sun, 17 Mar 2024 14:30:00 GMT", "17/Mar/2024:14:30:00 +0000", "2024年3月17日 14:30"],
        *["2024-03-17 15:30:00 Europe/Paris", "2024-03-17 14:30:00,000", "20240317T143000Z"],
        *["Sun Mar 17 14:30:00 2024", "Sun Mar 17 14:30:00 +0000 2024", "2024-03-17 09:30:00 EST"],
        *["1710685800", "1710685800.0", "1710685800000", "1.7106858e9", "20240317143000"],
        *["45368.6041666667", 1710685800, 1710685800.0, 1710685800 * 10**6, 1710685800 * 10**9],
        datetime(2024, 3, 17, 14, 30),
        datetime(2024, 3, 17, 16, 30, tzinfo=timezone(timedelta(hours=2))),
    ],
)
def test_spellings_of_one_instant(value):
    assert parse_instant(value) == AFTERNOON


@pytest.mark.parametrize("value", ["2024-03-17", "20240317", 20240317, "45368", date(2024, 3, 17)])
def test_a_date_is_its_midnight(value):
    assert parse_instant(value) == MIDNIGHT


@pytest.mark.parametrize(
    "value",
    [
        *["", "soon", "2024-02-30", "2024-03-17 25:00", "14:30", "17 Foo 2024", "2024-03-17 x"],
        *["2024-03-17 14:30 Mars/Base", "9" * 30, 10**40, float("inf"), float("nan"), True, "٢"],
    ],
)
def test_what_is_not_a_time(value):
    with pytest.raises(InputError, match="is not a"):
        parse_instant(value)


def test_a_column_may_mix_formats_and_blanks():
    mixed = parse("2024-03-17", None, "1710685800", "NA", "17/3/2024 14:30", " ", "1710685800000")
    assert mixed == [MIDNIGHT, None, AFTERNOON, None, AFTERNOON, None, AFTERNOON]
    assert parse("17 Mar 2024", "17 May 2024") == [MIDNIGHT, MIDNIGHT + 61 * 86_400_000_000]
    assert parse("2024-03-17", "3/17/24") == parse("3/17/2024", "3/17/24") == [MIDNIGHT] * 2


def test_small_integers_are_seconds():
    assert parse(0, 1, 45368) == [0, 1_000_000, 45_368_000_000]


def test_one_value_settles_the_order_for_the_column():
    march_1 = MIDNIGHT - 16 * 86_400_000_000
    assert parse("01/03/2024", "17/03/2024") == [march_1, MIDNIGHT]
    assert parse("03/01/2024", "03/17/2024") == [march_1, MIDNIGHT]
    assert parse("03/01/2024", order="mdy") == parse("01.03.2024") == [march_1]
    with pytest.raises(InputError, match="day-first or month-first; choose with --date-order"):
        parse("03/03/2024", "01/03/2024")
    with pytest.raises(InputError, match="'03/18/2024' is not a real date"):
        parse("17/03/2024", "03/18/2024")


instants = st.lists(st.integers(10**14, 4 * 10**15), min_size=1, max_size=5)


@given(instants, st.integers(-720, 840))
def test_iso_text_keeps_every_microsecond(micros, minutes):
    start = datetime.fromtimestamp(0, UTC)
    zone = timezone(timedelta(minutes=minutes))
    texts = [(start + timedelta(microseconds=n)).astimezone(zone).isoformat() for n in micros]
    assert parse(*texts) == micros


@given(st.lists(st.integers(3 * 10**8, 4 * 10**9), min_size=1, max_size=5), st.data())
def test_units_may_be_mixed(seconds, data):
    numbers = [n * data.draw(st.sampled_from([1, 10**3, 10**6, 10**9])) for n in seconds]
    assert parse(*numbers) == parse(*map(str, numbers)) == [n * 10**6 for n in seconds]
