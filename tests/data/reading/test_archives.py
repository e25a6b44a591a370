import gzip
import io
import zipfile

import pytest

from b2p.data.reading import archives, read_events
from b2p.errors import InputError

LOG = b"user,item\n1,2\n"


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_layers_up_to_the_limit(write):
    data = gzip.compress(zipped({"a.zip": zipped({"b.gz": gzip.compress(LOG)})}))
    assert read_events(write(data)).frame.rows() == [("1", "2")]
    with pytest.raises(InputError, match="packed more than 4 deep"):
        read_events(write(gzip.compress(data)))


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda rows: zipped({"a.csv": rows}),
        lambda rows: zipped({"[Content_Types].xml": rows}),
        lambda _: zipped({f"{n}.zip": zipped({f"{m}": LOG for m in range(30)}) for n in range(30)}),
    ],
)
def test_a_bomb_is_refused(write, monkeypatch, pack):
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED", 2**20)
    with pytest.raises(InputError, match="unpacks to over 500 times its size"):
        read_events(write(pack(LOG + b"1,2\n" * 2**20)))


def test_unpacking_stops_before_memory_runs_out(write, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED", 0)
    monkeypatch.setattr("b2p.data.room.memory_limit", lambda: 1000)
    with pytest.raises(InputError, match=r"needs about .* of memory"):
        read_events(write(gzip.compress(LOG * 100, compresslevel=0)))


def test_an_archive_with_no_data(write):
    with pytest.raises(InputError, match="no data files"):
        read_events(write(zipped({"README": "Hello"})))
