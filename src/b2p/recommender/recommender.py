"""A fitted model with the users and items that it serves."""

import logging
from collections.abc import Iterator
from typing import Unpack

import numpy as np
import polars as pl

from b2p import models, progress
from b2p.data.dataset import Dataset
from b2p.data.ids import Id
from b2p.data.summary import Summary, remarks
from b2p.data.writing import Target, write_table
from b2p.errors import InputError
from b2p.kernels.arrays import Indices
from b2p.models.similar import similar_items
from b2p.ranking.batches import in_batches
from b2p.ranking.queries import Rules
from b2p.ranking.scorer import Lists
from b2p.recommender import model_file
from b2p.recommender.frames import history_frame, lists_frame
from b2p.recommender.model_file import Fitted
from b2p.recommender.requests import (
    RuleOptions,
    SomeIds,
    asked_users,
    checked_k,
    one_query,
    rules_of,
)

_SLAB_ROWS = 2**21  # rows of output held at once while streaming


class Recommender:
    """Lists for known users, unknown users and bare histories. `b2p.fit` makes one.

    Every method that lists takes the rules `repeats`, `allow` and `deny`.
    """

    def __init__(self, fitted: Fitted) -> None:
        self.model, self._scorer, self._state, self._remarks = fitted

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
        return pl.concat(self.stream(users, k, history=history, titles=titles, **rules))

    def recommend_for(
        self,
        user: Id | None = None,
        k: int = 20,
        *,
        history: SomeIds | None = None,
        **rules: Unpack[RuleOptions],
    ) -> list[Id]:
        """One request's item ids, best first: for a user, a history, both, or a new visitor."""
        state = self._state
        query = one_query(state, user, history, rules_of(state, rules))
        ids = state.catalogue.ids.listed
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
        """`recommend` in parts, for more lists than memory should hold. There is at least one."""
        state, k, chosen = self._state, checked_k(k), rules_of(self._state, rules)
        if history is not None:
            ids = state.users.values.clear(1) if users is None else asked_users(state, users)
            if len(ids) != 1:
                raise InputError(f"a history belongs to one user, not {len(ids):,}")
            lists = self._scorer.best(one_query(state, ids[0], history, chosen), k)
            yield lists_frame(ids, lists, state.catalogue, titles)
            return
        ids = asked_users(state, users)
        positions = np.arange(len(ids), dtype=np.int32) if users is None else state.users.find(ids)
        size = max(_SLAB_ROWS // min(k, len(state.catalogue)), 1)
        starts = range(0, max(len(ids), 1), size)
        for start in progress.track(starts, "Ranking" if len(starts) > 1 else "", len(starts)):
            slab = slice(start, start + size)
            yield self._lists(ids[slab], positions[slab], k, chosen, titles)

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
        state = self._state
        if (position := state.catalogue.ids.position(item)) < 0:
            raise InputError(f"there is no item {item!r} in this model")
        lists = similar_items(self._scorer, state, position, checked_k(k), rules_of(state, rules))
        return lists_frame(pl.Series([None]), lists, state.catalogue, titles).drop("user_id")

    def history(self, user: Id) -> pl.DataFrame:
        """A frame of `item_id, title, timestamp, rating`: the user's items, the latest first."""
        state = self._state
        return history_frame(one_query(state, user, None, Rules()).seen, state.catalogue)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was decided or left out while the log was read and the model fitted."""
        return self._remarks + self._scorer.notes

    def summary(self) -> Summary:
        """How large and how cold the log behind this model is. It prints itself."""
        return Summary.of(self._state, self.notes)

    def save(self, path: Target) -> None:
        """Write one self-contained file. If that fails, an earlier file at `path` is intact."""
        model_file.save(path, Fitted(self.model, self._scorer, self._state, self._remarks))

    def __repr__(self) -> str:
        users, items = len(self._state.users), len(self._state.catalogue)
        return f"Recommender({self.model.name}, {users:,} users, {items:,} items)"

    def _lists(
        self, ids: pl.Series, users: Indices, k: int, rules: Rules, titles: bool
    ) -> pl.DataFrame:
        def frame(batch: slice, lists: Lists) -> pl.DataFrame:
            return lists_frame(ids[batch], lists, self._state.catalogue, titles)

        return pl.concat(in_batches(self._scorer, self._state, users, k, rules, frame))


def fit(data: Dataset, model: models.Model | str | None = None) -> Recommender:
    """Train a model, given as a configuration or by name; by default, `models.DEFAULT`."""
    if not isinstance(data, Dataset):
        raise InputError("fit takes a Dataset: make one with b2p.Dataset.read or .from_frame")
    if isinstance(model, type):
        raise InputError(f"pass {model.__name__}(), with the parentheses")
    if not isinstance(model, models.Model):
        model = models.create(model or models.DEFAULT)
    read = remarks(data.state, data.notes, data.chose_horizon)
    for note in read:
        logging.getLogger("b2p").info(note)
    scorer = model.fit(data)
    for note in scorer.notes:
        logging.getLogger("b2p").info(note)
    return Recommender(Fitted(model, scorer, data.state, read))


def load(path: Target) -> Recommender:
    """Open a model file. This never runs code from the file."""
    return Recommender(model_file.load(path))
