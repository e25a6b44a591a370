"""The ASGI application: admit a request, decode it, call its operation, and encode the answer."""

import asyncio
import logging
from time import perf_counter_ns
from typing import Any
from urllib.parse import unquote

import msgspec
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from b2p.errors import InputError
from b2p.server import api, limits  # noqa: F401 (which declares the operations)
from b2p.server.experiments import api as experiments_api  # noqa: F401 (likewise)
from b2p.server.guard import Guard, Headers
from b2p.server.limits import Refusal
from b2p.server.messages import Problem
from b2p.server.operations import OPERATIONS, Operation
from b2p.server.service import Service
from b2p.server.survey import api as survey_api  # noqa: F401 (likewise)
from b2p.store.store import StoreError

_JSON = (b"content-type", b"application/json"), (b"cache-control", b"no-store")
_NO_SNIFFING = b"x-content-type-options", b"nosniff"
_ADVICE = {401: (b"www-authenticate", b"Bearer"), 503: (b"retry-after", b"1")}

_encode = msgspec.json.Encoder().encode


def application(service: Service) -> ASGIApp:
    desk = _Desk(service)
    paths: dict[str, dict[str, int]] = {}
    for at, operation in enumerate(OPERATIONS):
        paths.setdefault(operation.path, {})[operation.method] = at
    routes = [Route(path, _Endpoint(desk, methods)) for path, methods in paths.items()]
    router = Router(routes, redirect_slashes=False, default=_Endpoint(desk, {}))

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # Routed as it was sent, so that an id may hold a slash, as %2F.
        scope["path"] = scope["raw_path"].decode("latin-1")
        await router(scope, receive, send)

    if origins := service.settings.origins:
        return CORSMiddleware(app, origins, ["*"], ["Authorization", "X-API-Key"])
    return app


class _Endpoint:
    def __init__(self, desk: "_Desk", methods: dict[str, int]) -> None:
        self._desk = desk
        self._methods = methods | ({"HEAD": methods["GET"]} if "GET" in methods else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, at = perf_counter_ns(), self._methods.get(scope["method"])
        if at is not None:
            status = await self._desk.answer(OPERATIONS[at], scope, receive, send)
        elif self._methods:
            allowed = ", ".join(self._methods)
            problem = Problem(f"this path takes {allowed}")
            await _send(send, status := 405, problem, (b"allow", allowed.encode()))
        else:
            await _send(send, status := 404, Problem("there is no such path; /docs lists them"))
        at = len(OPERATIONS) if at is None else at
        self._desk.service.board.answered(at, status, perf_counter_ns() - started)


class _Desk:
    """Keeps count of the requests under way and of their bodies, so that memory has a bound."""

    def __init__(self, service: Service) -> None:
        self.service, self._guard = service, Guard(service.settings)
        self._requests = self._bytes = 0

    async def answer(self, operation: Operation, scope: Scope, receive: Receive, send: Send) -> int:
        self._requests += 1
        content = bytearray()
        try:
            status, result = await self._outcome(operation, scope, receive, content)
            if isinstance(result, Response):
                result.raw_headers.append(_NO_SNIFFING)
                await result(scope, receive, send)
            else:
                await _send(send, status, result, _ADVICE.get(status))
            return status
        finally:
            self._requests -= 1
            self._bytes -= len(content)

    async def _outcome(
        self, operation: Operation, scope: Scope, receive: Receive, content: bytearray
    ) -> tuple[int, Any]:
        try:
            self._guard.check(headers := dict(scope["headers"]), operation.right)
            if self._requests > limits.REQUESTS_AT_ONCE and operation.right:
                raise limits.overloaded("requests are under way")
            given: dict[str, Any] = {}
            for name, text in scope["path_params"].items():
                given[name] = unquote(text)
            if operation.query:
                given["query"] = operation.decoded_query(scope["query_string"])
            if operation.body:
                most = limits.BODY_BYTES if operation.right else limits.OPEN_BODY_BYTES
                await self._read(headers, receive, content, most)
                given["body"] = operation.decoded_body(content)
            return operation.status, await operation.handler(self.service, **given)
        except Refusal as refusal:
            return refusal.status, Problem(str(refusal), refusal.field)
        except InputError as error:
            return 422, Problem(str(error))
        except StoreError:  # The cause is in the server's own log; it names hosts and paths.
            return 503, Problem("the database cannot be used just now; try again")
        except Exception as error:
            logging.getLogger("b2p.server").error(
                "%s failed: %r", operation.name, error, exc_info=True
            )
            return 500, Problem("the server failed; its log says how")

    async def _read(
        self, headers: Headers, receive: Receive, content: bytearray, most: int
    ) -> None:
        # A form is the one thing that any page may post to any site without asking.
        kind = headers.get(b"content-type", b"application/json").partition(b";")[0]
        if kind.strip().lower() != b"application/json":
            raise Refusal(415, "Content-Type must be application/json", "Content-Type")
        size, more = int(headers.get(b"content-length", 0)), True
        try:
            async with asyncio.timeout(limits.ARRIVAL_SECONDS):
                while more and max(size, len(content)) <= most:
                    if (message := await receive())["type"] != "http.request":
                        raise Refusal(400, "body was cut short", "body")
                    content += message["body"]
                    self._bytes += len(message["body"])
                    more = message["more_body"]
                    if self._bytes > limits.BYTES_AT_ONCE:
                        raise limits.overloaded("large requests are under way")
        except TimeoutError:
            raise Refusal(408, f"body must arrive in {limits.ARRIVAL_SECONDS} s", "body") from None
        if max(size, len(content)) > most:
            raise Refusal(413, f"body must be at most {most:,} bytes", "body")


async def _send(
    send: Send, status: int, result: object, header: tuple[bytes, bytes] | None = None
) -> None:
    body = _encode(result)
    headers = [*_JSON, _NO_SNIFFING, (b"content-length", b"%d" % len(body))]
    if header:
        headers.append(header)
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
