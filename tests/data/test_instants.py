import contextlib
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p import InputError
from b2p.data.durations import format_instant
from b2p.data.instants import plain_instant
from b2p.data.reading import parse_instant

ZONES = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
MOMENTS = st.datetimes(datetime(1980, 1, 1), datetime(2099, 1, 1), timezones=ZONES)
PIECES = [*"0123456789-+:./ TZe,W\0٣", "2024", "9999", "0001", "03", "31", "23:59:60", "UTC", "Mar"]


def spellings(moment):
    """Each with the microseconds that it keeps."""
    exact = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    utc = moment.astimezone(UTC)
    for value in (moment, moment.isoformat(), str(utc.replace(tzinfo=None)), exact, exact * 1000):
        yield value, exact
    yield from (
        (kind(exact // unit), exact // unit * unit)
        for kind in (int, str, float)
        for unit in (1000, 10**6)
    )
    for day in (utc.date(), f"{utc:%Y%m%d}"):
        yield day, exact - exact % 86_400_000_000
    yield int(f"{utc:%Y%m%d%H%M%S}"), exact - exact % 10**6


@given(MOMENTS)
def test_a_request_and_a_file_mean_the_same_instant(moment):
    for value, exact in spellings(moment):
        assert plain_instant(value) == parse_instant(value) == exact, value


@pytest.mark.parametrize("value", ["0000-12-31 14:30", "9999-12-31T23:59-12:00"])
def test_a_time_beyond_the_calendar_can_be_named_in_a_message(value):
    assert format_instant(parse_instant(value)).startswith(("1-01-01", "0001", "9999-12-31"))


@pytest.mark.parametrize("value", ["", "yesterday", "01/02/2024", "٣", float("nan"), True, None])
def test_anything_else_is_left_to_the_reader(value):
    assert plain_instant(value) is None


@given(
    st.lists(
        st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.integers() | st.floats(),
        min_size=10,
        max_size=10,
    )
)
def test_any_value_gives_an_instant_or_a_message(values):
    for value in values:
        assert isinstance(plain_instant(value), int | None)
        with contextlib.suppress(InputError):
            assert format_instant(parse_instant(value))
