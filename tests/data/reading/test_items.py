import polars as pl
import pytest

from b2p.data.reading import parse_instant, read_items
from b2p.errors import InputError


def test_rows_of_one_item_merge(write):
    text = (
        "movieId,title,genres,price\n"
        "7,,Drama| War,3\n"
        "007,Bond,(no genres listed),4\n"
        "7.0,Ran,War|Epic,5\n"
        ",Lost,Drama,6\n"
        '8,Up,"[\'Kids\', ""Children\'s""]",7\n'
    )
    items = read_items(write(text))
    assert items.columns == ["item_id", "title", "genres", "price"]
    assert items.rows() == [
        ("7", "Ran", ["Drama", "War", "Epic"], "3"),
        ("007", "Bond", [], "4"),
        ("8", "Up", ["Kids", "Children's"], "7"),
    ]


def test_ids_alone():
    items = read_items(pl.DataFrame({"id": [3]}))
    assert items.schema == {"item_id": pl.Int64, "title": pl.String, "genres": pl.List(pl.String)}
    assert items.rows() == [(3, None, [])]


def test_release_dates_may_be_vague(write):
    items = read_items(write("id,release_date\n1,1995-03-17\n2,1995\n3,TBA\n4,1995-03\n"))
    assert items["published"].to_list() == [
        parse_instant("1995-03-17"),
        parse_instant("1995-01-01"),
        None,
        parse_instant("1995-03-01"),
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("007::Up::a|b\n", {}),
        ("007::Up::a|b\n", {"user_col": "1", "item_col": "2"}),
        ("Up,007,a|b\n", {"item_col": "2"}),
        ("item_id,name,category\n007,Up,a|b\n", {"item_col": "programme", "sep": ";"}),
        (
            "ref,label,kind\n007,Up,a|b\n",
            {"item_col": "ref", "title_col": "label", "genres_col": "kind"},
        ),
        ("id,movie,genres\n007,Up,a|b\n", {}),
        ("item_id:token\tmovie_title:token_seq\tclass:token_seq\n007\tUp\ta b\n", {}),
    ],
)
def test_columns_are_found(write, text, options):
    assert read_items(write(text), **options).rows() == [("007", "Up", ["a", "b"])]


def test_a_named_title_column_must_exist(write):
    with pytest.raises(InputError, match="no column 'label' for --title-col"):
        read_items(write("id,title\n1,Up\n"), title_col="label")


@pytest.mark.parametrize(
    ("log", "name"), [("movietweetings", "movies.dat"), ("movielens-small", "movies.csv")]
)
def test_publishers_files_equal_their_parquet(shared, log, name):
    original = read_items(shared / "data" / log / "original" / name)
    typed = read_items(shared / "data" / log / "items.parquet").cast(original.schema)
    assert original.sort("item_id").equals(typed.sort("item_id"))
