"""The server's log of events, catalogue changes and erasures, in SQLite or PostgreSQL.

Importing this package loads no database library, so that `b2p fit` can ask what a source is.
"""

from b2p.store.locations import beside, is_log, lone_log, open_store, without_password

__all__ = ["beside", "is_log", "lone_log", "open_store", "without_password"]
