"""A fitted model with the users and items that it serves."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

import polars as pl

from b2p import models, progress
from b2p.data.dataset import Dataset
from b2p.data.ids import Id
from b2p.data.pacing import Pace
from b2p.data.reading import ReadOptions
from b2p.data.state import State
from b2p.data.summary import Summary
from b2p.data.updates import Batch, Incoming, present
from b2p.data.writing import Target, write_table
from b2p.errors import InputError
from b2p.ranking.arrangement import ranked
from b2p.ranking.batches import in_batches
from b2p.ranking.queries import Rules
from b2p.recommender import model_file
from b2p.recommender.fitting import check_dataset, fitted_by, model_of, said
from b2p.recommender.frames import Columns, history_frame, item_record
from b2p.recommender.locking import ReadWriteLock
from b2p.recommender.model_file import Fitted
from b2p.recommender.naming import SomeIds, asked_users, each
from b2p.recommender.predictions import Pairs, pairs_frame, predictions
from b2p.recommender.requests import (
    Conditions,
    Entry,
    Request,
    about,
    answers,
    checked_k,
    queries_of,
)
from b2p.recommender.rules import RuleOptions, RuleSet, is_name
from b2p.recommender.trends import trending_by_stratum

_SLAB_ROWS = 2**21  # rows of output held at once while streaming


class Recommender:
    """Lists for known users, unknown users and bare histories. `b2p.fit` makes one.

    Every method that lists takes the `RuleOptions`. Any number of threads may ask and update at
    once. `marks` is a dict of the caller's own JSON values, which is saved with the model.
    """

    def __init__(self, fitted: Fitted) -> None:
        self.model, self._scorer, self._state, self._remarks, marks = fitted
        self.marks = copy.deepcopy(dict(marks))
        self._lock = ReadWriteLock()
        self._shared = True  # The state may be a dataset's, which updates must not reach.

    def recommend(
        self,
        users: SomeIds | None = None,
        k: int = 20,
        *,
        history: SomeIds | None = None,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> pl.DataFrame:
        """A frame of `user_id, item_id, rank, score, source`, for these users or all known ones.

        A `history` of items stands for one visitor, or adds to the history of one user.
        """
        parts = self.stream(users, k, history=history, titles=titles, reasons=reasons, **rules)
        return pl.concat(parts, how="vertical_relaxed")

    def recommend_for(
        self,
        user: Id | None = None,
        k: int = 20,
        *,
        history: SomeIds | None = None,
        **rules: Unpack[RuleOptions],
    ) -> list[Id]:
        """One request's item ids, best first: for a user, a history, both, or a new visitor."""
        if not isinstance(user, str) and isinstance(user, Iterable):
            raise InputError(
                "recommend_for takes one user; pass items as history=, or use recommend"
            )
        with self._reading():
            state = self._state
            query = queries_of(state, [user], [history], Conditions.of(rules).on(state))
            ids = state.items.listed
            items = ranked(self._scorer, query, checked_k(k)).items[0].tolist()
            return [ids[item] for item in items if item >= 0]

    def answer(self, requests: Sequence[Request]) -> list[list[Entry]]:
        """A list for each request. Many in one call are much quicker than one by one."""
        with self._reading():
            return answers(self._scorer, self._state, requests)

    def stream(
        self,
        users: SomeIds | None = None,
        k: int = 20,
        *,
        history: SomeIds | None = None,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> Iterator[pl.DataFrame]:
        """`recommend` in parts, for more lists than memory should hold. There is at least one.

        An update takes effect between two parts.
        """
        k, conditions, columns = checked_k(k), Conditions.of(rules), Columns(titles, reasons)
        if history is not None:
            yield self._list_for_history(users, history, k, columns, conditions)
            return
        with self._lock:
            ids, positions = asked_users(self._state, users)
            size = max(_SLAB_ROWS // min(k, len(self._state.items)), 1)
            erasures = self._state.erasures
        starts = range(0, max(len(ids), 1), size)
        for start in progress.track(starts, "Ranking" if len(starts) > 1 else "", len(starts)):
            with self._reading():
                state, slab = self._state, ids[start : start + size]
                moved = state.erasures != erasures
                rows = state.users.find(slab) if moved else positions[start : start + size]
                frames = in_batches(
                    self._scorer,
                    state,
                    rows,
                    k,
                    conditions.on(state),
                    lambda batch, *lists: columns.frame(slab[batch], self._scorer, *lists),  # noqa: B023
                )
            yield pl.concat(frames)

    def write_lists(
        self,
        path: Target,
        users: SomeIds | None = None,
        k: int = 20,
        *,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> None:
        """`recommend` straight to a file, in the format that its extension names."""
        write_table(self.stream(users, k, titles=titles, reasons=reasons, **rules), path)

    def similar(
        self,
        item: Id,
        k: int = 20,
        *,
        user: Id | None = None,
        titles: bool = False,
        reasons: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> pl.DataFrame:
        """A frame of `item_id, rank, score, source`: items like this one, less the `user`'s own."""
        with self._reading():
            state = self._state
            if (position := state.items.position(item)) < 0:
                raise InputError(f"there is no item {item!r} in this model")
            query = queries_of(state, [user], [None], Conditions.of(rules).on(state))
            scorer, query = about(self._scorer, query, position)
            lists = ranked(scorer, query, checked_k(k))
            frame = Columns(titles, reasons).frame(pl.Series([None]), scorer, query, lists)
            return frame.drop("user_id")

    def predict(self, pairs: Pairs, **options: Unpack[ReadOptions]) -> pl.DataFrame:
        """A frame of `user_id, item_id, prediction`, row for row, within the log's rating scale.

        `pairs` is a list of (user, item), or anything that `Dataset.read` takes. Where the model
        has no answer, as a model that only ranks never has, the bias model gives one.
        """
        asked = pairs_frame(pairs, **options)
        with self._reading():
            return predictions(self._scorer, self._state, asked)

    def history(self, user: Id) -> pl.DataFrame:
        """A frame of `item_id, title, timestamp, rating`: the user's items, the latest first."""
        with self._lock:
            seen = queries_of(self._state, [user], (), Rules()).seen
            return history_frame(seen, self._state.catalogue)

    def stratum(self, user: Id | None) -> int:
        """How many items the user has shown interest in; 0 for an unknown one."""
        return self.strata([user])[0]

    def strata(self, users: Sequence[Id | None]) -> list[int]:
        """`stratum` of each, for about the cost of one."""
        with self._lock:
            queries = queries_of(self._state, users, (), Rules())
        lengths: list[int] = queries.interest.lengths.tolist()
        return lengths

    @property
    def user_ids(self) -> pl.Series:
        with self._lock:
            return self._state.users.values

    @property
    def size(self) -> tuple[int, int]:
        """How many users and items it knows."""
        return len(self._state.users), len(self._state.items)

    @property
    def vector_size(self) -> int:
        """The length of the items' own vectors; 0 if they have none."""
        with self._lock:
            return self._state.catalogue.vector_size

    def item(self, item: Id) -> dict[str, Any] | None:
        """What the catalogue says of an item; None for an unknown one."""
        with self._lock:
            position = self._state.items.position(item)
            return None if position < 0 else item_record(self._state.catalogue, position)

    def has_item(self, item: Id) -> bool:
        with self._lock:
            return self._state.items.position(item) >= 0

    def is_name(self, text: str) -> bool:
        """Whether this is an item's id or one of the catalogue's genres."""
        with self._lock:
            return is_name(self._state.catalogue, text)

    def trending(self, k: int = 10) -> pl.DataFrame:
        """A frame of `stratum, rank, item_id, title, users`: what each chose in the last step."""
        with self._reading():
            return trending_by_stratum(self._state, checked_k(k))

    def update(
        self,
        events: Incoming | None = None,
        items: Incoming | None = None,
        **options: Unpack[ReadOptions],
    ) -> tuple[str, ...]:
        """Take in new events and new or changed items. The next list reflects them.

        Each is a dict, a list of dicts, or anything that `Dataset.read` takes. An event with no
        time happens now. A bad batch raises and changes nothing.

        Returns:
            A note on each kind of row that was left out or not taken as it came.
        """
        batch = Batch.read(events, items, **options)
        with self._writing() as state:
            notes = batch.apply(state)
        return said(notes)

    def forget(self, users: SomeIds) -> int:
        """Erase these users' ids and histories, and give how many of them were known.

        Their share in weights that sum over many users, such as EASE's, goes at the next refit.
        """
        asked, known = list(each(users)), 0
        with self._writing() as state:
            for user in asked:
                if (position := state.users.position(user)) >= 0:
                    state.erase(position)
                    known += 1
        return known

    def refit(self) -> "Recommender":
        """A new one, with the same model fitted on all that this one now knows."""
        with self._lock:
            data = Dataset.of_state(self._state)
        fitted = fit(data, self.model)
        fitted.marks = copy.deepcopy(self.marks)
        return fitted

    def present(self) -> int:
        """The time that an event with none would get, in microseconds since 1970."""
        return present(self._state)

    def pace(self, share: float | None) -> None:
        """Spend at most this share of the time on following updates with popularity and trends.

        Under a heavy stream of events those then lag a little. Histories and new items never do.
        """
        if share is not None and not 0 < share <= 1:
            raise InputError(f"pace takes a share above 0 and up to 1, not {share!r}")
        with self._writing() as state:
            state.pace = None if share is None else Pace(share, state.derived.seconds)

    def warm(self) -> None:
        """Do now what the first requests and updates would wait for."""
        with self._writing() as state:
            users, items = state.users.values[:1].to_list(), tuple(state.items.listed[:2])
        asking = [Request(user) for user in (None, *users)]
        asking += [Request(history=items, reasons=True, rules=RuleSet(pin=items))]
        self.answer(asking)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was decided or left out while the log was read and the model fitted."""
        return self._remarks + self._scorer.notes

    def summary(self) -> Summary:
        """How large and how cold the log behind this model is. It prints itself."""
        with self._lock:
            return Summary.of(self._state, self.notes)

    def save(self, path: Target) -> None:
        """Write one self-contained file. If that fails, an earlier file at `path` is intact."""
        with self._lock:
            model_file.save(
                path, Fitted(self.model, self._scorer, self._state, self._remarks, self.marks)
            )

    def __repr__(self) -> str:
        users, items = self.size
        return f"Recommender({self.model.name}, {users:,} users, {items:,} items)"

    def _reading(self) -> ReadWriteLock:
        """The lock for whoever reads popularity, which first catches up if it is due to."""
        if self._state.due:
            with self._lock.writing():
                self._state.catch_up()
        return self._lock

    @contextmanager
    def _writing(self) -> Iterator[State]:
        with self._lock.writing():
            if self._shared:
                self._state, self._shared = self._state.copy(), False
            yield self._state

    def _list_for_history(
        self, user: SomeIds | None, history: SomeIds, k: int, columns: Columns, rules: Conditions
    ) -> pl.DataFrame:
        with self._reading():
            state = self._state
            ids = state.users.kind.clear(1) if user is None else asked_users(state, user)[0]
            if len(ids) != 1:
                raise InputError(f"a history belongs to one user, not {len(ids):,}")
            query = queries_of(state, [ids[0]], [history], rules.on(state))
            return columns.frame(ids, self._scorer, query, ranked(self._scorer, query, k))


def fit(data: Dataset, model: models.Model | str | None = None) -> Recommender:
    """Train a model, given as a configuration or by name; by default, `models.DEFAULT`."""
    check_dataset(data, "fit")
    chosen = model_of(model)
    return Recommender(fitted_by(lambda: chosen.fit(data), data, chosen))


def load(path: Target, *, mapped: bool = False) -> Recommender:
    """Open a model file. This never runs code from the file.

    With `mapped`, processes share one copy of it in memory. The file may then be replaced by
    renaming another over it, as `save` does, but must not be written in place, as `cp` does.
    """
    recommender = Recommender(model_file.load(path, mapped))
    recommender._shared = False  # So the first update keeps what lists have derived.
    return recommender
