import polars as pl
import pytest

from b2p.data.reading import read_ids, read_lists, scan_lists
from b2p.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "ann\n007\n7\n",
        "ann\r\n\r\n007\r\n7.0\r\nann",
        "user_id\nann\n007\n7\n",
        "Users\nann\n007\n7\n",
        "ID\nann\n007\n7\n",
        "Patron ID\nann\n007\n7\n",
        "Mailing list\n\nuser_id\nann\n007\n7\n",
        "region,customer\nnorth,ann\nsouth,007\nwest,\neast,7\n",
        "ann,31\n007,45\n7,28\n",
    ],
)
def test_forms_of_a_list(write, text):
    ids = read_ids(write(text), "user")
    assert (ids.name, ids.to_list()) == ("user_id", ["ann", "007", "7"])


def test_an_id_that_looks_like_a_header(write):
    assert read_ids(write("ann\nuser\nbob\n"), "user").to_list() == ["ann", "user", "bob"]


def test_a_list_without_such_ids(write):
    with pytest.raises(InputError, match="no item column"):
        read_ids(write("user_id,region\n1,north\n"), "item")
    with pytest.raises(InputError, match="no item column"):
        read_ids(write("user_id\n1\n"), "item")
    with pytest.raises(InputError, match="a header but no users"):
        read_ids(write("user_id\n"), "user")


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "item_id\n", "[]"])
def test_a_list_of_no_items(write, text):
    assert read_ids(write(text), "item").to_list() == []


def test_an_empty_file_does_not_hide_other_lists(write):
    with pytest.raises(InputError, match=r"b\.txt is empty"):
        read_ids([write("1\n", "a.txt"), write("", "b.txt")], "item")


@pytest.mark.parametrize(
    ("order", "items"),
    [
        ({}, "abc"),
        ({"score": [0.1, 9.0, 0.9, 0.5, 0.0]}, "bca"),
        ({"rank": ["10", "0", "9", "2", "11"], "score": [5, 4, 3, 2, 1]}, "cba"),
    ],
)
def test_ranks_are_renumbered_for_each_user(order, items):
    frame = pl.DataFrame({"user": [2, 1, 2, 2, 2], "item": list("azbca"), **order})
    ranked = [(2, item, rank) for rank, item in enumerate(items, 1)]
    assert read_lists(frame).rows() == [*ranked, (1, "z", 1)]


def test_a_bare_number_is_not_guessed_to_be_a_rank(write):
    with pytest.raises(InputError, match="needs a header"):
        read_lists(write("u1,i1,2\nu1,i2,1\n"))


def test_ids_across_one_line_are_refused(write):
    with pytest.raises(InputError, match="one user a line"):
        read_ids(write("1,2,3\n"), "user")


def test_ids_that_hold_a_separator(write):
    assert read_ids(write("user_id\nsso|1\nsso|2\n"), "user").to_list() == ["sso|1", "sso|2"]
    with pytest.raises(InputError, match="need a header"):
        read_ids(write("sso|1\nsso|2\n"), "user")


@pytest.mark.parametrize("read", [read_lists, lambda frame: scan_lists(frame).collect()])
def test_rows_with_no_id_are_reported(caplog, read):
    caplog.set_level("INFO", "b2p")
    frame = pl.DataFrame({"user": [1, None, 1], "item": [5, 6, None], "rank": [1, 1, 2]})
    assert read(frame).rows() == [(1, 5, 1)]
    assert "no user (the frame row 2)" in caplog.text
    assert "no item (the frame row 3)" in caplog.text
