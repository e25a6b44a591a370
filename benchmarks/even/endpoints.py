"""The cases of the server: one client, over loopback, and SQLite."""

from functools import partial
from http.client import HTTPConnection
from itertools import cycle

import msgspec

from b2p import InputError
from benchmarks.even.cases import PLAIN, case
from benchmarks.even.library import warmed
from benchmarks.even.logs import Log
from tests.serving import Server, eventually

_SERVED = ("plain", "uuid", "heavy-user", "genres", "decade", "crawler", "wide")
_LISTS = (*_SERVED, "k-1000")


def _caller(log: Log):
    """Lighter than httpx, whose own work would hide the server's."""
    connection = HTTPConnection("127.0.0.1", log.server.port)
    log.callback(connection.close)

    def call(method, path, body=None):
        connection.request(method, path, None if body is None else msgspec.json.encode(body))
        response = connection.getresponse()
        content = response.read()
        if response.status >= 400:
            raise (InputError if response.status < 500 else RuntimeError)(content.decode())
        return content

    return call


def _route(name, shapes=PLAIN, query="", body=lambda log: None, **more):
    method, path = name.split()[:2]

    @case(name, shapes, **{"linear": False} | more)
    def _(log):
        names = {"item_id": log.item, "user_id": log.user, "k": log.k}
        asset = "survey.js" if path.startswith("/survey") else "console.js"
        target = (path + query).format(name=asset, **names)
        return warmed(partial(_caller(log), method, target, body(log)))


def _events(log):
    return log.news.drop("^timestamp$").to_dicts()


def _batch(log):
    return [{"user_id": user, "k": log.k} for user in log.users["user_id"].head(50)]


def _items(log):
    return log.items.head(1000).select("item_id", "title", "genres").to_dicts()


def _invitation(log):
    links = log.server.call("POST", "/v1/survey/invitations", {"user_ids": [log.user]})["links"]
    return {"invitation": links[0]["link"].partition("#")[2]}


def _answers(log):
    log.server.call("POST", "/v1/survey/list", (invitation := _invitation(log)) | {"picks": []})
    return invitation | {"answers": log.answers.drop("condition").row(0, named=True)}


def surveyed(log: Log) -> Server:
    log.server.call("POST", "/v1/survey/answers", _answers(log))
    return log.server


_route("GET /v1/recommendations", _LISTS, "?user_id={user_id}&k={k}")
_route("GET /v1/recommendations [reasons]", _LISTS, "?user_id={user_id}&k={k}&reasons=true")
_route("POST /v1/recommendations [50 requests]", _LISTS, body=_batch)
_route("GET /v1/items/{item_id}/similar", _LISTS, "?k={k}")
_route("POST /v1/predictions [50 pairs]", _SERVED, body=lambda log: log.pairs.head(50).to_dicts())
_route("GET /v1/trending", _SERVED)
_route("GET /v1/items/{item_id}", _SERVED)
_route("GET /v1/users/{user_id}", _SERVED)
for _path in (
    *("/healthz", "/readyz", "/v1/status", "/metrics", "/v1/experiments"),
    *("/", "/docs", "/assets/{name}", "/openapi.json", "/survey", "/survey/{name}"),
):
    _route(f"GET {_path}")
_route("POST /v1/survey/invitations", body=lambda log: {"user_ids": [log.user]})
_route("POST /v1/survey/list", _SERVED, body=_invitation)
_route("POST /v1/survey/answers", body=_answers)
_route("POST /v1/events [one]", _SERVED, body=lambda log: _events(log)[0])
_route("POST /v1/events [1,000]", _SERVED, body=_events)
_route("POST /v1/items [1,000]", _SERVED, body=_items)


@case("PUT /v1/items/{item_id}", _SERVED, linear=False)
def _(log):
    call, genres = _caller(log), cycle(["Drama", "Comedy"])
    return warmed(lambda: call("PUT", f"/v1/items/{log.item}", {"genres": [next(genres)]}))


@case("POST /v1/experiments/{name}/analysis", once=True)
def _(log):
    call = _caller(log)
    for users in log.users.iter_slices(1000):
        call("POST", "/v1/recommendations", users.to_dicts())
    return partial(call, "POST", "/v1/experiments/even/analysis")


@case("POST /v1/refit [until it is served]", once=True)
def _(log):
    server = log.server

    def refit():
        server.call("POST", "/v1/refit")
        eventually(lambda: not server.status["model"]["refitting"])

    return refit


@case("DELETE /v1/users/{user_id}", _SERVED)  # It writes the whole model file.
def _(log):
    call, users = _caller(log), iter(log.users["user_id"][1:])
    return lambda: call("DELETE", f"/v1/users/{next(users)}")
