"""What a server keeps of its user studies. Times are in microseconds."""

import secrets
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import sqlalchemy as sa

from b2p.data.durations import wall_clock
from b2p.errors import InputError
from b2p.store.records import Kind
from b2p.store.schema import log
from b2p.store.survey_table import surveys

if TYPE_CHECKING:
    from b2p.store.store import Store

MOST_SUBMISSIONS = 20  # by one participant, so that a link cannot fill the disk

_row = surveys.c


class Uninvited(InputError):
    """An invitation that is unknown, has expired or is used up."""


class Showing(msgspec.Struct, frozen=True):
    """The list that a participant is asked about."""

    items: list[str]
    picks: list[str]  # what someone with no history said that they like
    condition: str
    experiment: str | None = None
    control: str | None = None
    bandit: bool = False  # whether one chose the condition
    guest: bool = False  # The service does not know them, so they will have no events.


class Participation(msgspec.Struct):
    survey: str
    user_id: str
    showing: Showing
    submissions: list[tuple[int, dict[str, int]]]  # The last one counts.


class Visitor(NamedTuple):
    user_id: str | None  # None for whoever comes by a shared invitation
    participation: Participation | None


class Surveys:
    """An invitation is a random token, of which only a digest is kept."""

    def __init__(self, store: "Store") -> None:
        self._store = store

    def define(self, survey: str, definition: str, agrees: Callable[[str], bool]) -> bool:
        """Keep a questionnaire, unless it disagrees with an earlier one that has answers."""
        own = _row.survey == survey
        with self._store.locked() as connection:
            latest = sa.select(_row.detail).where(own, _row.kind == "definition")
            earlier = connection.scalar(latest.order_by(_row.position.desc()).limit(1))
            answered = connection.scalar(sa.select(sa.exists().where(own, _row.kind == "answers")))
            if earlier and answered and not agrees(earlier):
                return False
            if earlier != definition:
                row = {"kind": "definition", "survey": survey, "detail": definition}
                connection.execute(surveys.insert(), row)
        return True

    def definitions(self) -> dict[str, str]:
        """Each questionnaire that has answers. The one that was answered last is last."""
        defined = sa.select(_row.survey, _row.detail).where(_row.kind == "definition")
        answered = sa.select(_row.survey).where(_row.kind == "answers").group_by(_row.survey)
        with self._store.connected() as connection:
            names = connection.scalars(answered.order_by(sa.func.max(_row.position))).all()
            found = dict(connection.execute(defined.order_by(_row.position)).all())
        return {name: found[name] for name in names}

    def invite(self, users: Sequence[str], lasting: int) -> list[str]:
        """A token for each user."""
        with self._store.locked() as connection:
            return self._invite(connection, users, wall_clock() + lasting)

    def share(self, places: int, lasting: int) -> str:
        """One token, by which this many guests can take part."""
        token = _token()
        row = {"kind": "invitation", "time": wall_clock() + lasting, "token_key": _key(token)}
        with self._store.locked() as connection:
            connection.execute(surveys.insert(), row | {"places": places})
        return token

    def visitor(self, token: str, survey: str) -> Visitor:
        with self._store.connected() as connection:
            user = _invitation(connection, token).user_id
            return Visitor(user, user and self._one(connection, survey, user))

    def show(
        self, token: str, survey: str, user: str, showing: Showing
    ) -> tuple[str, Participation]:
        """The participant's own token, and their first list: this one, unless another tab won."""
        with self._store.locked() as connection:
            invitation = _invitation(connection, token)
            if invitation.user_id is None:
                taking = surveys.update().values(places=_row.places - 1)
                connection.execute(taking.where(_row.position == invitation.position))
                (token,) = self._invite(connection, [user], invitation.time)
            if earlier := self._one(connection, survey, user):
                return token, earlier
            self._add(connection, "list", survey, user, showing)
        return token, Participation(survey, user, showing, [])

    def answer(self, token: str, survey: str, answers: dict[str, int]) -> None:
        with self._store.locked() as connection:
            user = _invitation(connection, token).user_id
            if not (user and (own := self._one(connection, survey, user))):
                raise InputError("no list has been shown for this invitation; load the page again")
            if own.submissions and own.submissions[-1][1] == answers:
                return
            if len(own.submissions) >= MOST_SUBMISSIONS:
                raise InputError(f"answers can be sent {MOST_SUBMISSIONS} times at most")
            self._add(connection, "answers", survey, user, answers)

    def of_user(self, user: str) -> list[Participation]:
        with self._store.connected() as connection:
            return _participations(connection, *self._theirs(user))

    def answered(self, survey: str) -> list[Participation]:
        with self._store.connected() as connection:
            found = _participations(connection, _row.survey == survey)
        return [one for one in found if one.submissions]

    def events_after(self, survey: str, window: int) -> list[tuple[str, str]]:
        """The user and item of each event received within `window` of a user's first answers.

        An event's own time would not do: one that has none takes the model's, which may be old.
        """
        first = (
            sa.select(_row.user_key, sa.func.min(_row.time).label("time"))
            .where(_row.survey == survey, _row.kind == "answers")
            .group_by(_row.user_key)
            .subquery()
        )
        query = sa.select(log.c.user_id, log.c.item_id).join(
            first, first.c.user_key == log.c.user_key
        )
        later = log.c.received >= first.c.time, log.c.received < first.c.time + window
        with self._store.connected() as connection:
            rows = connection.execute(query.where(log.c.kind == Kind.EVENT, *later))
            return [(row.user_id, row.item_id) for row in rows]

    def _invite(self, connection: sa.Connection, users: Sequence[str], until: int) -> list[str]:
        tokens = [_token() for _ in users]
        rows = [
            {"kind": "invitation", "time": until, "token_key": _key(token)} | self._about(user)
            for user, token in zip(users, tokens, strict=True)
        ]
        if rows:
            connection.execute(surveys.insert(), rows)
        return tokens

    def _add(
        self, connection: sa.Connection, kind: str, survey: str, user: str, detail: object
    ) -> None:
        text = msgspec.json.encode(detail).decode()
        row = {"kind": kind, "survey": survey, "time": wall_clock(), "detail": text}
        connection.execute(surveys.insert(), row | self._about(user))

    def _one(self, connection: sa.Connection, survey: str, user: str) -> Participation | None:
        found = _participations(connection, _row.survey == survey, *self._theirs(user))
        return found[0] if found else None

    def _about(self, user: str) -> dict[str, Any]:
        return {"user_id": user, "user_key": self._store.digests.user(user)}

    def _theirs(self, user: str) -> list[sa.ColumnElement[bool]]:
        return [_row[name] == value for name, value in self._about(user).items()]


def _invitation(connection: sa.Connection, token: str) -> Any:
    found = connection.execute(surveys.select().where(_row.token_key == _key(token))).first()
    if found is None or found.time <= wall_clock() or found.places == 0:
        raise Uninvited("the invitation is unknown, has expired or is used up")
    return found


def _participations(
    connection: sa.Connection, *where: sa.ColumnElement[bool]
) -> list[Participation]:
    found: dict[tuple[str, str], Participation] = {}
    query = surveys.select().where(_row.kind.in_(["list", "answers"]), *where)
    for row in connection.execute(query.order_by(_row.position)):
        if row.kind == "list":
            showing = msgspec.json.decode(row.detail, type=Showing)
            found[row.survey, row.user_id] = Participation(row.survey, row.user_id, showing, [])
        else:
            answers = msgspec.json.decode(row.detail)
            found[row.survey, row.user_id].submissions.append((row.time, answers))
    return list(found.values())


def _token() -> str:
    return secrets.token_hex(16)  # Hex, since mail programs take a final - or _ for punctuation.


def _key(token: str) -> str:
    return sha256(token.encode()).hexdigest()
