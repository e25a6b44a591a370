"""The classes that a model file may hold. Loading builds these and nothing else."""

from collections.abc import Callable
from typing import Any, TypeVar

from b2p.kernels.arrays import Sparse

C = TypeVar("C", bound=type[Any])

STORED: dict[str, type[Any]] = {"sparse": Sparse}


def stored(tag: str) -> Callable[[C], C]:
    """Let a dataclass or named tuple be saved. The tag and its field names are file format."""

    def register(cls: C) -> C:
        STORED[tag] = cls
        return cls

    return register
