import socket
import sys

import pytest

from b2p.cli import run
from tests.serving import Server

KEYS = {scope: f"{scope}-0123456789abcdef" for scope in ("read", "write", "admin")}
OPEN = "/healthz", "/readyz", "/v1/survey/list", "/v1/survey/answers"
EVENT = {"user_id": "guarded", "item_id": "i1"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"host": "rebound.example", "origin": "http://rebound.example"}, 403),
        ({"host": "localhost.rebound.example", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "127.0.0.1.rebound.example:80"}, 403),
        ({"host": "localhost:9", "origin": "http://localhost:9"}, 200),
        ({"host": "[::1]:9", "sec-fetch-site": "none"}, 200),
    ],
)
def test_another_site_can_neither_read_nor_post(server, headers, status):
    before = server.status["counts"]["events"]
    read = server.http.get("/v1/recommendations", headers=headers)
    written = server.http.post("/v1/events", json=EVENT, headers=headers)
    assert (read.status_code, written.status_code) == (status, status)
    assert server.status["counts"]["events"] - before == (status == 200)
    assert "access-control-allow-origin" not in read.headers


def test_a_form_is_no_event(server):
    headers = {"content-type": "text/plain"}
    assert server.http.post("/v1/events", content=b"[]", headers=headers).status_code == 415


def test_each_key_has_its_scope_and_no_key_is_logged(model):
    env = {f"B2P_{scope.upper()}_KEYS": f"spare-{key}, {key}" for scope, key in KEYS.items()}
    with Server(model, "--allow-origin", "https://shop.example/", env=env) as server:
        for path, methods in server.get("/openapi.json")["paths"].items():
            for method, operation in methods.items():
                (needed,) = operation["tags"]
                assert (needed == "open") == (path in OPEN)
                for scope, key in {**KEYS, "wrong": "x" * 20, "none": None}.items():
                    if path == "/v1/refit" and scope == "admin":
                        continue
                    headers = {"authorization": f"Bearer {key}"} if key else {}
                    status = server.http.request(method, path, headers=headers).status_code
                    may = needed in ("open", scope) or scope == "admin"
                    refusal = None if may else 403 if scope in KEYS else 401
                    assert (status if status in (401, 403) else None) == refusal, (path, scope)
        scopes = server.get("/openapi.json")["paths"]
        assert scopes["/v1/events"]["post"]["tags"] == ["write"]
        assert [op["tags"] for op in scopes["/v1/users/{user_id}"].values()] == [["admin"]] * 2

        def from_site(origin):
            headers = {"origin": origin, "x-api-key": KEYS["read"], "host": "b2p.example"}
            response = server.http.get("/v1/recommendations", headers=headers)
            return response.status_code, response.headers.get("access-control-allow-origin")

        assert from_site("https://shop.example") == (200, "https://shop.example")
        assert from_site("https://other.example") == (403, None)
        server.http.get(f"/v1/recommendations?key={KEYS['admin']}")
        server.stop()
        assert "0123456789abcdef" not in server.log


@pytest.mark.parametrize(
    ("options", "env", "message"),
    [
        (["--host", "0.0.0.0"], {}, "needs API keys"),
        (["--host", ""], {}, "needs API keys"),
        ([], {"B2P_READ_KEYS": "hunter2"}, "16 or more"),
        (["--allow-origin", "*"], {}, "--allow-origin"),
        (["--workers", "0"], {}, "--workers"),
        (["--refit", "often"], {}, "--refit"),
        (["--port", "70000"], {}, "--port"),
        ([], {}, "cannot read"),
    ],
)
def test_an_unsafe_or_mistaken_start_is_refused(
    tmp_path, monkeypatch, capsys, options, env, message
):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert run(["serve", str(tmp_path / "absent.b2p"), *options]) == 2
    said = capsys.readouterr().err
    assert message in said
    assert "hunter2" not in said
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_port_that_is_taken_is_refused(model, capsys, workers):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = str(taken.getsockname()[1])
        assert run(["serve", str(model), "--port", port, "--workers", workers]) == 2
    assert "cannot listen" in capsys.readouterr().err


def test_a_missing_extra_names_its_install_command(model, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert run(["serve", str(model)]) == 2
    assert "[server]" in capsys.readouterr().err
