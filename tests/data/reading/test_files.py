import bz2
import contextlib
import gzip
import io
import lzma
import zipfile

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p.data.reading import read_events
from b2p.errors import InputError

FRAME = pl.DataFrame({"user_id": ["u1", "u2"], "item_id": ["007", "7"]})
CSV = FRAME.write_csv().encode()


def written(method):
    buffer = io.BytesIO()
    getattr(FRAME, method)(buffer)
    return buffer.getvalue()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {"a/log.csv": CSV, "a/README": b"Hi", "__MACOSX/x": b"\0"}.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


BINARY = {
    "gzip": gzip.compress(CSV, mtime=0),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": pa.compress(CSV, "zstd", asbytes=True),
    "zip": zipped(),
    "parquet": written("write_parquet"),
    "arrow": written("write_ipc"),
    "xlsx": written("write_excel"),
}
FORMATS = BINARY | {"csv": CSV, "jsonl": written("write_ndjson"), "json": written("write_json")}


@pytest.mark.parametrize("kind", FORMATS)
def test_content_tells_the_format(write, kind):
    assert read_events(write(FORMATS[kind], "export")).frame.equals(FRAME)


@pytest.mark.parametrize("kind", BINARY)
def test_half_a_file_is_refused(write, kind):
    with pytest.raises(InputError, match=r"^export .*damaged"):
        read_events(write(BINARY[kind][: len(BINARY[kind]) // 2], "export"))


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf", b" \n\n", b",,\n,,\n", b"[]"])
def test_nothing_in_the_file(write, content):
    with pytest.raises(InputError, match=r"events\.csv is empty"):
        read_events(write(content))


@given(st.sampled_from(["csv", "jsonl", "gzip", "zip"]), st.integers(0, 60), st.binary(max_size=6))
def test_damage_never_crashes(tmp_path_factory, kind, at, noise):
    path = tmp_path_factory.mktemp("damaged") / "export"
    path.write_bytes(FORMATS[kind][:at] + noise + FORMATS[kind][at + 1 :])
    with contextlib.suppress(InputError):
        read_events(path)
