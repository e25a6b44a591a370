import errno
import gzip

import polars as pl
import pytest

from b2p import InputError
from b2p.data.writing import replacing, write_table

FRAME = pl.DataFrame({"item_id": ["-a1", "=A1", "007"], "title": ["=1+1", "@home", "Plain, é"]})


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.parquet", pl.read_parquet),
        ("a.jsonl", pl.read_ndjson),
        ("a.JSON", pl.read_json),
        ("a.xlsx", pl.read_excel),
    ],
)
def test_typed_formats_keep_text_as_it_is(tmp_path, name, read):
    write_table(iter([FRAME[:1], FRAME[1:]]), tmp_path / name)
    assert read(tmp_path / name).rows() == FRAME.rows()


def test_csv_holds_no_formula(tmp_path):
    write_table(FRAME, tmp_path / "a.csv.gz")
    lines = gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode().splitlines()
    assert lines == ["item_id,title", "-a1,'=1+1", "'=A1,'@home", '007,"Plain, é"']


def test_a_full_disk_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(InputError, match="No space left"), replacing(path) as file:  # noqa: PT012
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "old")]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_failure_part_way_leaves_the_old_file(tmp_path, name):
    def frames():
        yield FRAME
        raise InputError("no more")

    (path := tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="no more"):
        write_table(frames(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_permissions_and_links(tmp_path):
    (real := tmp_path / "real.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    write_table(FRAME, link)
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, real.read_text()[:7]) == (0o600, "item_id")


@pytest.mark.parametrize(
    ("name", "message"), [("a.doc", "cannot tell the format"), ("no/a.csv", "there is no folder")]
)
def test_refusals(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(FRAME, tmp_path / name)
