import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p.data.ids import Ids
from b2p.data.reading import read_lists, scan_lists
from b2p.metrics.given_lists import positions
from tests.judging import matrix_of

SPELLINGS = {
    "near": lambda column: column,
    "far apart": lambda column: column * 10**15 - 2**62,
    "text": lambda column: "x" + column.cast(pl.String),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 5), st.none() | st.integers(0, 5)),
        max_size=12,
    )
)
def test_any_ranks_are_taken_as_the_reader_takes_them(spelling, rows):
    spelt = SPELLINGS[spelling]
    frame = pl.DataFrame([(1, 0, 1), *rows], ["user_id", "item_id", "rank"], orient="row")
    frame = frame.with_columns(spelt(pl.col("user_id", "item_id")).name.keep())
    users, items = (
        pl.select(spelt(pl.lit(pl.Series(n)))).to_series() for n in ([3, 1, 2], range(6))
    )
    read = read_lists(frame)
    expected = [
        [items.index_of(item) for item in read.filter(user_id=user)["item_id"][:3]]
        for user in users
    ]
    assert (positions(scan_lists(frame), Ids(users), Ids(items), 3) == matrix_of(expected, 3)).all()
