"""The tables, and the steps by which a database of any older version reaches them."""

import secrets
from collections.abc import Callable

import sqlalchemy as sa

from b2p.errors import InputError
from b2p.store.columns import POSITION, never_sample
from b2p.store.experiment_tables import create_experiments
from b2p.store.survey_table import create_surveys

_metadata = sa.MetaData()

# One row. Every writer locks it and takes its positions from it. A sequence would let a later
# number commit first, and a reader that had moved on would never see the earlier one.
head = sa.Table(
    "b2p_head",
    _metadata,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("identity", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False),
)

# Only digests are indexed. An index moves its entries from page to page, and leaves stale copies.
log = sa.Table(
    "b2p_log",
    _metadata,
    sa.Column("kind", sa.SmallInteger, nullable=False),
    sa.Column("user_id", sa.Text),
    sa.Column("item_id", sa.Text),
    sa.Column("time", sa.BigInteger),
    sa.Column("rating", sa.Double),
    sa.Column("event_id", sa.Text),
    sa.Column("detail", sa.Text),
    sa.Column("position", POSITION, primary_key=True, autoincrement=False),
    sa.Column("received", sa.BigInteger, nullable=False),
    sa.Column("user_key", sa.BigInteger),
    sa.Column("event_key", sa.Text().with_variant(sa.Text(collation="C"), "postgresql")),
    sa.Index("b2p_log_user", "user_key"),
    sa.Index(
        "b2p_log_event",
        "event_key",
        unique=True,
        sqlite_where=sa.text("event_key IS NOT NULL"),
        postgresql_where=sa.text("event_key IS NOT NULL"),
    ),
)


def _create_log(connection: sa.Connection) -> None:
    _metadata.create_all(connection, [head, log])
    connection.execute(head.insert().values(version=0, identity=secrets.token_hex(16), position=0))
    never_sample(connection, log, "user_id", "event_id")


# Step n takes a database from version n to n + 1. Add to the end, and never change a step.
MIGRATIONS: list[Callable[[sa.Connection], None]] = [
    _create_log,
    create_experiments,
    create_surveys,
]


def version_of(connection: sa.Connection, name: str) -> int:
    """0 where there is no log."""
    if not sa.inspect(connection).has_table(head.name):
        return 0
    version: int = connection.execute(sa.select(head.c.version)).scalar_one()
    if version > len(MIGRATIONS):
        raise InputError(
            f"{name} has schema {version}, and this b2p reads up to {len(MIGRATIONS)}; upgrade b2p"
        )
    return version


def migrate(connection: sa.Connection, name: str) -> None:
    """Call it in a transaction that keeps other migrations out."""
    for step in MIGRATIONS[version_of(connection, name) :]:
        step(connection)
    connection.execute(head.update().values(version=len(MIGRATIONS)))
