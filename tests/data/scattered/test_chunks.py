import gzip
import json
import tarfile

import polars as pl
import pytest

import b2p
from b2p.data.reading import read_events
from b2p.data.scattered import chunks
from tests.logs import random_log


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 150)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 6000)


def chunked(path, **options):
    return [chunk for piece in chunks.stretches(path, options) for chunk in piece.chunks(options)]


def two_lines(log):
    return log.with_columns(comment=pl.lit('one,\n"two"\nthree')).write_csv().encode()


WRITERS = {
    "a.csv": lambda log: log.write_csv().encode(),
    "titled.csv": lambda log: b"Export of views\n\n" + log.write_csv(separator=";").encode(),
    "bom.tsv": lambda log: log.write_csv(separator="\t", line_terminator="\r\n").encode(
        "utf-8-sig"
    ),
    "bare.csv": lambda log: log.write_csv(include_header=False).encode(),
    "quoted.csv": two_lines,
    "a.csv.gz": lambda log: gzip.compress(log.write_csv().encode()),
    "a.jsonl": lambda log: log.write_ndjson().encode(),
}


@pytest.mark.parametrize("name", [*WRITERS, "a.parquet"])
def test_chunks_hold_what_a_whole_read_gives(tmp_path, name):
    log, path = random_log(0)[0], tmp_path / name
    path.write_bytes(WRITERS[name](log)) if name in WRITERS else log.write_parquet(path)
    parts = chunked(path)
    assert len(parts) > 2
    assert pl.concat(part.frame for part in parts).equals(read_events(path).frame)


@pytest.mark.parametrize("name", ["wide.csv", "a.json"])
def test_what_cannot_be_cut_is_read_whole(tmp_path, name):
    log, path = random_log(0)[0], tmp_path / name
    text = log.write_csv() if name == "wide.csv" else log.write_json().replace("},", "},\n")
    path.write_text(text, "utf-16" if name == "wide.csv" else "utf-8")
    (only,) = chunked(path)
    assert only.frame.equals(read_events(path).frame)


def test_a_tar_file_and_an_indented_document_are_read_whole(tmp_path):
    log = random_log(0)[0]
    log.write_csv(tmp_path / "events.csv")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "events.csv", "events.csv")
    (tmp_path / "a.json").write_text(json.dumps({"events": json.loads(log.write_json())}, indent=2))
    for name in ("a.tar.gz", "a.json"):
        (only,) = chunked(tmp_path / name)
        assert only.frame.height == log.height


def test_an_endless_line_is_refused_and_not_read_to_its_end(tmp_path):
    text = b"user,item\na,b\nc,d\n" + b"x" * 4 * chunks.LONGEST_LINE
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(text, 1))
    assert len(next(chunks._pieces(path))) < 2 * chunks.LONGEST_LINE
    with pytest.raises(b2p.InputError, match="line 4 is longer than"):
        chunked(path)


@pytest.mark.parametrize(("name", "place"), [("a.csv", "line 352"), ("a.parquet", "row 351")])
def test_a_bad_cell_is_placed_in_the_whole_file(tmp_path, name, place):
    log = random_log(0)[0].cast({"rating": pl.String})
    log[350, "rating"] = "superb"
    (log.write_csv if name == "a.csv" else log.write_parquet)(tmp_path / name)
    with pytest.raises(b2p.InputError, match=f"{place}: 'superb' is not a rating"):
        chunked(tmp_path / name)


def test_a_compressed_file_that_is_cut_short_is_refused(tmp_path):
    data = gzip.compress(random_log(0, events=40_000)[0].write_csv().encode())
    (tmp_path / "a.csv.gz").write_bytes(data[: len(data) // 20])
    with pytest.raises(b2p.InputError, match="cut short or damaged"):
        chunked(tmp_path / "a.csv.gz")


def test_a_log_too_large_to_read_whole_is_refused_unread(tmp_path, monkeypatch):
    random_log(0)[0].write_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr("b2p.data.room.memory_limit", lambda: 10_000)
    monkeypatch.setattr("b2p.data.dataset.read_events", None)
    with pytest.raises(b2p.InputError, match=r"400 events.* needs about .* GB.*--on-disk"):
        b2p.Dataset.read(tmp_path / "a.parquet")
