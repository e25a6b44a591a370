import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from b2p.data.reading import read_events, read_items
from b2p.errors import InputError

EXPECTED = pl.DataFrame(
    {"user_id": [1, None], "item_id": ["a", "b"], "timestamp": [1_700_000_000_000_001] * 2}
)
TYPED = EXPECTED.with_columns(
    pl.col("user_id").cast(pl.UInt16),
    pl.col("item_id").cast(pl.Categorical),
    pl.col("timestamp").cast(pl.Datetime("us", "Asia/Tokyo")).dt.cast_time_unit("ns"),
)


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.clone,
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda frame: frame.to_pandas().set_index("timestamp"),
        lambda frame: frame.to_pandas().assign(unused=[object(), 1]),
    ],
)
def test_every_kind_of_frame(convert):
    frame = read_events(convert(TYPED)).frame
    assert frame.equals(EXPECTED)
    assert frame.schema == EXPECTED.schema


def test_pandas_columns_of_mixed_values():
    frame = pd.DataFrame({"item": [7, "007", 8.0], "genres": [["a", "b"], "c|d", float("nan")]})
    assert read_items(frame).drop("title").rows() == [
        ("7", ["a", "b"]),
        ("007", ["c", "d"]),
        ("8", []),
    ]


@pytest.mark.parametrize("library", [pl, pd])
def test_a_rating_that_is_nan_names_its_row(library):
    frame = library.DataFrame({"user": [1, 2], "item": [1, 2], "rating": [1.0, float("nan")]})
    with pytest.raises(InputError, match="the frame row 2: 'nan' is not a finite rating"):
        read_events(frame)


@pytest.mark.parametrize("source", [{"user": [1]}, None, b"events.csv", [(1, 2)]])
def test_other_objects_are_refused(source):
    with pytest.raises(InputError, match="give a path or a pandas, Polars or Arrow frame"):
        read_events(source)


def test_parquet_imports_nothing_heavy(tmp_path):
    TYPED.write_parquet(tmp_path / "events.parquet")
    script = (
        "import sys; from b2p.data.reading import read_events; read_events(sys.argv[1]);"
        "assert not {'duckdb', 'chardet', 'fastexcel', 'pandas', 'pyarrow'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pa.table, pd.DataFrame.to_parquet])
def test_a_fixed_offset_under_an_unknown_name(write, convert):
    when = pd.to_datetime(["2024-03-17 20:00+05:30"])
    frame = convert(pd.DataFrame({"user": [1], "item": [2], "when": when}))
    source = write(frame) if isinstance(frame, bytes) else frame
    assert read_events(source).frame.rows() == [(1, 2, 1_710_685_800_000_000)]


def test_pandas_periods():
    frame = pd.DataFrame({"user": [1], "item": [2], "date": [pd.Period("1970-01-02")]})
    assert read_events(frame).frame["timestamp"][0] == 86_400_000_000
