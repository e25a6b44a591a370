"""Pages for people: the console, and the API's documentation. Neither loads from elsewhere."""

from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import msgspec
from starlette.responses import Response

from b2p.server.limits import Refusal
from b2p.server.openapi import document
from b2p.server.operations import OPERATIONS, operation
from b2p.server.service import Service

_PAGES = files("b2p.server") / "pages"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)


@operation("GET", "/", None)
async def console(service: Service) -> Response:
    return _page("console.html")


@operation("GET", "/docs", None)
async def docs(service: Service) -> Response:
    return _page("docs.html")


@operation("GET", "/assets/{name}", None)
async def asset(service: Service, name: str) -> Response:
    return _page(name)


@operation("GET", "/openapi.json", None)
async def openapi(service: Service) -> Response:
    described = document(OPERATIONS, keyed=bool(service.settings.keys))
    return Response(msgspec.json.encode(described), media_type="application/json")


def _page(name: str) -> Response:
    if (content := _assets().get(name)) is None:
        raise Refusal(404, "there is no such file")
    headers = {"content-security-policy": _POLICY}
    return Response(content, headers=headers, media_type=_TYPES[Path(name).suffix])


@cache
def _assets() -> dict[str, bytes]:
    found = [*_PAGES.iterdir(), files("b2p.report") / "templates" / "page.css"]
    if (swagger := find_spec("swagger_ui")) and swagger.origin:
        folder = Path(swagger.origin).parent / "static"
        found += [folder / "swagger-ui-bundle.js", folder / "swagger-ui.css"]
    return {file.name: file.read_bytes() for file in found if Path(file.name).suffix in _TYPES}
