import contextlib
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p import InputError
from b2p.data.durations import DAY, HOUR, MINUTE, format_duration, parse_duration


@pytest.mark.parametrize(
    ("value", "length", "shown"),
    [
        ("24h", DAY, "1d"),
        (" 1.5 Days", 36 * HOUR, "36h"),
        ("1h30m", 90 * MINUTE, "90m"),
        ("2w", 14 * DAY, "14d"),
        (timedelta(hours=60), 60 * HOUR, "2.5d"),
    ],
)
def test_spellings(value, length, shown):
    assert parse_duration(value, "x") == length
    assert format_duration(length) == shown


@pytest.mark.parametrize("value", ["", "7", "0h", "-1d", "3 fortnights", "9999y", timedelta(0)])
def test_refusals(value):
    with pytest.raises(InputError, match="--horizon must be a length of time"):
        parse_duration(value, "--horizon")


@given(st.text("0123456789. hdmsy-", max_size=30))
def test_any_text_gives_a_length_or_a_message(text):
    with contextlib.suppress(InputError):
        assert 0 < parse_duration(text, "x") < 2**56
