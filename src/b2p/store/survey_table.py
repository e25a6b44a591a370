"""The table of user studies: questionnaires, invitations, the lists shown, and answers."""

from collections.abc import Sequence

import sqlalchemy as sa

from b2p.store.columns import POSITION, never_sample

# As in the log, rows are only appended or shrunk and only digests are indexed, so that an erasure
# leaves no stale copy.
surveys = sa.Table(
    "b2p_surveys",
    sa.MetaData(),
    sa.Column("position", POSITION, primary_key=True),
    sa.Column("kind", sa.Text),  # null once erased
    sa.Column("survey", sa.Text),
    sa.Column("user_id", sa.Text),
    sa.Column("time", sa.BigInteger),  # For an invitation, when it expires.
    sa.Column("detail", sa.Text),  # JSON
    sa.Column("places", sa.Integer),  # that a shared invitation has left
    sa.Column("user_key", sa.BigInteger),
    sa.Column("token_key", sa.Text),
    sa.Index("b2p_surveys_user", "user_key"),
    sa.Index("b2p_surveys_token", "token_key"),
)


def create_surveys(connection: sa.Connection) -> None:
    surveys.create(connection)
    never_sample(connection, surveys, "user_id", "detail")


def blank_surveys(connection: sa.Connection, user_keys: Sequence[int]) -> None:
    blank = {column.name: None for column in surveys.c if not column.primary_key}
    blanking = surveys.update().values(blank).where(surveys.c.user_key == sa.bindparam("key"))
    connection.execute(blanking, [{"key": key} for key in user_keys])
