"""Who was shown which list of which variant, beside the log of what they did."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
import sqlalchemy as sa

from b2p.data.durations import wall_clock
from b2p.store.experiment_tables import experiments, exposures, tallies
from b2p.store.exposure_lines import bucket_of, frame_of, without
from b2p.store.records import Kind
from b2p.store.schema import head, log

if TYPE_CHECKING:
    from b2p.store.store import Store

# Read in one query. Larger pieces are slower, since each gets fresh memory from the system.
_CHARACTERS, _POSITIONS = 2**22, 2**16
_PIECES = 8  # in a frame
_FEW_USERS = 8  # in a bucket, whom the database looks for itself

_END = sa.select(sa.func.coalesce(sa.func.max(exposures.c.position), 0))
_ENDS = _END.add_columns(sa.select(head.c.position).scalar_subquery())
_COUNT = (
    tallies.update()
    .where(tallies.c.experiment == sa.bindparam("of"), tallies.c.variant == sa.bindparam("at"))
    .values(lists=tallies.c.lists + sa.bindparam("more"))
)
_ERASURES = sa.select(log.c.user_key, log.c.received).where(
    log.c.position > sa.bindparam("after"), log.c.kind == Kind.ERASURE
)
_EVENTS = {
    "received": pl.Int64,
    "user": pl.String,
    "item": pl.String,
    "time": pl.Int64,
    "rating": pl.Float32,
}

# Its time, its user, its variant, whether a bandit chose just now, and its `line_of`.
Exposure = tuple[int, str, int, bool, str]


class Place(NamedTuple):
    """A position in each of the two logs."""

    exposures: int = 0
    events: int = 0


class Exposures:
    """Any thread may call it."""

    def __init__(self, store: "Store") -> None:
        self._store = store

    def append(self, experiment: int, shown: Sequence[Exposure], after: int) -> None:
        """Commit them, but for those of users who were erased since the log's position `after`."""
        with self._store.locked() as connection:
            if erased := dict(connection.execute(_ERASURES, {"after": after}).all()):
                key = self._store.digests.user
                shown = [one for one in shown if one[0] > erased.get(key(one[1]), 0)]
            groups: dict[tuple[int, bool], list[str]] = {}
            for _, user, _, enrols, line in shown:
                groups.setdefault((bucket_of(user), enrols), []).append(line)
            position, rows = connection.execute(_END).scalar_one(), []
            written = wall_clock()
            for (bucket, enrols), lines in groups.items():
                position += len(text := "".join(lines))
                row = position, experiment, bucket, int(enrols), written, text
                rows.append(dict(zip(exposures.c.keys(), row, strict=True)))
            if rows:
                connection.execute(exposures.insert(), rows)
                counts = Counter(one[2] for one in shown).items()
                more = [{"of": experiment, "at": variant, "more": n} for variant, n in counts]
                connection.execute(_COUNT, more)

    def end(self) -> Place:
        with self._store.connected() as connection:
            return Place(*connection.execute(_ENDS).one())

    def place_at(self, moment: int, floor: Place = Place()) -> Place:  # noqa: B008
        """All that was written after this moment comes after this place."""
        end, found = self.end(), []
        clocks = (exposures.c.position, exposures.c.written), (log.c.position, log.c.received)
        with self._store.connected() as connection:
            for (position, clock), low, high in zip(clocks, floor, end, strict=True):
                later = sa.select(position).where(position > low, position <= high, clock > moment)
                found.append((connection.scalar(later.order_by(position).limit(1)) or high + 1) - 1)
        return Place(*found)

    def read(
        self, experiment: int, start: int, end: int, *, items: bool = True, enrolments: bool = False
    ) -> Iterator[pl.DataFrame]:
        """Frames of `exposure_lines.SCHEMA`, of bounded size, from after `start` up to `end`."""
        wanted = [exposures.c.experiment == experiment, *[exposures.c.enrols == 1] * enrolments]
        query = sa.select(sa.func.aggregate_strings(exposures.c.lines, "")).where(*wanted)
        parse = partial(frame_of, items=items)
        return self._frames(query, exposures.c.position, range(start, end, _CHARACTERS), parse, 2)

    def events(self, start: int, end: int) -> pl.DataFrame:
        """`received, user, item, time, rating`, of the events that have a user."""
        # A number comes first, since Polars would drop a byte-order mark from the start of an id.
        line = sa.cast(log.c.received, sa.Text) + "\t" + log.c.user_id + "\t" + log.c.item_id
        for column in (log.c.time, log.c.rating):
            line += "\t" + sa.func.coalesce(sa.cast(column, sa.Text), "")
        query = sa.select(sa.func.aggregate_strings(line, "\n")).where(log.c.kind == Kind.EVENT)
        # SQLite allocates for each cell here, and two threads would only wait for its one lock.
        frames = self._frames(query, log.c.position, range(start, end, _POSITIONS), _events_of, 1)
        return pl.concat([pl.DataFrame(schema=_EVENTS), *frames])

    def erased(self, after: int) -> list[int]:
        """The keys of the users who were erased after this position of the log."""
        with self._store.connected() as connection:
            return list(connection.scalars(_ERASURES, {"after": after}))

    def of_user(self, user: str) -> pl.DataFrame:
        """With `experiment`, an id, and in order of time."""
        found = [frame_of("").with_columns(experiment=pl.lit(0))]
        with self._store.connected() as connection:
            texts: dict[int, list[str]] = {}
            for _, experiment, lines in _rows_with(connection, bucket_of(user), [user]):
                texts.setdefault(experiment, []).append(lines)
        for experiment, parts in texts.items():
            theirs = frame_of("".join(parts)).filter(user=user)
            found.append(theirs.with_columns(experiment=pl.lit(experiment)))
        return pl.concat(found).sort("time")

    def _frames(
        self,
        query: sa.Select[str],
        position: sa.Column[int],
        steps: range,
        parse: Callable[[str], pl.DataFrame],
        workers: int,
    ) -> Iterator[pl.DataFrame]:
        def piece(low: int) -> pl.DataFrame | None:
            between = position > low, position <= min(low + steps.step, steps.stop)
            with self._store.connected() as connection:
                text = connection.scalar(query.where(*between))
            return parse(text) if text else None

        with ThreadPoolExecutor(workers) as threads:
            each = threads.map if len(steps) > 1 else map
            for at in range(0, len(steps), _PIECES):
                if found := [f for f in each(piece, steps[at : at + _PIECES]) if f is not None]:
                    yield pl.concat(found)


def _events_of(lines: str) -> pl.DataFrame:
    text = lines.encode()
    return pl.read_csv(text, has_header=False, separator="\t", quote_char=None, schema=_EVENTS)


def blank_exposures(connection: sa.Connection, users: Sequence[str]) -> None:
    """Blank the users' exposures, in the transaction that erases their events."""
    if connection.scalar(sa.select(experiments.c.id).limit(1)) is None:
        return
    buckets: dict[int, set[str]] = {}
    for user in users:
        buckets.setdefault(bucket_of(user), set()).add(user)
    blanking = exposures.update().where(exposures.c.position == sa.bindparam("at"))
    for bucket, theirs in buckets.items():
        changes = [
            {"at": position, "lines": rest}
            for position, _, lines in _rows_with(connection, bucket, [*theirs])
            if (rest := without(lines, theirs)) != lines
        ]
        if changes:
            connection.execute(blanking, changes)


def _rows_with(
    connection: sa.Connection, bucket: int, users: Sequence[str]
) -> sa.Result[int, int, str]:
    """The rows that may hold these users."""
    query = sa.select(exposures.c.position, exposures.c.experiment, exposures.c.lines)
    if len(users) <= _FEW_USERS:
        marked = (exposures.c.lines.contains(f"\t{user}\t", autoescape=True) for user in users)
        query = query.where(sa.or_(*marked))
    return connection.execute(query.where(exposures.c.bucket == bucket))
