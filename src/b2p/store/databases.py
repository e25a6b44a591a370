"""The little that differs between SQLite and PostgreSQL."""

import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from b2p.errors import InputError
from b2p.store.experiment_tables import exposures
from b2p.store.locations import is_postgres, sqlite_path, without_password
from b2p.store.schema import log
from b2p.store.survey_table import surveys

PATIENCE = 5  # seconds to wait for a lock or a connection
REWRITE_UP_TO = 64 * 2**20  # bytes of a PostgreSQL log; a rewrite holds up its readers and writers


class Database(Protocol):
    engine: sa.Engine
    gather: sa.ColumnElement[str]  # the selected rows of the log, as one JSON array of arrays
    insert: sa.Insert  # the rows of such an array, `rows`, less those whose event_key is taken

    def lock_schema(self, connection: sa.Connection) -> None: ...

    def scrub(self, connection: sa.Connection) -> None:
        """Take the former contents of changed rows out of the database's files."""


def database_at(location: str, create: bool) -> Database:
    if is_postgres(location):
        return _Postgres(location)
    if "://" in location and not location.startswith("sqlite:///"):
        raise InputError(
            f"--db takes a file or a postgresql:// URL, not {without_password(location)}"
        )
    if not (path := sqlite_path(location)).exists() and not create:
        raise InputError(f"there is no log at {path}")
    return _SQLite(path)


def _columns(rows: sa.TableValuedAlias) -> sa.Select[Any]:
    """Rows cross as one JSON text: a driver would let go of the GIL, and wait, for each one."""
    cells = (rows.c.value[at].as_string() for at in range(len(log.c)))
    return sa.select(*map(sa.cast, cells, (column.type for column in log.c))).where(sa.true())


class _SQLite:
    def __init__(self, path: Path) -> None:
        url = sa.URL.create("sqlite", database=str(path))
        self.engine = sa.create_engine(
            url, hide_parameters=True, connect_args={"timeout": PATIENCE}
        )
        sa.event.listen(self.engine, "connect", self._prepare)
        self.gather: sa.ColumnElement[str] = sa.func.json_group_array(sa.func.json_array(*log.c))
        rows = sa.func.json_each(sa.bindparam("rows")).table_valued(sa.column("value", sa.JSON))
        insert = sqlite.insert(log).from_select(list(log.c), _columns(rows))
        self.insert: sa.Insert = insert.on_conflict_do_nothing()

    @staticmethod
    def _prepare(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 16384;"
        )

    def lock_schema(self, connection: sa.Connection) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
                break
            except sa.exc.OperationalError as error:  # This one statement does not wait its turn.
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def scrub(self, connection: sa.Connection) -> None:
        # Rows are only appended or shrunk, so none has moved, and `secure_delete` has zeroed the
        # one copy of each. That leaves the older pages in the write-ahead log.
        deadline = time.monotonic() + PATIENCE
        while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
            if time.monotonic() > deadline:
                raise TimeoutError("another program is reading it, so old pages remain; try again")
            time.sleep(0.01)  # It does not wait for another checkpoint by itself.


class _Postgres:
    def __init__(self, location: str) -> None:
        try:
            url = sa.make_url(location).set(drivername="postgresql+psycopg")
        except (ValueError, sa.exc.ArgumentError):
            raise InputError("--db must look like postgresql://user@host:port/database") from None
        limits = {"connect_timeout": PATIENCE, "tcp_user_timeout": 2000 * PATIENCE}
        self.engine = sa.create_engine(
            url,
            hide_parameters=True,
            isolation_level="READ COMMITTED",
            connect_args={
                "keepalives_idle": PATIENCE,
                "client_encoding": "utf8",
                **limits,
                **url.query,
            },
        )
        sa.event.listen(self.engine, "connect", self._prepare)
        self.gather: sa.ColumnElement[str] = sa.cast(
            sa.func.json_agg(sa.func.json_build_array(*log.c)), sa.Text
        )
        array = sa.cast(sa.bindparam("rows", type_=sa.Text), postgresql.JSONB)
        rows = sa.func.jsonb_array_elements(array).table_valued(sa.column("value", sa.JSON))
        insert = postgresql.insert(log).from_select(list(log.c), _columns(rows))
        self.insert: sa.Insert = insert.on_conflict_do_nothing()

    @staticmethod
    def _prepare(connection: Any, _: object) -> None:
        with closing(connection.cursor()) as cursor:
            # A replica that freezes while it holds the head must not stop the others for long.
            cursor.execute(
                f"SET lock_timeout = '{PATIENCE}s'; SET jit = off;"
                f"SET idle_in_transaction_session_timeout = '{2 * PATIENCE}s';"
                "SELECT set_config('synchronous_commit', 'on', false)"
                " WHERE current_setting('synchronous_commit') = 'off'"
            )
        connection.commit()

    def lock_schema(self, connection: sa.Connection) -> None:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(int.from_bytes(b"b2p"))))

    def scrub(self, connection: sa.Connection) -> None:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        for table in (log, exposures, surveys):
            self._rewrite(connection, table)

    @staticmethod
    def _rewrite(connection: sa.Connection, table: sa.Table) -> None:
        size = connection.execute(
            sa.select(sa.func.pg_total_relation_size(table.name))
        ).scalar_one()
        if size <= REWRITE_UP_TO:
            connection.exec_driver_sql(f"VACUUM FULL {table.name}")
        else:
            logging.getLogger("b2p").warning(
                "The log is too large to rewrite at once. No query can see the erased rows; "
                "VACUUM FULL %s or pg_repack takes them off the disk.",
                table.name,
            )
