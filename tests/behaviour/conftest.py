from functools import cache

import pytest
import typer

import b2p
from tests.logs import random_data

for module in ("httpx", "sqlalchemy", "starlette", "uvicorn"):
    pytest.importorskip(module, reason="needs b2p[server,test]")

from tests.behaviour.drivers import CommandLine, Json, Python, Query  # noqa: E402
from tests.serving import Server  # noqa: E402

ZONE = "XST-5:45"  # No result may depend on the machine's zone, so the servers get an odd one.


_built_once = cache(typer.main.get_command)


@pytest.fixture(autouse=True)
def _quick_commands(monkeypatch):
    """Typer builds every command's parser for each run, which is most of a small one's time."""
    monkeypatch.setattr(typer.main, "get_command", _built_once)


def _serving(folder):
    b2p.fit(random_data(0), "popularity").save(folder / "model.b2p")
    return Server(folder / "model.b2p", env={"TZ": ZONE})


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Its log stays empty, so it answers as whatever model file it was last given."""
    with _serving(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with _serving(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.fixture
def drivers(tmp_path, server):
    return {
        "python": Python(tmp_path),
        "cli": CommandLine(tmp_path),
        "json": Json(tmp_path, server),
        "query": Query(tmp_path, server),
    }


@pytest.fixture(params=["python", "cli", "json"])
def way(request, drivers):
    return drivers[request.param]
