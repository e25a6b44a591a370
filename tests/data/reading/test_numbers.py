import polars as pl
import pytest

from b2p.data.reading.cells import BadCell
from b2p.data.reading.numbers import parse_numbers


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4.5", " 3 ", "", None], [4.5, 3, None, None]),
        (["4,5", "1,250", "1.234,5"], [4.5, 1.25, 1234.5]),
        (["4,5", "3.5"], [4.5, 3.5]),
        (["1,234.5", "1,250"], [1234.5, 1250]),
        (["−2", "(3)", "4-", "５", "1\xa0234"], [-2, -3, -4, 5, 1234]),
        (["12.5%", "7 %", "0.5", "NULL"], [0.125, 0.07, 0.5, None]),
        (["$1,200.00", "($5.50)", "-$3", " $ - "], [1200, -5.5, -3, 0]),
        (["1.200,50\xa0€", "3 €"], [1200.5, 3]),
        (["CHF 1’200.50", "7"], [1200.5, 7]),
        (["1.234.567", "1.200"], [1234567, 1200]),
        (["1,20,000.5"], [120000.5]),
        ([True, False], [1, 0]),
    ],
)
def test_spellings(cells, numbers):
    assert parse_numbers(pl.Series(cells), "rating").to_list() == numbers


@pytest.mark.parametrize("cell", ["nan", "-inf", "1e99", "good", "1,250", "4/5", "4 5"])
def test_a_bad_cell_is_pointed_at(cell):
    with pytest.raises(BadCell) as caught:
        parse_numbers(pl.Series(["3", cell]), "rating")
    assert caught.value.index == 1


def test_currencies_do_not_mix():
    with pytest.raises(BadCell, match=r"'\$5' is not in €"):
        parse_numbers(pl.Series(["5 €", "7", "$5"]), "number")
