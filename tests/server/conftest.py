import shutil

import pytest

import b2p
from tests.logs import random_log
from tests.postgres import location, own_cluster, postgres  # noqa: F401

for module in ("httpx", "sqlalchemy", "starlette", "uvicorn"):
    pytest.importorskip(module, reason="needs b2p[server,test]")

from tests.serving import Server  # noqa: E402


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    """A model file that no test changes. Its users are user-0-id, user-1-id and so on."""
    events, items = random_log(0, users=200, items=60, events=2000)
    events = events.with_columns(user_id="user-" + events["user_id"].str.slice(1) + "-id")
    path = tmp_path_factory.mktemp("fitted") / "model.b2p"
    events.write_csv(path.with_name("events.csv"))
    items.write_parquet(path.with_name("items.parquet"))
    b2p.fit(b2p.Dataset.from_frame(events, items, horizon="2d"), b2p.models.B2P(theta=2)).save(path)
    return path


@pytest.fixture
def model(fitted, tmp_path):
    return shutil.copy(fitted, tmp_path / "model.b2p")


@pytest.fixture(scope="session")
def server(fitted, tmp_path_factory):
    """One for all the tests that need no server of their own. They do write to it."""
    with Server(shutil.copy(fitted, tmp_path_factory.mktemp("served"))) as running:
        yield running
