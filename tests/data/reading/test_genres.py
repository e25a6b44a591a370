import polars as pl
import pytest

from b2p.data.reading import read_items


@pytest.mark.parametrize(
    ("cells", "genres"),
    [
        (["Comedy, Drama", "Drama;War"], [["Comedy", "Drama"], ["Drama", "War"]]),
        (["Home, Garden", "Toys"], [["Home, Garden"], ["Toys"]]),
        (["Home, Garden|Toys", "Home"], [["Home, Garden", "Toys"], ["Home"]]),
        ([["Home, Garden"], ["Home"]], [["Home, Garden"], ["Home"]]),
        (['["a","b"]', "[]"], [["a", "b"], []]),
        ([281, None], [["281"], []]),
        ([281.0, float("nan")], [["281"], []]),
    ],
)
def test_cells_are_split(cells, genres):
    items = read_items(pl.DataFrame({"item": [1, 2], "genres": cells}))
    assert items["genres"].to_list() == genres
