"""Who may ask: API keys, and the checks that keep other sites' pages out of a local server."""

import re
from functools import lru_cache
from hashlib import sha256

from b2p.server.limits import Refusal
from b2p.server.settings import Right, Settings, is_loopback

Headers = dict[bytes, bytes]

_HOST = re.compile(r"(?:\[(.*)\]|([^:]*))(?::\d*)?").fullmatch


class Guard:
    def __init__(self, settings: Settings) -> None:
        # Keys are looked up by digest, so the time that it takes says nothing about them.
        self._rights = {sha256(key.encode()).digest(): r for key, r in settings.keys.items()}
        self._origins = {origin.encode() for origin in settings.origins}

    def check(self, headers: Headers, right: Right | None) -> None:
        """Raise a `Refusal`, unless the request may go on to something that needs this right."""
        host = headers.get(b"host", b"localhost")
        # A page whose own name has been pointed at this machine still sends that name.
        if not self._rights and not _names_loopback(host):
            raise Refusal(403, "a server without API keys answers only to localhost", "Host")
        if right is None:
            return
        origin, site = headers.get(b"origin"), headers.get(b"sec-fetch-site")
        if (origin or site) and origin not in self._origins and _foreign(origin, site, host):
            raise Refusal(403, "pages of other sites may not call; see --allow-origin", "Origin")
        if self._rights:
            scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
            key = key.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
            if (rights := self._rights.get(sha256(key).digest())) is None:
                raise Refusal(401, "send a valid key as Authorization: Bearer KEY", "Authorization")
            if right not in rights:
                raise Refusal(403, f"this needs a key with the {right} scope", "Authorization")


@lru_cache(16)
def _names_loopback(host: bytes) -> bool:
    found = _HOST(host.decode("latin-1"))
    return found is not None and is_loopback(found[1] or found[2] or "")


def _foreign(origin: bytes | None, site: bytes | None, host: bytes) -> bool:
    if site:  # The browser's own verdict, which holds behind a proxy that changes the Host.
        return site not in (b"same-origin", b"none")
    return origin not in (b"http://" + host, b"https://" + host)
