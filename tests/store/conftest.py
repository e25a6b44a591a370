import pytest

from b2p.store import open_store
from tests.postgres import location, own_cluster, postgres  # noqa: F401


@pytest.fixture
def store(location):  # noqa: F811
    with open_store(location) as opened:
        yield opened
