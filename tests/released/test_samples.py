"""What users stored with any release still opens, whole."""

import json
import tarfile
from pathlib import Path

import pytest

import b2p
from b2p.recommender.container import VERSION
from tests.released.samples import read_from, read_in, served


@pytest.fixture(scope="module", params=range(1, VERSION + 1))
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as tar:
        tar.extractall(folder, filter="data")
    return folder, json.loads((folder / "found.json").read_text())


def holds(now, then):
    """Everything that was there still is. A later release may say more."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, rel=1e-3, abs=1e-5) if isinstance(then, float) else then)


def test_model_files_give_what_they_gave(stored):
    folder, found = stored
    for name, then in found["models"].items():
        now = read_in(folder / name)
        assert not [key for key in then if not holds(now[key], then[key])], name


def test_model_files_take_updates_and_are_saved_again(stored, tmp_path):
    folder, found = stored
    for name in found["models"]:
        recommender = b2p.load(folder / name, mapped=True)
        first = recommender.recommend_for("u1")[0]
        recommender.update({"user_id": "u1", "item_id": first})
        recommender.save(tmp_path / name)
        again = b2p.load(tmp_path / name).recommend_for("u1")
        assert first not in again
        assert again == recommender.recommend_for("u1"), name


def test_the_database_gives_what_it_gave(stored):
    pytest.importorskip("starlette", reason="needs b2p[server]")
    folder, found = stored
    with served(folder) as server:
        assert holds(read_from(server), found["server"])
        assert server.post({"user_id": "u1", "item_id": "i1", "event_id": "u1"})["duplicates"] == 1
