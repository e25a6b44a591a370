import polars as pl
import pytest

from b2p.data.reading import Note, parse_instant, read_events
from b2p.errors import InputError


def test_what_is_left_out_or_blanked_is_noted(write):
    events = read_events(
        write(
            "user,item,time,rating,qty,description\n"
            "u1,i1,2024-03-08,4.5,1,\n"
            "u1,,total,many,1,\n"
            "u2,i2,2024-03-08,1,-1,damaged\n"
            ",i1,2024-03-09,,1,Mug\n"
            "u3,i2,,2,,Cup\n"
            "u3,i1,9999-12-31,3,2,Old mug\n"
        )
    )
    assert events.frame.schema["rating"] == pl.Float32
    assert events.frame.rows() == [
        ("u1", "i1", parse_instant("2024-03-08"), 4.5),
        (None, "i1", parse_instant("2024-03-09"), None),
        ("u3", "i2", None, 2),
        ("u3", "i1", None, 3),
    ]
    assert events.notes == (
        Note(1, "have no item (events.csv line 3)", True),
        Note(1, "are returns, with a quantity of 0 or less (events.csv line 4)", True),
        Note(1, "have no user (events.csv line 5)", False),
        Note(1, "have no time (events.csv line 6)", False),
        Note(1, "have a date far from the rest, which is ignored (events.csv line 7)", False),
    )
    assert events.items.rows() == [("i1", "Mug", []), ("i2", "Cup", [])]


def test_a_column_with_no_values_is_absent(write):
    events = read_events(write("user,item,time,rating\nu1,i1,,\n"))
    assert events.frame.columns == ["user_id", "item_id"]
    assert events.items is None


def test_no_row_is_usable(write):
    with pytest.raises(InputError, match="no usable events: all rows have no item"):
        read_events(write("user,item\nu1,\n"))


def test_the_same_log_in_other_forms(shared):
    def distinct(path):
        events = read_events(path)
        assert events.notes == ()
        return set(events.frame.rows())

    clean = distinct(shared / "inputs/clean.csv")
    assert len(clean) == 60
    for path in (shared / "inputs/same").iterdir():
        assert distinct(path) == clean, path.name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ambiguous_dates.csv", "day-first or month-first; choose with --date-order"),
        ("bad_time.csv", "line 31: 'not recorded' is not a time"),
        ("empty.csv", "is empty"),
        ("header_only.csv", "a header but no events"),
        ("no_item_column.csv", "no item column; the columns found are 'user_id', 'timestamp'"),
        ("truncated.parquet", "cut short or damaged"),
    ],
)
def test_refused_samples(shared, name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_events(shared / "inputs/refuse" / name)


@pytest.mark.parametrize(
    ("name", "noted"),
    [
        *[(name, []) for name in ("leading_zeros", "big_ids", "float_ids", "na_ids", "no_time")],
        ("blank_user", [6]),
        ("outlier_dates", [2]),
    ],
)
def test_special_samples(shared, name, noted):
    events = read_events(shared / f"inputs/special/{name}.csv")
    assert events.frame["user_id"].drop_nulls().n_unique() == 15
    assert events.frame["item_id"].n_unique() == 12
    assert [note.rows for note in events.notes] == noted


@pytest.mark.parametrize(
    ("log", "name"), [("movietweetings", "ratings.dat"), ("movielens-small", "ratings.csv")]
)
def test_publishers_files_equal_their_parquet(shared, log, name):
    original = read_events(shared / "data" / log / "original" / name).frame
    typed = read_events(shared / "data" / log / "events.parquet").frame.cast(original.schema)
    assert original.sort(pl.all()).equals(typed.sort(pl.all()))


def test_a_shops_daily_exports(shared):
    events = read_events(shared / "data/online-retail/original")
    assert events.frame.height == 49_528
    assert [(note.rows, note.left_out) for note in events.notes] == [(802, True), (10_706, False)]
    assert events.items.height == events.frame["item_id"].n_unique()


def test_ids_that_a_spreadsheet_rounded_are_noted(write):
    [note] = read_events(write("user,item\n1,2\n1,9.78031E+12\n")).notes
    assert note.reason.startswith("have item ids that a spreadsheet rounded")
    assert note.reason.endswith("(events.csv line 3)")


def test_a_return_with_a_thousands_mark(write):
    text = 'user,item,qty\n1,a,"-1,200"\n1,b,"1,200"\n1,c,"0,5"\n'
    assert read_events(write(text)).frame["item_id"].to_list() == ["b", "c"]


def test_damage_that_cannot_be_undone_is_noted(write):
    text = "user,item,time,rating\n\\N,a,1.70991E+12,NULL\n1,b,1709910000001,4\n"
    events = read_events(write(text))
    assert events.frame["rating"].to_list() == [None, 4]
    assert [note.reason[:24] for note in events.notes] == [
        "have user ids like NULL,",
        "have times that a spread",
    ]
