from pathlib import Path

import polars as pl
import pytest

from b2p.data.reading import parse_instant, read_events
from b2p.errors import InputError


@pytest.mark.parametrize(
    "source", ["log", "log/*.csv", "**/?.csv", ["log/a.csv", Path("log/b.csv"), "log/a.csv"]]
)
def test_several_files_are_one_log(write, source):
    write("user,item,time\nu1,i1,01/03/2024\n", "log/a.csv")
    write("time;item;user\n13/03/2024;i2;\n", "log/b.csv")
    write("", "log/_SUCCESS")
    events = read_events(source)
    assert events.frame.rows() == [
        ("u1", "i1", parse_instant("2024-03-01")),
        (None, "i2", parse_instant("2024-03-13")),
    ]
    assert events.notes[0].reason == f"have no user ({Path('log/b.csv')} line 2)"


def test_types_that_differ_meet_as_text(write):
    time = pl.Series([1_700_000_000_000_001], dtype=pl.Datetime("us", "Asia/Tokyo"))
    typed = pl.DataFrame({"user": [7], "item": [1], "time": time, "rating": [4]})
    text = write("user,item,time\n007,1.0,1700000001\n")
    assert read_events([typed, text]).frame.rows() == [
        ("7", "1", 1_700_000_000_000_001, 4),
        ("007", "1", 1_700_000_001_000_000, None),
    ]


def test_a_day_with_no_events_changes_nothing(write):
    typed = pl.DataFrame({"user": [7], "item": [1]})
    files = [write("user,item\n", "a.csv"), typed]
    assert read_events(files).frame.rows() == [(7, 1)]


def test_a_name_that_looks_like_a_glob(write):
    assert read_events(write("user,item\n1,2\n", "log [1].csv")).frame.rows() == [("1", "2")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gone.csv", "gone.csv: no such file"),
        ("*.tsv", "no file matches"),
        (".", "no data files"),
        ([], "no files"),
    ],
)
def test_nothing_there(write, source, message):
    with pytest.raises(InputError, match=message):
        read_events(source)
