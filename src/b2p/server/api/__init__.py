"""The operations. Importing a module declares its own, and routes are tried in that order."""

from b2p.server.api import lists, records, state, view

__all__ = ["lists", "records", "state", "view"]
