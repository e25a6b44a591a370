"""Each figure on the page of limits is tried as it stands there, and one above."""

import gzip
import json
import re
import socket
import sqlite3
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import reduce
from importlib import import_module
from pathlib import Path

import msgspec
import numpy as np
import pytest

import b2p
from b2p.data.reading.toml import toml_table, toml_text
from b2p.experiments import Experiment
from b2p.experiments.survey import Questionnaire
from b2p.recommender.container import read_container, write_container
from b2p.server.survey import messages
from tests.behaviour.capped import capped
from tests.logs import random_data, random_log
from tests.serving import Server, eventually


def _number(figure):
    """From 1,000, 64 KiB or 2^53 − 1."""
    base, power, less, unit = re.fullmatch(
        r"([\d,]+)(?:\^(\d+))?( − 1)?(?: ([KMG])iB)?", figure
    ).groups()
    size = 1024 ** ("KMG".index(unit) + 1) if unit else 1
    return int(base.replace(",", "")) ** int(power or 1) * size - bool(less)


PAGE = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
ROWS = [line[2:-2].split(" | ") for line in PAGE.splitlines() if re.match(r"\| .*? \| \d", line)]
STATED = {label: _number(figure) for label, figure, *_ in ROWS}
STATUS = {label: int(past[0][:3]) for label, _, *past in ROWS if past and past[0][0].isdigit()}

LOG = "log.csv --model popularity"
# Each command, with # for the figure, and what it says if it fails even at the limit.
COMMANDS = {
    "Years in a length of time, such as `--horizon`": {f"fit {LOG} -o x.b2p --horizon #y": ""},
    "`offset`, `max_per_genre`": {
        "recommend m.b2p --offset #": "",
        "recommend m.b2p --max-per-genre #": "",
    },
    "A boost's factor, or its inverse": {"recommend m.b2p --boost i1=#": ""},
    "`k` in `evaluate`, `replay`, `tune` and `study`": {
        f"evaluate {LOG} -k #": "",
        f"replay {LOG} --steps 2 -k #": "",
        "tune log.csv --model trending --trials 1 -k #": "",
    },
    "`--windows`, `--folds`, `--steps`": {
        f"evaluate {LOG} --windows #": "too little data",
        f"evaluate {LOG} --split user --folds #": "users",
        f"replay {LOG} --steps #": "too little data",
    },
    "`--validation-windows`": {f"tune {LOG} --validation-windows #": "too little data"},
    "`--trials`": {"tune log.csv --model trending --budget 0.001s --trials #": ""},
    "`simulate --days`": {"simulate -o simulated --users 50 --events 99 --days #": ""},
    "`serve --workers`": {"serve absent.b2p --workers #": "cannot read"},
    "Guests on one link": {"survey invite m.b2p --url http://localhost --guests #": ""},
}
ABSURD = {
    "recommend m.b2p -k 100000000000000000000 --boost i1=1e6 --reasons": "",
    "fit log.csv -o x.b2p --horizon 0.000001s": "",
    "fit log.csv -o x.b2p --horizon 0.0000001s": "above zero",
    "fit log.csv -o x.b2p --model item-knn --set neighbours=1e9": "",
    "fit log.csv -o x.b2p --model als --set factors=1e9": "factors must be from 1 to 4096",
    "fit wide.csv -o x.b2p --model als --set factors=4096": "GB",
    f"evaluate {LOG} --decoys 1000000000000": "",
    "simulate -o simulated --events 10000000000000": "events, not 10,000,000,000,000",
    "simulate -o simulated --users 10000000 --events 100000000": "there are 3 GB",
    "simulate -o simulated --items 100000000": "there are 3 GB",
}


def test_commands_under_a_cap_on_memory_and_time(tmp_path):
    events, items = random_log(0)
    events.write_csv(tmp_path / "log.csv")
    b2p.fit(b2p.Dataset.from_frame(events, items), "popularity").save(tmp_path / "m.b2p")
    wide = "".join(f"{n},{n % 9},3\n" for n in range(100_000))
    (tmp_path / "wide.csv").write_text(f"user_id,item_id,rating\n{wide}")
    expected = dict(ABSURD)
    for label, commands in COMMANDS.items():
        for command, said in commands.items():
            expected[command.replace("#", str(most := STATED[label]))] = said
            expected[command.replace("#", str(most + 1))] = (
                rf"(to|at most) ({most:,}|{most}|1e\+06)"
            )
    results = capped([command.split() for command in expected], tmp_path)
    for (command, message), (status, said) in zip(expected.items(), results, strict=True):
        assert status == (2 if message else 0), (command, said)
        assert re.search(message, (said.splitlines() or [""])[-1]), (command, said)


def names(count):
    return [f"n{n}" for n in range(count)]


def _marks(levels, folder):
    recommender = b2p.fit(random_data(0), "popularity")
    recommender.marks = reduce(lambda inner, _: {"a": inner}, range(levels), 1)
    recommender.save(folder / "m.b2p")
    assert b2p.load(folder / "m.b2p").marks == recommender.marks


def _weight(size, folder):
    b2p.fit(random_data(0), "ease").save(folder / "m.b2p")
    content, arrays = read_container(folder / "m.b2p")
    # A float32 cannot tell the limit from one more.
    arrays[-3][0, 1] = np.float32(size * (0.999 if size == STATED["Size of a weight"] else 1.001))
    write_container(folder / "m.b2p", content, arrays)
    assert b2p.load(folder / "m.b2p").recommend()["score"].is_finite().all()


def _experiment(folder, variants, top=""):
    (folder / "e.toml").write_text(top + "".join(f"\n[variants.{name}]" for name in variants))
    Experiment.read(folder / "e.toml")


def _survey(constructs=2, statements=4, **rest):
    own = {
        f"c{c}": {f"s{s}": f"Text {s}" for s in range(c, statements, constructs)}
        for c in range(constructs)
    }
    Questionnaire.from_dict({"constructs": own, **rest})


def _message(kind, **fields):
    try:
        msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise b2p.InputError(str(error)) from None


def _read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    if name.endswith("toml"):
        toml_table(toml_text(folder / name), folder / name)
    else:
        b2p.Dataset.read(folder / name)


def _record(**more):
    return json.dumps({"user_id": 1, "item_id": 2, **more})


CSV = "user_id,item_id,note\n1,2,x\n"
CALLS = {
    "Bytes in a line of delimited text": lambda n, folder: _read(
        folder, "f.csv", CSV + "1,3,".ljust(n, "x") + "\n"
    ),
    "Columns": lambda n, folder: _read(
        folder, "f.csv", f"user_id,item_id,{','.join(names(n - 2))}\n1{',2' * (n - 1)}\n"
    ),
    "Levels of nesting in JSON": lambda n, folder: _read(
        folder, "f.jsonl", _record(a=reduce(lambda inner, _: [inner], range(n - 1), 1))
    ),
    "Different keys in JSON": lambda n, folder: _read(
        folder, "f.jsonl", _record(**dict.fromkeys(names(n - 2), 1))
    ),
    "Layers of archives and compression": lambda n, folder: _read(
        folder, "f.csv.gz", reduce(lambda inner, _: gzip.compress(inner), range(n), CSV.encode())
    ),
    "Bytes of TOML": lambda n, folder: _read(folder, "f.toml", "a = 1 #".ljust(n, "x")),
    "Lines of keys and tables in TOML": lambda n, folder: _read(
        folder, "f.toml", "".join(f"{name} = 1\n" for name in names(n))
    ),
    "Dotted parts in a TOML key": lambda n, folder: _read(
        folder, "f.toml", ".".join(names(n)) + " = 1"
    ),
    "Levels of nesting in `marks`": _marks,
    "Size of a weight": _weight,
    "Items in `pin`, and in `boost`": lambda n, _: b2p.RuleSet(
        pin=(*names(n),), boost=dict.fromkeys(names(n), 2)
    ),
    "Variants": lambda n, folder: _experiment(folder, names(n)),
    "Characters in its name, or a variant's": lambda n, folder: _experiment(folder, ["a", "b" * n]),
    "1 / `alpha`": lambda n, folder: _experiment(folder, "ab", f"alpha = {1 / n}"),
    "Statements": lambda n, _: _survey(statements=n),
    "Constructs": lambda n, _: _survey(n, 2 * n),
    "Points on the scale": lambda n, _: _survey(scale=n),
    "`list_length`": lambda n, _: _survey(list_length=n),
    "Items that a newcomer picks": lambda n, _: _message(
        messages.Visit, invitation="", picks=names(n)
    ),
    "Users invited in one HTTP request": lambda n, _: _message(
        messages.Inviting, user_ids=names(n)
    ),
    "Days that an invitation made over HTTP lasts": lambda n, _: _message(
        messages.Inviting, days=n
    ),
}


@pytest.mark.parametrize("label", CALLS)
def test_calls(label, tmp_path):
    CALLS[label](STATED[label], tmp_path)
    with pytest.raises(b2p.InputError):
        CALLS[label](STATED[label] + 1, tmp_path)


LIST, EVENT = "POST /v1/recommendations", {"user_id": "u", "item_id": "i1"}
REQUESTS = {
    "Body": lambda n: [("POST /v1/events", "[]".ljust(n))],
    "Body from a survey's participant": lambda n: [
        ("POST /v1/survey/list", '{"invitation":""}'.ljust(n))
    ],
    "`k`": lambda n: [(LIST, {"k": n}), (f"GET /v1/recommendations?k={n}", None)],
    "`k` of `/v1/trending`": lambda n: [(f"GET /v1/trending?k={n}", None)],
    "`offset`": lambda n: [(LIST, {"rules": {"offset": n}})],
    "Items in `history`": lambda n: [
        (LIST, {"history": names(n)}),
        (f"GET /v1/recommendations?history={','.join(names(n))}", None),
    ],
    "Items in `allow`, and in `deny`": lambda n: [
        (LIST, {"rules": {rule: names(n)}}) for rule in ("allow", "deny")
    ],
    "Genres in a rule; an item's genres, and its tags": lambda n: [
        *((LIST, {"rules": {rule: names(n)}}) for rule in ("genres", "exclude_genres")),
        *(("PUT /v1/items/i1", {field: names(n)}) for field in ("genres", "tags")),
        ("PUT /v1/items/i1", {"genres": "|".join("g" * n)}),
    ],
    "Lists in a batch": lambda n: [(LIST, [{"k": 1}] * n)],
    "Sum of a batch's `k`": lambda n: [(LIST, [{"k": 1000}] * 99 + [{"k": 1}, {"k": n - 99_001}])],
    "Events": lambda n: [("POST /v1/events", [EVENT] * n)],
    "Pairs to predict": lambda n: [("POST /v1/predictions", [EVENT] * n)],
    "Items to change": lambda n: [("POST /v1/items", [{"item_id": "i1"}] * n)],
    "Characters in an id, a genre or a tag": lambda n: [
        ("POST /v1/events", EVENT | {"user_id": "é" * n}),
        (f"PUT /v1/items/{'i' * n}", {}),
        ("PUT /v1/items/i1", {"tags": ["é" * n]}),
    ],
    "Characters in a title": lambda n: [("PUT /v1/items/i1", {"title": "é" * n})],
    "Characters in a description": lambda n: [("PUT /v1/items/i1", {"description": "é" * n})],
    "Numbers in an item's vector": lambda n: [("PUT /v1/items/i1", {"vector": [1] * n})],
    "An id written as a float, such as `7.0`": lambda n: [
        (LIST, {"user_id": float(n)}),
        ("POST /v1/events", EVENT | {"user_id": float(n)}),
    ],
    "Minutes that a `timestamp` is ahead of the clock": lambda n: [
        ("POST /v1/events", EVENT | {"timestamp": str(datetime.now(UTC) + timedelta(minutes=n))})
    ],
}


@pytest.mark.parametrize("label", REQUESTS)
def test_requests(own_server, label):
    def statuses(size):
        for call, body in REQUESTS[label](size):
            content = body if isinstance(body, str | None) else json.dumps(body)
            yield own_server.http.request(*call.split(), content=content).status_code

    assert {*statuses(STATED[label] + 1)} == {STATUS[label]}
    assert {*statuses(STATED[label])} == {404 if "survey" in label else 200}  # None is running.


def connected(server, sent=b""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(sent)
    return connection


def test_a_head_and_deep_json(own_server):
    most = STATED[label := "Request line and headers"]
    for size, status in ((most, 200), (most + 1, STATUS[label])):
        head = (
            b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nA: ".ljust(size - 4, b"a") + b"\r\n\r\n"
        )
        with connected(own_server, head) as connection:
            assert connection.recv(12) == b"HTTP/1.1 %d" % status
    for body in ("[" * 10**6, '{"rules":' * 10**5, '{"k":' + "9" * 10**6 + "}"):
        assert own_server.http.post("/v1/recommendations", content=body).status_code in (400, 422)


# Too large or slow to reach here. Those on load are tried below, with lower values.
CONSTANTS = {
    "Times its own size that it unpacks to": "data.reading.archives.MOST_EXPANSION",
    "Size that any file may unpack to": "data.reading.archives.ALWAYS_UNPACKED",
    "Times its size that a workbook takes in memory": "data.reading.workbooks.WORKBOOK_GROWTH",
    "Bytes that any workbook may take": "data.reading.workbooks.WORKBOOK_BYTES",
    "Rows of a worksheet that b2p writes": "data.writing._SHEET_ROWS",
    "Connections": "server.limits.CONNECTIONS",
    "Requests under way": "server.limits.REQUESTS_AT_ONCE",
    "Survey requests under way": "server.survey.study._AT_ONCE",
    "Bodies under way": "server.limits.BYTES_AT_ONCE",
    "Sum of `k` in batches under way": "server.limits.ENTRIES_AT_ONCE",
    "Events and items waiting for the database": "server.limits.WAITING_RECORDS",
    "Seconds that they wait": "server.limits.COMMIT_SECONDS",
    "Seconds to send a head, and again a body": "server.limits.ARRIVAL_SECONDS",
    "Seconds that a connection is idle": "server.worker._IDLE_SECONDS",
    "Answers that clients have not read": "server.limits.BYTES_AT_ONCE",
    "Exposures waiting for the database": "server.experiments.recorder.WAITING",
    "Contexts × actions in `off-policy`": "experiments.counterfactual.choices._MOST_CELLS",
    "Conditions": "experiments.survey.sample.MAX_CONDITIONS",
    "Measures of behaviour": "experiments.survey.sample.MAX_BEHAVIOURS",
    "Times that a participant sends answers": "store.surveys.MOST_SUBMISSIONS",
}


def test_every_figure_on_the_page_is_held_to_the_code():
    assert len(STATED) == len(ROWS)
    assert STATED.keys() == {*COMMANDS, *CALLS, *REQUESTS, *CONSTANTS, "Request line and headers"}
    for label, name in CONSTANTS.items():
        module, _, constant = f"b2p.{name}".rpartition(".")
        assert STATED[label] == getattr(import_module(module), constant), label


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A server whose limits on load are low enough to reach."""
    folder = tmp_path_factory.mktemp("small")
    lowered = "CONNECTIONS=30, REQUESTS_AT_ONCE=4, ENTRIES_AT_ONCE=99, "
    lowered += "ARRIVAL_SECONDS=3, COMMIT_SECONDS=1"
    patch = f"from b2p.server import limits\nvars(limits).update({lowered})\n"
    (folder / "sitecustomize.py").write_text(patch)
    b2p.fit(random_data(0), "popularity").save(folder / "m.b2p")
    with Server(folder / "m.b2p", env={"PYTHONPATH": str(folder)}) as server:
        yield server


UNFINISHED = b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n["


def test_slow_clients_are_cut_off(small):
    answered = connected(
        small, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
    )
    assert answered.recv(12) == b"HTTP/1.1 200"
    answered.sendall(b"[")  # This stops the clock for idle connections.
    silent, in_head, in_body = (connected(small, sent) for sent in (b"", b"GET /he", UNFINISHED))
    with answered, silent, in_head, in_body:
        assert (silent.recv(12), in_head.recv(12), in_body.recv(12)) == (b"", b"", b"HTTP/1.1 408")
        eventually(lambda: not answered.recv(999))


@pytest.mark.parametrize(("sent", "count"), [(b"", 30), (UNFINISHED, 4)])
def test_a_crowded_server_says_so_and_recovers(small, sent, count):
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(connected(small, sent))
        eventually(lambda: small.http.get("/v1/recommendations").status_code == 503)
    eventually(lambda: small.http.get("/v1/recommendations").is_success)


def test_batches_and_writes_that_must_wait_get_503(small):
    statuses = [
        small.http.post("/v1/recommendations", json=[{"k": k}]).status_code for k in (99, 100)
    ]
    assert statuses == [200, 503]
    with closing(sqlite3.connect(f"{small.model}.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert small.http.post("/v1/events", json=EVENT).status_code == 503
