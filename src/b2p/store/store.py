"""One log that many processes append to and follow. Positions commit in order."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Self

import msgspec
import sqlalchemy as sa

from b2p.data.durations import wall_clock
from b2p.errors import InputError
from b2p.store import schema
from b2p.store.databases import database_at
from b2p.store.exposures import blank_exposures
from b2p.store.locations import without_password
from b2p.store.records import Digests, Kind, Record, Stretch
from b2p.store.schema import head, log
from b2p.store.survey_table import blank_surveys
from b2p.store.surveys import Surveys

_STRETCH = 50_000  # positions read at once

_decode = msgspec.json.Decoder(list[Record]).decode
_floor = sa.bindparam("floor", type_=sa.BigInteger)
_RESERVE = (
    head.update()
    .values(
        position=sa.case((head.c.position > _floor, head.c.position), else_=_floor)
        + sa.bindparam("count")
    )
    .returning(head.c.position)
)
_HEAD = sa.select(head.c.position)
_LOCK = head.update().values(position=head.c.position)


class StoreError(OSError):
    """The database cannot be reached or written just now. A write may still have been committed."""


class Store:
    """Any thread may call it. `open_store` makes one."""

    def __init__(self, location: str, create: bool) -> None:
        self.name = without_password(location)
        self._database = database_at(location, create)
        self._rows = sa.select(self._database.gather)
        self._between = self._rows.where(
            log.c.position > sa.bindparam("start"), log.c.position <= sa.bindparam("end")
        )
        try:
            self.identity = self._prepare(create)
        except (InputError, StoreError) as error:
            self.close()
            raise InputError(str(error)) from error
        self.digests = Digests(self.identity)
        self.surveys = Surveys(self)

    def _prepare(self, create: bool) -> str:
        with self.connected() as connection:
            version = schema.version_of(connection, self.name)
            if not version and not create:
                raise InputError(f"{self.name} is a database, but holds no log of `b2p serve`")
            if version < len(schema.MIGRATIONS):
                self._database.lock_schema(connection)
                schema.migrate(connection, self.name)
            identity: str = connection.execute(sa.select(head.c.identity)).scalar_one()
        return identity

    def head(self) -> int:
        """The last position that is committed. No earlier one is still to come."""
        with self.connected() as connection:
            position: int = connection.execute(_HEAD).scalar_one()
        return position

    def append(self, records: Sequence[Record], floor: int = 0) -> Stretch:
        """Commit the records at once, in order, but for those whose `event_id` the log has had.

        They go after `floor`, so that a model which is ahead of a restored backup misses none.
        """
        with self.connected() as connection:
            return self._append(connection, records, floor)

    def read(self, start: int, end: int | None = None) -> Iterator[Stretch]:
        """The log after `start`, up to `end` or its present head, in stretches of bounded size."""
        end = self.head() if end is None else end
        while start < end:
            stop = min(start + _STRETCH, end)
            with self.connected() as connection:
                stretch = self._stretch(connection, start, stop)
            yield stretch
            start = stop

    def events_of(self, user: str) -> list[Record]:
        query = self._rows.where(log.c.user_key == self.digests.user(user), log.c.user_id == user)
        with self.connected() as connection:
            return _ordered(connection.scalar(query))

    def erase(self, users: Sequence[str], floor: int = 0) -> int:
        """Blank the users' events and append their erasures. Gives the position of the last.

        A blank row keeps the digest of its `event_id`, so that a late retry does not bring it back.
        """
        keys = [self.digests.user(user) for user in users]
        blank = dict.fromkeys(("user_id", "item_id", "time", "rating", "event_id", "user_key"))
        blanking = log.update().values(kind=Kind.BLANK, received=0, **blank)
        theirs = log.c.user_key == sa.bindparam("key"), log.c.kind == Kind.EVENT
        with self.connected() as connection:
            # This comes first, because it keeps out any writer of their events.
            stretch = self._append(
                connection, [Record(Kind.ERASURE, user_key=k) for k in keys], floor
            )
            connection.execute(blanking.where(*theirs), [{"key": key} for key in keys])
            blank_surveys(connection, keys)
            blank_exposures(connection, users)
        return stretch.end

    def scrub(self) -> None:
        """Take what erasures have blanked out of the database's files."""
        with self.connected() as connection:
            self._database.scrub(connection)

    @contextmanager
    def connected(self) -> Iterator[sa.Connection]:
        """A transaction, which is committed if the block finishes."""
        try:
            with self._database.engine.connect() as connection:
                yield connection
                connection.commit()
        except (sa.exc.SQLAlchemyError, TimeoutError) as error:
            # Only the driver's first line: the rest may quote users' data.
            reason = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"cannot use the log at {self.name}: {reason}") from None

    @contextmanager
    def locked(self) -> Iterator[sa.Connection]:
        """`connected`, in turn with writers and erasures: nothing is added for someone erased."""
        with self.connected() as connection:
            connection.execute(_LOCK)
            yield connection

    def close(self) -> None:
        self._database.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, connection: sa.Connection, records: Sequence[Record], floor: int) -> Stretch:
        received, digests = wall_clock(), self.digests
        for record in records:
            record.received = received
            if record.user_id is not None:
                record.user_key = digests.user(record.user_id)
            if record.event_id is not None:
                record.event_key = digests.event(record.event_id)
        end = connection.execute(_RESERVE, {"floor": floor, "count": len(records)}).scalar_one()
        start = end - len(records)
        for position, record in enumerate(records, start + 1):
            record.position = position
        inserted = connection.execute(
            self._database.insert,
            {"rows": msgspec.json.encode(records).decode()},
            execution_options={"preserve_rowcount": True},
        )
        if inserted.rowcount == len(records):
            return Stretch(start, end, list(records))
        return self._stretch(connection, start, end)

    def _stretch(self, connection: sa.Connection, start: int, end: int) -> Stretch:
        rows = connection.scalar(self._between, {"start": start, "end": end})
        return Stretch(start, end, _ordered(rows))


def _ordered(rows: str | None) -> list[Record]:
    return sorted(_decode(rows or "[]"), key=attrgetter("position"))
