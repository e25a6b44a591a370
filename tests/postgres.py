"""Real PostgreSQL for tests and benchmarks: a throwaway cluster, or a server that is given."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


class Cluster:
    """A server of our own. It listens only on a Unix socket in its own folder."""

    def __init__(self, programs, folder):
        self._programs, self.data = programs, folder / "data"
        self.url = f"postgresql://b2p@/postgres?host={folder}"
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=b2p", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def start(self):
        options = f"-c listen_addresses= -k {self.data.parent}"
        self._run("pg_ctl", "start", "-o", options, "-l", self.data.parent / "log")

    def stop(self):
        """As in a crash: the next start recovers from the write-ahead log."""
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self.data, *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)


@contextmanager
def cluster(within=None):
    """A running `Cluster`, or a skip that says what is missing."""
    pytest.importorskip("psycopg", reason="needs b2p[server]")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not any(found):
        pytest.skip("needs PostgreSQL's initdb; on Debian, apt-get install postgresql")
    with tempfile.TemporaryDirectory(prefix="b2p-pg-", dir=within) as folder:
        own = Cluster(Path(next(filter(None, found))).resolve().parent, Path(folder))
        own.start()
        try:
            yield own
        finally:
            own.stop()


@contextmanager
def database(server):
    """The URL of a new, empty database on the server at this URL."""
    import psycopg

    name = f"b2p_test_{secrets.token_hex(6)}"
    address, mark, query = server.partition("?")
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield f"{address.rpartition('/')[0]}/{name}{mark}{query}"
    finally:
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def own_cluster():
    with cluster() as own:
        yield own


@pytest.fixture
def postgres(request):
    """An empty database, on the server that B2P_TEST_POSTGRES names or else on our own."""
    server = os.environ.get("B2P_TEST_POSTGRES") or request.getfixturevalue("own_cluster").url
    with database(server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """Where a log may be made, in each kind of database."""
    pytest.importorskip("sqlalchemy", reason="needs b2p[server]")
    if request.param == "sqlite":
        return str(tmp_path / "log.sqlite")
    return request.getfixturevalue("postgres")
