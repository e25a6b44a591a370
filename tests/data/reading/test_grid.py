import polars as pl
import pytest

from b2p.data.reading import read_events, read_items
from b2p.data.writing import write_table

ROWS = [("u1", "007", 4), ("u2", "8", 5)]


@pytest.mark.parametrize(
    "text",
    [
        " user | item | rating\n------+------+---\n u1 | 007 | 4\n u2 | 8 | 5\n(2 rows)\n",
        "| user | item | rating |\n|:--|---|--:|\n| u1 | 007 | 4 |\n| u2 | 8 | 5 |\n",
        'user,item,rating\nu1,="007",4\nu2,="8",5\n',
        'user,item,rating\nu1,"=""007""",4\nu2,8,5\n',
        "user\titem\trating\nu1\t'007\t4\nu2\t'8\t5\n",
    ],
)
def test_what_sql_clients_and_exporters_add(write, text):
    assert read_events(write(text)).frame.rows() == ROWS


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.xlsx", "a.json", "a.jsonl.zst"])
def test_our_own_output_comes_back(tmp_path, name):
    items = pl.DataFrame(
        {
            "item_id": ["=1+1", "@ann", "-(2)", "007"],
            "title": ["=SUM(A1)", "-ism", "'71", "@home, again"],
            "genres": [["+18", "Drama"], [], ["Comédie"], ["a"]],
        }
    )
    write_table(items, tmp_path / name)
    assert read_items(tmp_path / name).equals(items)


def test_ids_that_begin_with_an_apostrophe_stay_apart(write):
    ids = ["'Til Death", "'80s", "'71", "71", "'007"]
    text = "user,item\n" + "".join(f"ann,{item}\n" for item in ids)
    assert read_events(write(text)).frame["item_id"].to_list() == [*ids[:-1], "007"]


def test_ratings_with_three_decimals_between_semicolons(write):
    events = read_events(write("user;item;rating\na;1;3.125\nb;2;\nb;3;10.000\n"))
    assert events.frame["rating"].to_list() == [3.125, None, 10]
