import subprocess
import sys

import pytest

from tests.serving import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,"
CHECKS += "response_schema_conformance"


def test_schemathesis_finds_no_failure_and_the_log_still_replays(model):
    pytest.importorskip("schemathesis", reason="needs b2p[test]")
    with Server(model) as server:
        options = ["--checks", CHECKS, "--max-examples", "10", "--seed", "0"]
        options += ["--phases", "examples,coverage,fuzzing", "--generation-database", "none"]
        options += ["--exclude-path", "/v1/refit", "--request-timeout", "120"]
        options += ["--suppress-health-check", "all"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        done = subprocess.run(
            [*command, *options], cwd=model.parent, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr + server.log
        before = server.status
        assert before["counts"]["events"]
        server.kill()
        after = server.start().status
        assert after["model"]["position"] == before["model"]["position"]
        assert (before["faults"], after["faults"], "Left out" in server.log) == ({}, {}, False)
