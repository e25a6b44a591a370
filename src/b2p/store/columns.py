"""What the columns of all the tables share."""

import sqlalchemy as sa

POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # which makes it SQLite's rowid


def never_sample(connection: sa.Connection, table: sa.Table, *columns: str) -> None:
    """PostgreSQL's planner keeps samples of values, which would outlast an erasure."""
    if connection.dialect.name == "postgresql":
        for column in columns:
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ALTER {column} SET STATISTICS 0")
