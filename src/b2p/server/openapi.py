"""The OpenAPI document, made from the operations' own types."""

import inspect
import re
from collections.abc import Sequence
from types import UnionType
from typing import Any, get_args

import msgspec
from starlette.responses import Response

import b2p
from b2p.server.checking import MOST, MOST_IN_RULES
from b2p.server.messages import Problem
from b2p.server.operations import Operation

_REFERENCE = "#/components/schemas/{name}"
_REFUSALS = {
    "4XX": "The request is refused, and `field` says where the fault is.",
    "503": "Overloaded, or the database is away. Try again.",
}
_EXAMPLES: dict[str, object] = {
    "recommend_many": {"history": ["i3", "i9"], "k": 5, "rules": {"deny": ["i1"]}, "reasons": True},
    "predict": [{"user_id": "u1", "item_id": "i7"}],
    "add_events": [{"user_id": "u1", "item_id": "i7", "event_id": "e1"}],
    "put_item": {"title": "A premiere", "genres": ["Drama"]},
    "put_items": [{"item_id": "i99", "title": "A premiere", "genres": ["Drama"]}],
}


def document(operations: Sequence[Operation], keyed: bool) -> dict[str, Any]:
    """Pages are left out: they are the operations that have no docstring."""
    schemas: dict[str, Any] = {}

    def schema(kind: Any) -> dict[str, Any]:
        kinds = get_args(kind) if isinstance(kind, UnionType) else (kind,)
        found, components = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
        schemas.update(components)
        return found[0] if len(found) == 1 else {"anyOf": found}

    def content(kind: Any) -> dict[str, Any]:
        if kind is Response:
            return {"text/plain": {"schema": {"type": "string"}}}
        return {"application/json": {"schema": schema(kind)}}

    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        if not (text := inspect.getdoc(operation.handler)):
            continue
        summary, _, description = text.partition("\n\n")
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in re.findall(r"{(\w+)}", operation.path)
        ]
        if operation.query:
            schema(operation.query)
            fields = schemas.pop(operation.query.__name__)["properties"]
            parameters += [_parameter(name, field) for name, field in fields.items()]
        answers = {str(operation.status): ("Done.", operation.result)}
        answers |= {code: (meaning, Problem) for code, meaning in _REFUSALS.items()}
        entry = paths.setdefault(operation.path, {})[operation.method.lower()] = {
            "operationId": operation.name,
            "summary": summary,
            "description": description,
            "tags": [operation.right or "open"],
            "parameters": parameters,
            "responses": {
                code: {"description": meaning, "content": content(kind)}
                for code, (meaning, kind) in answers.items()
            },
        }
        if operation.body:
            body = content(operation.body)
            if operation.name in _EXAMPLES:
                body["application/json"]["example"] = _EXAMPLES[operation.name]
            entry["requestBody"] = {"required": True, "content": body}
        if keyed and operation.right:
            entry["security"] = [{"key": []}]

    for name, most in (("Request", MOST), ("RuleSet", MOST_IN_RULES)):
        for field, limit in most.items():
            described = schemas[name]["properties"][field]
            described["maximum" if described.get("type") == "integer" else "maxItems"] = limit
    schemas["Request"]["properties"]["k"]["minimum"] = 1
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "b2p",
            "version": b2p.__version__,
            "description": "Events in, lists out. Operations are grouped by the scope they need.",
        },
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}} if keyed else {},
        },
    }


def _parameter(name: str, field: dict[str, Any]) -> dict[str, Any]:
    if "anyOf" in field:  # A URL has no null; the parameter is left out instead.
        field = next(option for option in field["anyOf"] if option.get("type") != "null")
    return {
        "name": name,
        "in": "query",
        "description": field.get("description", ""),
        "schema": field,
    }
