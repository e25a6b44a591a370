from pathlib import Path

import polars as pl
import pytest

from b2p.data.durations import wall_clock
from b2p.store.records import Kind, Record

pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.store import exposures as reading
from b2p.store.exposure_lines import SEPARATOR, bucket_of, line_of
from b2p.store.exposures import Exposures
from tests.exposing import TWO, begun, show

AWKWARD = ["#1", '"quoted', "50%_\\", "\ufeffé 推薦", "NA", "7", "007"]


def stored(recording):
    return pl.concat(recording.exposures(0, Exposures(recording.store).end().exposures))


def test_any_id_comes_back_in_slabs_and_experiments_stay_apart(store, monkeypatch):
    monkeypatch.setattr(reading, "_CHARACTERS", 20)
    one, other = begun(store), begun(store, "name = 'other'\n" + TWO)
    show(one, *((user, 1, 5) for user in AWKWARD))
    show(other, ("7", 0, 6))
    assert sorted(stored(one).rows()) == [
        (5, user, "b", 2, 0.5, SEPARATOR.join(["", "i1", user, ""])) for user in sorted(AWKWARD)
    ]
    found = Exposures(store)
    assert [found.of_user(user).height for user in AWKWARD] == [1, 1, 1, 1, 1, 2, 1]
    for user in AWKWARD:  # Each is the first of a slab.
        end = store.append(
            [Record(Kind.EVENT, user, user, 3, 4.5), Record(Kind.EVENT, None, "i")]
        ).end
        assert found.events(end - 2, end).drop("received").rows() == [(user, user, 3, 4.5)]
    assert line_of(1, "u", 0, 0, "1", [7, -8]) == line_of(1, "u", 0, 0, "1", ["7", "-8"])
    assert line_of(1, "u", 0, 0, "1", ["a\tb\n\0"]) == line_of(1, "u", 0, 0, "1", ["a b  "])


@pytest.mark.parametrize("leaving", [1, 20])
def test_an_erasure_takes_only_theirs_and_leaves_no_bytes(store, location, leaving):
    users = [user for n in range(9000) if not bucket_of(user := f"user-é{n}-id")]
    recording = begun(store)
    for _ in range(3):
        show(recording, *((user, 0, 5) for user in users))
    asked = wall_clock()
    store.erase(users[:leaving])
    store.scrub()
    show(recording, (users[0], 0, asked))  # It was on its way from another replica.
    assert sorted(stored(recording)["user"]) == sorted(users[leaving:] * 3)
    if "://" not in location:
        files = b"".join(path.read_bytes() for path in Path(location).parent.glob("log*"))
        assert [user.encode() in files for user in (users[0], users[-1])] == [False, True]
    show(recording, (users[0], 0, wall_clock()))
    assert Exposures(store).of_user(users[0]).height == 1
