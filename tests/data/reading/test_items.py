import polars as pl
import pytest

from b2p import Dataset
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


def test_rows_with_no_id_are_reported(write):
    events = pl.DataFrame({"user_id": ["u"], "item_id": ["7"]})
    (note,) = Dataset.read(events, write("id,title\n7,Ran\n,Lost\n")).notes
    assert (note.rows, note.left_out) == (1, True)
    assert "no id" in note.reason
    assert "line 3" in note.reason


def test_tags_come_a_row_each_from_a_file_of_their_own(tmp_path):
    (tmp_path / "movies.csv").write_text("movieId,label,genres\n1,Up,Kids\n2,Ran,War\n")
    (tmp_path / "tags.csv").write_text(
        'userId,movieId,tag,timestamp\n5,1,pixar,9\n6,1,"dogs, balloons",9\n7,1,pixar,9\n7,2,,9\n'
    )
    items = read_items(tmp_path, title_col="label")
    assert items.select("title", "genres", "tags").rows() == [
        ("Up", ["Kids"], ["pixar", "dogs", "balloons", "pixar"]),
        ("Ran", ["War"], None),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,name,Description\n1,Up,A house flies\n", ("Up", "A house flies")),
        ("id,title,overview\n1,Up,A house flies\n", ("Up", "A house flies")),
        ("StockCode,Description\n1,JAM JAR\n", ("JAM JAR", "JAM JAR")),
    ],
)
def test_a_description_is_the_title_only_where_there_is_no_other(write, text, expected):
    assert read_items(write(text)).select("title", "description").row(0) == expected


@pytest.mark.parametrize(
    "text",
    [
        'id,vector\n1,"[0.5, -1e0]"\n2,\n',
        'id,embedding\n1,"[ 0.5\n -1. ]"\n2,[]\n',
        "id,vector\n1,0.5|-1\n2,\n",
        "item_id,dim_1,dim_0\n1,-1,0.5\n2,,\n",
        "item_id,0,1\n1,0.5,-1\n2,,\n",
        "id;v1;v2\n1;0,5;-1\n2;;\n",
    ],
)
def test_vectors_as_people_save_them(write, text):
    assert read_items(write(text))["vector"].to_list() == [[0.5, -1], None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,vector\n1,1 2\n2,1 nan\n", "line 3: '1 nan' is not a vector of finite numbers"),
        ("id,vector\n1,1 2\n2,[1 ... 2]\n", "line 3: .* is not a vector"),
        ("id,vector\n1,1 2\n2,1\n3,1 2\n", "line 3: '1' is not 2 numbers"),
        ("id,dim0,dim1\n1,1,2\n2,,2\n", "line 3: .* is not a vector"),
    ],
)
def test_a_bad_vector_is_named(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_items(write(text))


@pytest.mark.parametrize("cells", ["red,large", "3,"])
def test_features_with_text_or_gaps_are_no_vector(write, cells):
    assert "vector" not in read_items(write(f"id,feature1,feature2\n1,{cells}\n"))
