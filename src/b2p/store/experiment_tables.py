"""The tables of experiments and their exposures."""

import sqlalchemy as sa

from b2p.store.columns import POSITION, never_sample

_metadata = sa.MetaData()

experiments = sa.Table(
    "b2p_experiments",
    _metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("definition", sa.Text, nullable=False),
    sa.Column("path", sa.Text, nullable=False),
    sa.Column("started", sa.BigInteger, nullable=False),
    sa.Column("clock", sa.BigInteger, nullable=False),
    sa.Column("changed", sa.BigInteger),
    sa.Column("served", sa.BigInteger, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
)

tallies = sa.Table(
    "b2p_experiment_lists",
    _metadata,
    sa.Column("experiment", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("variant", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("lists", sa.BigInteger, nullable=False),
)

# A row for each exposure would cost a good part of what making its list does. So a row holds the
# lines of one write for one bucket of users, and an erasure has only that bucket to search.
exposures = sa.Table(
    "b2p_exposures",
    _metadata,
    # The characters of all rows up to this one, so that a range has a bounded size.
    sa.Column("position", POSITION, primary_key=True, autoincrement=False),
    sa.Column("experiment", sa.Integer, nullable=False),
    sa.Column("bucket", sa.SmallInteger, nullable=False),
    sa.Column("enrols", sa.SmallInteger, nullable=False),  # 1 for a bandit's choices
    sa.Column("written", sa.BigInteger, nullable=False),
    sa.Column("lines", sa.Text, nullable=False),
    sa.Index("b2p_exposures_bucket", "bucket"),
)


def create_experiments(connection: sa.Connection) -> None:
    _metadata.create_all(connection)
    never_sample(connection, exposures, "lines")
