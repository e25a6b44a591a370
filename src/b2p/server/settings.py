"""How a server is set up, and the checks that keep an open port from being one without keys."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from b2p.errors import InputError, check_whole

if TYPE_CHECKING:
    from b2p.experiments import Experiment
    from b2p.experiments.survey import Questionnaire

Right = Literal["read", "write", "admin"]

SHORTEST_KEY = 16
_GRANTS: dict[str, frozenset[Right]] = {
    "B2P_READ_KEYS": frozenset({"read"}),
    "B2P_WRITE_KEYS": frozenset({"write"}),
    "B2P_ADMIN_KEYS": frozenset({"read", "write", "admin"}),
}


@dataclass(frozen=True)
class Settings:
    model: Path
    db: str = field(repr=False)
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    refit_seconds: float | None = None
    origins: tuple[str, ...] = ()  # of other sites whose pages may call
    keys: Mapping[str, frozenset[Right]] = field(default_factory=dict, repr=False)
    experiment: "Experiment | None" = field(default=None, kw_only=True, repr=False)
    survey: "Questionnaire | None" = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        check_whole(self.port, "--port", 0, 65_535)
        check_whole(self.workers, "--workers", 1, 256)
        if not self.keys and not is_loopback(self.host):
            raise InputError(
                f"--host {self.host!r} is open to other machines, which needs API keys: "
                f"set {', '.join(_GRANTS)}"
            )
        for origin in self.origins:
            if not re.fullmatch(r"https?://[a-z0-9.:\[\]-]+", origin):
                raise InputError(
                    f"--allow-origin takes one such as https://example.com, not {origin!r}"
                )


def keys_in(environment: Mapping[str, str]) -> dict[str, frozenset[Right]]:
    """Each key's rights. A variable holds keys with commas or spaces between them."""
    keys: dict[str, frozenset[Right]] = {}
    for name, rights in _GRANTS.items():
        for key in environment.get(name, "").replace(",", " ").split():
            if len(key) < SHORTEST_KEY or not (key.isascii() and key.isprintable()):
                raise InputError(
                    f"each key in {name} needs {SHORTEST_KEY} or more ASCII characters; "
                    "`openssl rand -hex 24` makes one"
                )
            keys[key] = keys.get(key, frozenset()) | rights
    return keys


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
