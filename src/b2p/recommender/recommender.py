"""A fitted model with the users and items that it serves."""

import logging
from collections.abc import Iterator
from typing import Unpack

import polars as pl

from b2p import models, progress
from b2p.data.dataset import Dataset
from b2p.data.ids import Id
from b2p.data.reading import ReadOptions
from b2p.data.summary import Summary, remarks
from b2p.data.updates import Batch, Incoming
from b2p.data.writing import Target, write_table
from b2p.errors import InputError
from b2p.kernels.arrays import Indices
from b2p.models.similar import similar_items
from b2p.ranking.batches import in_batches
from b2p.ranking.queries import Rules
from b2p.ranking.scorer import Lists
from b2p.recommender import model_file
from b2p.recommender.frames import history_frame, lists_frame
from b2p.recommender.locking import ReadWriteLock
from b2p.recommender.model_file import Fitted
from b2p.recommender.predictions import Pairs, pairs_frame, predictions
from b2p.recommender.requests import (
    RuleOptions,
    SomeIds,
    asked_users,
    checked_k,
    one_query,
    reusable,
    rules_of,
)

_SLAB_ROWS = 2**21  # rows of output held at once while streaming


class Recommender:
    """Lists for known users, unknown users and bare histories. `b2p.fit` makes one.

    Every method that lists takes the rules `repeats`, `allow` and `deny`. Any number of threads
    may ask and update at once.
    """

    def __init__(self, fitted: Fitted) -> None:
        self.model, self._scorer, self._state, self._remarks = fitted
        self._lock = ReadWriteLock()
        self._shared = True  # The state may be a dataset's, which updates must not reach.

    def recommend(
        self,
        users: SomeIds | None = None,
        k: int = 20,
        *,
        history: SomeIds | None = None,
        titles: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> pl.DataFrame:
        """A frame of `user_id, item_id, rank, score, source`, for these users or all known ones.

        A `history` of items stands for one visitor, or adds to the history of one user.
        """
        parts = self.stream(users, k, history=history, titles=titles, **rules)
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
        with self._lock:
            state = self._state
            query = one_query(state, user, history, rules_of(state, rules))
            ids = state.items.listed
            items = self._scorer.best(query, checked_k(k)).items[0].tolist()
            return [ids[item] for item in items if item >= 0]

    def stream(
        self,
        users: SomeIds | None = None,
        k: int = 20,
        *,
        history: SomeIds | None = None,
        titles: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> Iterator[pl.DataFrame]:
        """`recommend` in parts, for more lists than memory should hold. There is at least one.

        An update takes effect between two parts.
        """
        k, rules = checked_k(k), reusable(rules)
        if history is not None:
            yield self._list_for_history(users, history, k, titles, rules)
            return
        with self._lock:
            ids, positions = asked_users(self._state, users)
            size = max(_SLAB_ROWS // min(k, len(self._state.items)), 1)
        starts = range(0, max(len(ids), 1), size)
        for start in progress.track(starts, "Ranking" if len(starts) > 1 else "", len(starts)):
            slab = slice(start, start + size)
            yield self._lists(ids[slab], positions[slab], k, titles, rules)

    def write_lists(
        self,
        path: Target,
        users: SomeIds | None = None,
        k: int = 20,
        *,
        titles: bool = False,
        **rules: Unpack[RuleOptions],
    ) -> None:
        """`recommend` straight to a file, in the format that its extension names."""
        write_table(self.stream(users, k, titles=titles, **rules), path)

    def similar(
        self, item: Id, k: int = 20, *, titles: bool = False, **rules: Unpack[RuleOptions]
    ) -> pl.DataFrame:
        """A frame of `item_id, rank, score, source`: the items most like this one."""
        with self._lock:
            state = self._state
            if (position := state.items.position(item)) < 0:
                raise InputError(f"there is no item {item!r} in this model")
            chosen = rules_of(state, rules)
            lists = similar_items(self._scorer, state, position, checked_k(k), chosen)
            return lists_frame(pl.Series([None]), lists, state.catalogue, titles).drop("user_id")

    def predict(self, pairs: Pairs, **options: Unpack[ReadOptions]) -> pl.DataFrame:
        """A frame of `user_id, item_id, prediction`, row for row, within the log's rating scale.

        `pairs` is a list of (user, item), or anything that `Dataset.read` takes. Where the model
        has no answer, as a model that only ranks never has, the bias model gives one.
        """
        asked = pairs_frame(pairs, **options)
        with self._lock:
            return predictions(self._scorer, self._state, asked)

    def history(self, user: Id) -> pl.DataFrame:
        """A frame of `item_id, title, timestamp, rating`: the user's items, the latest first."""
        with self._lock:
            state = self._state
            return history_frame(one_query(state, user, None, Rules()).seen, state.catalogue)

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
        with self._lock.writing():
            if self._shared:
                self._state, self._shared = self._state.copy(), False
            notes = batch.apply(self._state)
        return _said(notes)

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
            model_file.save(path, Fitted(self.model, self._scorer, self._state, self._remarks))

    def __repr__(self) -> str:
        users, items = len(self._state.users), len(self._state.items)
        return f"Recommender({self.model.name}, {users:,} users, {items:,} items)"

    def _lists(
        self, ids: pl.Series, users: Indices, k: int, titles: bool, rules: RuleOptions
    ) -> pl.DataFrame:
        def frame(batch: slice, lists: Lists) -> pl.DataFrame:
            return lists_frame(ids[batch], lists, state.catalogue, titles)

        with self._lock:
            state = self._state
            chosen = rules_of(state, rules)
            return pl.concat(in_batches(self._scorer, state, users, k, chosen, frame))

    def _list_for_history(
        self, user: SomeIds | None, history: SomeIds, k: int, titles: bool, rules: RuleOptions
    ) -> pl.DataFrame:
        with self._lock:
            state = self._state
            ids = state.users.values.clear(1) if user is None else asked_users(state, user)[0]
            if len(ids) != 1:
                raise InputError(f"a history belongs to one user, not {len(ids):,}")
            lists = self._scorer.best(one_query(state, ids[0], history, rules_of(state, rules)), k)
            return lists_frame(ids, lists, state.catalogue, titles)


def fit(data: Dataset, model: models.Model | str | None = None) -> Recommender:
    """Train a model, given as a configuration or by name; by default, `models.DEFAULT`."""
    if not isinstance(data, Dataset):
        raise InputError("fit takes a Dataset: make one with b2p.Dataset.read or .from_frame")
    if isinstance(model, type):
        raise InputError(f"pass {model.__name__}(), with the parentheses")
    if not isinstance(model, models.Model):
        model = models.create(model or models.DEFAULT)
    read = _said(remarks(data.state, data.notes, data.chose_horizon))
    scorer = model.fit(data)
    _said(scorer.notes)
    return Recommender(Fitted(model, scorer, data.state, read))


def load(path: Target, *, mapped: bool = False) -> Recommender:
    """Open a model file. This never runs code from the file.

    With `mapped`, processes share one copy of it in memory. The file may then be replaced by
    renaming another over it, as `save` does, but must not be written in place, as `cp` does.
    """
    return Recommender(model_file.load(path, mapped))


def _said(notes: tuple[str, ...]) -> tuple[str, ...]:
    for note in notes:
        logging.getLogger("b2p").info(note)
    return notes
