import os
import shutil
import threading
from multiprocessing import Pipe
from pathlib import Path

import pytest

import b2p
from b2p.server.snapshots import Borrower, Snapshots
from tests.serving import Server, eventually

pytestmark = pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="only Linux shares a model")


def snapshots_in(pid):
    """Their inodes."""
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {line.split()[4] for line in lines if "memfd:b2p-model" in line}


def test_workers_map_one_copy_that_no_write_to_the_file_reaches(model, fitted, tmp_path_factory):
    def mapped():
        return [found for p in server.process.children() if (found := snapshots_in(p.pid))]

    def lists():
        anew = {"Connection": "close"}
        asking = "/v1/recommendations?user_id=user-1-id&k=3"
        answers = (server.http.get(asking, headers=anew).json() for _ in range(12))
        return {frozenset(entry["item_id"] for entry in answer["items"]) for answer in answers}

    temporary = tmp_path_factory.mktemp("temporary")
    with Server(model, "--workers", 2, "--refit", "never", env={"TMPDIR": temporary}) as server:
        (first, second), before = mapped(), lists()
        assert (first, len(first)) == (second, 1)

        model.write_bytes(b"")  # as `cp` begins
        fault = eventually(lambda: server.status["faults"].get("file"))
        assert f"{model} is not a b2p model file" in fault
        assert server.history("user-3-id")
        assert lists() == before

        shutil.copyfile(fitted, model)
        eventually(lambda: (now := mapped())[0] == now[1] and now[0].isdisjoint(first))
        server.call("DELETE", "/v1/users/user-2-id")
        assert "A worker ended" not in server.log
    files = [*model.parent.iterdir(), *temporary.rglob("*")]
    assert [path for path in files if path.is_file() and b"user-2-id" in path.read_bytes()] == []


def test_a_read_only_folder_serves_and_an_erasure_waits_for_it(model, tmp_path_factory):
    server = Server(model, "--workers", 2, db=tmp_path_factory.mktemp("log") / "log.sqlite")
    if os.geteuid() == 0:  # Root may write anywhere, unless it gives that up.
        if not shutil.which("setpriv"):
            pytest.skip("needs setpriv, or a user other than root")
        server._command[:0] = [
            "setpriv",
            "--bounding-set=-dac_override",
            "--inh-caps=-dac_override",
        ]
    model.parent.chmod(0o555)
    with server:
        server.post({"user_id": "new", "item_id": "i1"})
        assert server.http.delete("/v1/users/user-2-id").status_code == 503
        assert server.history("user-2-id") == []
        model.parent.chmod(0o755)
        server.call("DELETE", "/v1/users/user-2-id")
    assert b"user-2-id" not in model.read_bytes()


def test_a_worker_reads_the_file_itself_if_it_gets_no_snapshot(model, monkeypatch):
    lending, borrowing = Pipe()
    (lender := threading.Thread(target=Snapshots().lend, args=(lending,), daemon=True)).start()
    borrower, expected = Borrower(borrowing), b2p.load(model).recommend()
    with pytest.raises(b2p.InputError, match=r"cannot read .*missing"):
        borrower.load(model.with_name("missing"))
    monkeypatch.delattr(os, "memfd_create")
    assert borrower.load(model).recommend().equals(expected)
    borrowing.close()
    lender.join()
    assert borrower.load(model).recommend().equals(expected)
