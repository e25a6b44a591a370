import os
import signal

import httpx
import psutil
import pytest

from tests.postgres import database
from tests.server.load import logged, more, under_load
from tests.serving import Server, eventually


def test_kills_under_load_lose_nothing_and_double_nothing(model, location):
    with Server(model, db=location) as server:
        with under_load(server.url, writers=4) as load:
            for _ in range(2):
                eventually(more(load.writes, by=10))
                server.kill()
                server.start()
        assert load.writes[None]
        assert logged(location) == load.acknowledged
        users = sorted({user for user, _ in load.acknowledged})
        assert [sorted(server.history(user)) for user in users] == [["i0", "i1", "i2"]] * len(users)


def test_a_database_restart_gives_errors_then_recovery_while_lists_go_on(model, own_cluster):
    with database(own_cluster.url) as url, Server(model, db=url) as server:
        with under_load(server.url) as load:
            eventually(more(load.writes))
            own_cluster.stop()
            try:
                eventually(more(load.writes, 503))
                eventually(more(load.reads))
                assert server.get("/readyz") == {"status": "degraded", "faults": ["log"]}
            finally:
                own_cluster.start()
            eventually(more(load.writes))
        assert (set(load.reads), set(load.writes)) == ({200}, {200, 503})
        assert logged(url) == load.acknowledged
        eventually(lambda: server.get("/readyz")["status"] == "ok")


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_gives_errors_then_recovery_while_lists_go_on(model):
    """A limit on the size of the server's files stands in for the disk's."""
    with Server(model) as server:
        with under_load(server.url) as load:
            eventually(more(load.writes))
            former = server.process.rlimit(psutil.RLIMIT_FSIZE)
            server.process.rlimit(psutil.RLIMIT_FSIZE, (8192, former[1]))
            eventually(more(load.writes, 503))
            eventually(more(load.reads))
            assert server.http.delete("/v1/users/user-1-id").status_code == 503
            server.process.rlimit(psutil.RLIMIT_FSIZE, former)
            eventually(more(load.writes))
        assert (set(load.reads), set(load.writes)) == ({200}, {200, 503})
        assert logged(f"{model}.sqlite") == load.acknowledged
        assert server.history("user-1-id")
        assert server.log.count("cannot be written") == server.log.count("written again") == 1


def test_two_replicas_converge(model, fitted, postgres, tmp_path):
    other = tmp_path / "other.b2p"
    other.write_bytes(fitted.read_bytes())
    with Server(model, db=postgres) as one, Server(other, db=postgres) as two:
        with under_load(one.url, two.url) as load:
            eventually(more(load.writes, by=30))
            one.call("PUT", "/v1/items/new", {"title": "First", "genres": ["g1"]})
            two.call("PUT", "/v1/items/new", {"title": "Second"})
            two.call("DELETE", "/v1/users/user-0-id")
        event = {"user_id": "roamer", "item_id": "new", "event_id": "e"}
        assert two.history("roamer", after=one.post(event)["position"]) == ["new"]
        assert two.post(event)["duplicates"] == 1

        def view(server):
            users = {"user-0-id", "user-1-id", "roamer", *(user for user, _ in load.acknowledged)}
            body = [{"user_id": user, "k": 100, "titles": True} for user in sorted(users)]
            exports = [server.get(f"/v1/users/{user}") for user in sorted(users)[-5:]]
            return server.call("POST", "/v1/recommendations", body), exports

        eventually(lambda: view(one) == view(two))
        assert one.get("/v1/items/new")["title"] == "Second"
        eventually(lambda: b"user-0-id" not in model.read_bytes() + other.read_bytes())


def test_workers_see_each_others_events_at_once_and_are_replaced(model):
    def workers():
        return [p for p in server.process.children() if "spawn_main" in " ".join(p.cmdline())]

    with Server(model, "--workers", 2) as server:
        limits = httpx.Limits(max_keepalive_connections=0)  # Each request may meet either worker.
        server.http = httpx.Client(base_url=server.url, limits=limits, timeout=120, trust_env=False)
        for n in range(30):
            server.post({"user_id": "w", "item_id": f"i{n}"})
            assert f"i{n}" not in server.listed(user_id="w", k=100)
        assert server.status["counts"]["events"] == 30
        os.kill(workers()[0].pid, signal.SIGKILL)
        eventually(lambda: "starting another" in server.log)
        assert [len(server.history("w")) for _ in range(10)] == [30] * 10
        orphans = workers()
        server.process.kill()
        eventually(lambda: all(not p.is_running() or p.status() == "zombie" for p in orphans))
