import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p import InputError
from b2p.data.ids import Ids, clean_ids, id_text, ids_from


@given(st.lists(st.text("017.- e", max_size=6), min_size=1))
def test_a_column_and_a_value_are_cleaned_alike(texts):
    assert clean_ids(pl.Series(texts)).to_list() == [id_text(text) or None for text in texts]


@given(st.lists(st.integers(-5, 30) | st.integers(-(2**63), 2**63 - 1), min_size=1), st.booleans())
def test_encoding_sorts_by_value_and_finds_every_row(numbers, as_text):
    column = pl.Series(numbers, dtype=pl.Int64).cast(pl.String if as_text else pl.Int64)
    ids, rows = Ids.encode(column)
    assert [int(value) for value in ids.values] == sorted(set(numbers))
    assert ids.values.gather(rows).to_list() == column.to_list()
    assert ids.find(pl.Series(numbers)).tolist() == rows.tolist()
    assert [ids.position(number) for number in numbers] == rows.tolist()


def test_python_values():
    assert ids_from([7, 8.0, np.int32(9), pd.NA, float("nan")]).to_list() == [7, 8, 9, None, None]
    assert ids_from([7, "007", 2**70]).to_list() == ["7", "007", str(2**70)]
    assert Ids(pl.Series([7])).find(pl.Series(["007", "7", "+7"])).tolist() == [-1, 0, -1]


def test_floats_that_lost_digits_are_refused():
    with pytest.raises(InputError, match="too large to be exact"):
        clean_ids(pl.Series([1e17]))
