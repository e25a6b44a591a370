import pickle
from unittest.mock import patch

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


POOL = [0, 7, -3, 2**63 - 1, 12, 5, "007", "é", 2**63, "a"]


@given(
    st.lists(st.sampled_from(POOL[:6]), unique=True),
    st.booleans(),
    st.lists(st.tuples(st.booleans(), st.sampled_from(POOL))),
    st.sampled_from([0, 100]),
)
def test_ids_come_and_go_as_in_a_plain_list(first, as_text, changes, few):
    expected = [*map(str, first)]
    # With `len` for a hash, many ids collide.
    with patch("b2p.data.ids._FEW", few), patch("b2p.data.id_index.hash", len, create=True):
        ids = Ids(pl.Series(first, dtype=pl.Int64).cast(pl.String if as_text else pl.Int64))
        for adding, value in changes:
            if adding:
                expected += [] if str(value) in expected else [str(value)]
                assert ids.add(value) == expected.index(str(value))
            elif str(value) in expected:
                ids.remove(at := expected.index(str(value)))
                expected[at] = expected[-1]
                expected.pop()
            assert ids.listed == ids.values.to_list()
            assert [*map(str, ids.listed)] == expected
            places = {text: at for at, text in enumerate(expected)}
            for found in (ids, pickle.loads(pickle.dumps(ids))):
                assert [*map(found.position, POOL)] == [places.get(str(v), -1) for v in POOL]


def test_python_values():
    assert ids_from([7, 8.0, np.int32(9), pd.NA, float("nan")]).to_list() == [7, 8, 9, None, None]
    assert ids_from([7, "007", 2**70]).to_list() == ["7", "007", str(2**70)]
    assert Ids(pl.Series([7])).find(pl.Series(["007", "7", "+7"])).tolist() == [-1, 0, -1]


def test_floats_that_lost_digits_are_refused():
    with pytest.raises(InputError, match="too large to be exact"):
        clean_ids(pl.Series([float(2**53 + 1)]))
    with pytest.raises(InputError, match="too large to be an exact id"):
        id_text(float(2**53 + 1))
    assert id_text(float(2**53 - 1)) == str(2**53 - 1)


@pytest.mark.parametrize("added", [[5, 900, 7, 901], ["5", "x", "007", "7"]])
@pytest.mark.parametrize("known", [[*range(100)], [*map(str, range(100))]])
def test_adding_many_at_once_is_adding_each(monkeypatch, known, added):
    monkeypatch.setattr("b2p.data.ids._FEW", 0)
    monkeypatch.setattr("b2p.data.ids._MANY", 0)
    each, together = (Ids(pl.Series("id", known)) for _ in range(2))
    for ids in (each, together):
        ids.remove(5)
    assert together.add_all(added).tolist() == [each.add(value) for value in added]
    assert together.values.equals(each.values)
