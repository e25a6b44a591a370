"""How a model file says which part of which log it includes, so that no event counts twice."""

from collections.abc import Mapping
from typing import Any


def included(marks: Mapping[str, Any], identity: str) -> int:
    """The last position of this log that the model has taken in."""
    return int(marks.get("logs", {}).get(identity, 0))


def with_position(marks: Mapping[str, Any], identity: str, position: int) -> dict[str, Any]:
    return {**marks, "logs": {**marks.get("logs", {}), identity: position}}
