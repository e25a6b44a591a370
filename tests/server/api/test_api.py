import json
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

import b2p
from b2p.server import limits
from tests.serving import Server, eventually

JSON = {"content-type": "application/json"}


def same(entries, frame):
    wanted = frame.select("item_id", "rank", "score", "source").to_dicts()
    return entries == [row | {"score": pytest.approx(row["score"], rel=1e-5)} for row in wanted]


def test_http_gives_the_lists_that_python_gives_before_and_after_events(model):
    own, user = b2p.load(model), "user-3-id"
    rules = {"deny": ["i1"], "pin": ["i40"], "boost": {"i30": 5}, "max_per_genre": 4, "offset": 2}

    def compare():
        def get(path="/v1/recommendations", **query):
            return server.get(path, **query)["items"]

        assert same(get(user_id=user), own.recommend(user))
        assert same(get(k=500), own.recommend("nobody", 500))
        assert same(get(history="i3,i9", k=5), own.recommend(history=["i3", "i9"], k=5))
        assert same(
            get(genres=["g0", "g1"], deny="i0"), own.recommend("-", genres=["g0", "g1"], deny="i0")
        )
        assert get(allow="") == []
        assert same(get("/v1/items/i2/similar", k=7), own.similar("i2", 7))
        one = server.call("POST", "/v1/recommendations", {"user_id": user, "rules": rules})
        assert same(one["items"], own.recommend(user, **rules))
        users = [f"user-{n}-id" for n in range(250)]
        lists = server.call("POST", "/v1/recommendations", [{"user_id": u} for u in users])["lists"]
        assert same([entry for found in lists for entry in found["items"]], own.recommend(users))
        told = [(e["title"], e["reason"]) for e in get(user_id=user, titles=True, reasons=True)]
        assert told == own.recommend(user, titles=True, reasons=True)["title", "reason"].rows()
        pairs = [{"user_id": user, "item_id": "i5"}, {"user_id": None, "item_id": "unknown"}]
        predicted = server.call("POST", "/v1/predictions", pairs)["predictions"]
        assert predicted == own.predict(pairs).to_dicts()
        assert server.history(user) == own.history(user)["item_id"].to_list()
        strata = server.get("/v1/trending", k=3)["strata"]
        assert [i["item_id"] for s in strata.values() for i in s] == [*own.trending(3)["item_id"]]

    with Server(model) as server:
        compare()
        for size in (3, 40, 150):  # Few events and many take different ways into the model.
            events = [
                {
                    "user_id": f"user-{n}-id",
                    "item_id": f"i{(size - n) % 70}",
                    "timestamp": 1710200000 + n,
                }
                for n in range(1, size + 1)
            ]
            server.post(*events)
            own.update(events)
        compare()
        assert server.stop() == 0
    assert not model.with_name("model.b2p.sqlite-wal").exists()


def test_the_next_list_reflects_an_event_and_a_retry_counts_once(server):
    for n in range(5):
        event = {"user_id": "next", "item_id": server.listed(user_id="next")[0], "event_id": n}
        assert server.call("POST", "/v1/events", event)["accepted"] == 1
        assert event["item_id"] not in server.listed(user_id="next")
    again = server.post(event, event | {"event_id": "4"}, event | {"event_id": "other"})
    assert (again["accepted"], again["duplicates"]) == (1, 2)
    export = server.get("/v1/users/next")
    assert [event["event_id"] for event in export["events"]] == [*"01234", "other"]
    assert len(export["history"]) == 5
    assert server.post()["accepted"] == 0
    assert server.post({"user_id": None, "item_id": "i1"})["accepted"] == 1


def test_requests_that_arrive_together_get_their_own_answers(server):
    def ask(n):
        events = [
            {"user_id": f"c{n}", "item_id": "i1", "event_id": f"c{n}-{m // 2}"} for m in range(n)
        ]
        body = {"history": [f"i{n}"], "k": n, "time": "never" if n % 5 == 0 else None}
        response = server.http.post("/v1/recommendations", json=body)
        return server.post(*events)["duplicates"], len(response.json().get("items", ()))

    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(ask, range(1, 41)))
    assert found == [(n // 2, n if n % 5 else 0) for n in range(1, 41)]


def test_a_new_item_is_listed_at_once_and_only_while_available(server):
    def listed(**query):
        return server.listed(genres="Premieres", **query)

    server.call("PUT", "/v1/items/new", {"title": "A premiere", "genres": "Premieres|g0"})
    assert listed() == ["new"]
    server.call("PUT", "/v1/items/new", {"available_until": "2020-01-01"})
    assert (listed(), listed(time="2019-06-01T00:00:00+02:00")) == ([], ["new"])
    changes = [{"item_id": "new", "available_until": None}, {"item_id": 7, "genres": ["Premieres"]}]
    server.call("POST", "/v1/items", changes)
    assert sorted(listed()) == ["7", "new"]
    item = server.get("/v1/items/new")
    assert (item["title"], item["genres"]) == ("A premiere", ["Premieres", "g0"])


@pytest.mark.parametrize("name", ["a/b/similar", "ユーザー ?#%2F+", "007", "NA", "x,y"])
def test_any_id_comes_back_as_it_went_in(server, name):
    path = quote(name, safe="")
    server.call("PUT", f"/v1/items/{path}", {"title": name})
    server.post(*[{"user_id": name, "item_id": name}] * 150)
    assert server.history(path) == [name]
    assert server.get(f"/v1/items/{path}/similar")["items"]
    assert name not in server.listed(user_id=name, k=1000)


def test_times_in_any_unit_or_zone_are_one_instant(server):
    times = [1709908200, 1709908200.0, 1709908200_000, 1709908200_000_000, 1709908200 * 10**9]
    times += ["1709908200", "2024-03-08T14:30:00Z", "2024-03-08 14:30", "2024-03-08T20:00+05:30"]
    server.post(*({"user_id": 7.0, "item_id": "i1", "timestamp": moment} for moment in times))
    events = server.get("/v1/users/7")["events"]
    assert [event["timestamp"] for event in events] == ["2024-03-08T14:30:00Z"] * len(times)


GOOD = {"user_id": "refused", "item_id": "i1"}
SOON = (datetime.now(UTC) + timedelta(hours=5)).isoformat()
REFUSED = [
    ("GET /v1/recommendations?k=1001", None, 422, "k"),
    ("GET /v1/recommendations?k=ten", None, 422, "k"),
    ("GET /v1/recommendations?k=1&k=2", None, 422, "k"),
    ("GET /v1/recommendations?user=u1", None, 422, "user"),
    ("GET /v1/recommendations?after=999999999", None, 422, "after"),
    ("GET /v1/recommendations?history=" + "i," * 1001, None, 422, "history"),
    ("GET /v1/items/unheard-of/similar", None, 404, "item_id"),
    ("POST /v1/recommendations", {"k": 0}, 422, "k"),
    ("POST /v1/recommendations", [{}, {"history": ["i"] * 1001}], 422, "[1].history"),
    ("POST /v1/recommendations", {"rules": {"deny": ["i"] * 10_001}}, 422, "rules.deny"),
    ("POST /v1/recommendations", {"rules": {"offset": 10**9}}, 422, "rules.offset"),
    ("POST /v1/recommendations", {"rules": {"denied": []}}, 422, "rules.denied"),
    ("POST /v1/recommendations", [{}] * 1001, 422, "body"),
    ("POST /v1/recommendations", [{"k": 1000}] * 101, 422, "k"),
    ("POST /v1/events", [GOOD, GOOD | {"timestamp": SOON}], 422, "[1].timestamp"),
    ("POST /v1/events", [GOOD, GOOD | {"timestamp": "yesterday"}], 422, "[1].timestamp"),
    ("POST /v1/events", [GOOD, GOOD | {"rating": 1e300}], 422, "[1].rating"),
    ("POST /v1/events", [GOOD, GOOD | {"item_id": " "}], 422, "[1].item_id"),
    ("POST /v1/events", [GOOD, GOOD | {"user_id": "a\0"}], 422, "[1].user_id"),
    ("POST /v1/events", [GOOD, {"item_id": "i1"}], 422, "[1].user_id"),
    ("POST /v1/events", GOOD | {"time": 1}, 422, "time"),
    ("POST /v1/events", [GOOD] * 10_001, 422, "body"),
    ("POST /v1/events", b'[{"user_id": "refused", "item_id": NaN}]', 400, "body"),
    ("POST /v1/events", b'{"user_id": "\xff", "item_id": 1}', 400, "body"),
    ("POST /v1/events", b" " * (limits.BODY_BYTES + 1), 413, "body"),
    ("PUT /v1/items/a", {"item_id": "b"}, 422, "item_id"),
    (
        "POST /v1/items",
        [{"item_id": 1, "vector": [1]}, {"item_id": 2, "vector": [1, 2]}],
        422,
        "[1].vector",
    ),
    ("POST /v1/predictions", [{"user_id": "u"}], 422, "[0].item_id"),
    ("PATCH /v1/users/u", None, 405, None),
    ("GET /v2", None, 404, None),
]


@pytest.mark.parametrize(("call", "body", "status", "field"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_names_the_field_and_changes_nothing(server, call, body, status, field):
    content = body if isinstance(body, bytes | None) else json.dumps(body)
    response = server.http.request(*call.split(), content=content, headers=JSON)
    assert (response.status_code, response.json().get("field")) == (status, field)
    assert (field or "") in response.json()["error"]
    assert server.history("refused") == []


def test_a_body_of_unstated_length_and_a_head_have_their_limits_too(server):
    parts = (b" " * 2**20 for _ in range(5))
    assert server.http.post("/v1/events", content=parts, headers=JSON).status_code == 413
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nA: ".ljust(limits.HEAD_BYTES + 1, b"a"))
        assert connection.recv(12) == b"HTTP/1.1 431"


def test_answers_with_no_body_or_on_a_closing_connection_arrive(server):
    assert server.http.head("/healthz").status_code == 200
    assert server.http.head("/healthz", headers={"connection": "close"}).status_code == 200
    assert server.http.get("/healthz", headers={"connection": "close"}).json()["status"] == "ok"


def test_overload_gives_503_and_passes(server):
    head = b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000000\r\n\r\n"
    slow = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(17)]
    try:
        for connection in slow[:16]:
            connection.sendall(head + b" " * 3_999_999)
        slow[16].sendall(head + b" " * 3_000_000)
        for _ in range(500):
            response = server.http.post("/v1/events", content=b"[]".ljust(200_000), headers=JSON)
            if response.status_code != 200:
                break
            time.sleep(0.02)
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert server.listed()
    finally:
        for connection in slow:
            connection.close()
    eventually(lambda: server.http.post("/v1/events", content=b"[]".ljust(10**6)).is_success)


def test_events_that_cannot_be_written_yet_wait_only_up_to_a_limit(server):
    body = json.dumps([{"user_id": "waits", "item_id": "i1", "event_id": "waits"}] * limits.EVENTS)

    def post():
        return server.http.post("/v1/events", content=body, headers=JSON)

    with (
        closing(sqlite3.connect(f"{server.model}.sqlite")) as other,
        ThreadPoolExecutor(14) as pool,
    ):
        other.execute("BEGIN IMMEDIATE")
        posts = [pool.submit(post) for _ in range(14)]
        refused = next(as_completed(posts)).result()
        assert server.listed()
        other.rollback()
    assert refused.status_code == 503
    assert sum(done.result().json().get("accepted", 0) for done in posts) == 1


def test_metrics_count_what_happened(server):
    def sample():
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}

    server.listed()
    before = sample()
    server.listed(), server.listed(), server.post(*[{"user_id": "m", "item_id": "i1"}] * 3)
    after = sample()
    for name, rise in {
        ("b2p_requests_total", "200", "recommend"): 2,
        ("b2p_request_seconds_bucket", "+Inf", "recommend"): 2,
        ("b2p_events_total",): 3,
        ("b2p_log_position",): 3,
        ("b2p_users",): 1,
    }.items():
        assert after[name] - before[name] == rise
    assert server.get("/healthz") == server.get("/readyz") == {"status": "ok", "faults": []}
