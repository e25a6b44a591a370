"""An operation is declared once. Its routing, decoding, checks and OpenAPI all read that."""

import re
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, TypeVar, get_type_hints
from urllib.parse import unquote_plus

import msgspec

from b2p.server.limits import Refusal, invalid
from b2p.server.settings import Right

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])

_PLACE = re.compile(r"(.*) - at `(?:key` in `)?\$\.?(.*)`", re.DOTALL).fullmatch
_NAMED = re.compile(r"(?:missing required|contains unknown) field `(.*)`", re.DOTALL).search


class Operation:
    """The handler takes the `Service`, and any of `query`, `body` and the path's own names."""

    def __init__(
        self,
        method: str,
        path: str,
        right: Right | None,
        status: int,
        handler: Callable[..., Awaitable[Any]],
    ) -> None:
        self.method, self.path, self.right, self.status = method, path, right, status
        self.handler, self.name = handler, handler.__name__
        hints = get_type_hints(handler, include_extras=True)
        self.query, self.body, self.result = hints.get("query"), hints.get("body"), hints["return"]
        self._decode = msgspec.json.Decoder(self.body).decode

    def decoded_body(self, content: bytearray) -> Any:
        try:
            return self._decode(content)
        except msgspec.ValidationError as error:
            raise _refusal(error, "body") from None
        except (ValueError, RecursionError) as error:
            raise Refusal(400, f"body is not JSON: {error}", "body") from None

    def decoded_query(self, query: bytes) -> Any:
        """A list is given by repeating its name; `checking.request_of` parts values at commas."""
        values: dict[str, Any] = {}
        for part in filter(None, query.decode(errors="replace").split("&")):
            name, _, value = part.partition("=")
            if "%" in part or "+" in part:
                name, value = unquote_plus(name), unquote_plus(value)
            if name in self._lists:
                values.setdefault(name, []).append(value)
            elif name in values:
                raise invalid(name[:100], "is given twice")
            else:
                values[name] = value
        try:
            return msgspec.convert(values, self.query, strict=False)
        except msgspec.ValidationError as error:
            raise _refusal(error, "query") from None

    @cached_property
    def _lists(self) -> set[str]:
        fields = msgspec.structs.fields(self.query) if self.query else ()
        return {field.name for field in fields if "tuple" in str(field.type)}


OPERATIONS: list[Operation] = []


def operation(
    method: str, path: str, right: Right | None, status: int = 200
) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        OPERATIONS.append(Operation(method, path, right, status, handler))
        return handler

    return declare


def _refusal(error: msgspec.ValidationError, whole: str) -> Refusal:
    message, field = found.groups() if (found := _PLACE(str(error))) else (str(error), "")
    if named := _NAMED(message):
        field = f"{field}.{named[1][:100]}".removeprefix(".")
    return Refusal(422, f"{field or whole}: {message[:300]}", field or whole)
