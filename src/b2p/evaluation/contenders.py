"""Where lists and scores come from: a fitted model, or another system's file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np
import polars as pl

from b2p.data.ids import Ids
from b2p.errors import InputError
from b2p.evaluation.candidates import rows_of
from b2p.evaluation.window import Window
from b2p.kernels.arrays import Floats, Indices, Longs, Sparse
from b2p.ranking.batches import listed_items
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Scorer

NO_EVIDENCE = np.float32(-np.inf)  # Such items follow the scored ones, negative scores included.


class Unable(InputError):
    """A model cannot give one metric, though it may give others."""


@runtime_checkable
class Predictor(Protocol):
    """A scorer that also predicts ratings, and so has an RMSE and an MAE."""

    def predict(self, queries: Queries, items: Sparse) -> Floats:
        """A rating for each entry of `items`, which has a row per query; -1 is an unknown item."""


@dataclass(frozen=True, eq=False)
class Contender(ABC):
    window: Window

    fills: ClassVar[bool] = True  # whether items with no evidence make up a short list

    @abstractmethod
    def lists(self) -> Indices:
        """The best items of the whole catalogue for each test user; -1 past a list's end."""

    @abstractmethod
    def scores(self, rows: Indices, items: Sparse) -> Floats:
        """The score of each entry of `items`, which has a row for each of these test users."""

    def predictions(self, rows: Indices, items: Sparse) -> Floats:
        raise Unable("it ranks items, and does not predict ratings")

    @property
    def notes(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True, eq=False)
class Fitted(Contender):
    scorer: Scorer

    def lists(self) -> Indices:
        split, k = self.window.split, self.window.k
        return listed_items(self.scorer, self.window.state, split.users, k, Rules(split.repeats))

    def scores(self, rows: Indices, items: Sparse) -> Floats:
        scores = self.scorer.score(self.window.queries(rows), self._known(items))
        return np.where(scores == 0, NO_EVIDENCE, scores)

    def predictions(self, rows: Indices, items: Sparse) -> Floats:
        if not isinstance(self.scorer, Predictor):
            return super().predictions(rows, items)
        return self.scorer.predict(self.window.queries(rows), self._known(items))

    @property
    def notes(self) -> tuple[str, ...]:
        return self.scorer.notes

    def _known(self, items: Sparse) -> Sparse:
        return items._replace(
            columns=np.where(items.columns < self.window.items, items.columns, -1)
        )


@dataclass(frozen=True, eq=False)
class Given(Contender):
    """Lists as `read_lists` gives them. An item that cannot be a hit still takes up its rank."""

    frame: pl.DataFrame = field(repr=False)

    fills = False

    def lists(self) -> Indices:
        rows, items, ranks = self._entries
        width = min(self.window.k, int(ranks.max()))
        kept = ranks <= width
        lists = np.full((self.window.users, width), -1, np.int32)
        lists[rows[kept], ranks[kept] - 1] = items[kept]
        return lists

    def scores(self, rows: Indices, items: Sparse) -> Floats:
        pairs, ranks = self._by_pair
        asked = _pairs(rows[rows_of(items)], items.columns)
        at = np.searchsorted(pairs, asked).clip(max=len(pairs) - 1)
        return np.where(pairs[at] == asked, -ranks[at].astype(np.float32), NO_EVIDENCE)

    @property
    def notes(self) -> tuple[str, ...]:
        rows, items, ranks = self._entries
        missing = self.window.users - np.count_nonzero(ranks == 1)
        unknown = np.count_nonzero(items == self._unknown)
        return tuple(
            f"{count:,} {what}."
            for count, what in (
                (missing, f"of the {self.window.users:,} test users have no list, and count as 0"),
                (unknown, f"of the {len(rows):,} listed items are in neither training nor test"),
            )
            if count
        )

    @property
    def _unknown(self) -> int:
        return self.window.items + len(self.window.split.new_items)

    @cached_property
    def _entries(self) -> tuple[Indices, Indices, Indices]:
        split = self.window.split
        rows = Ids(split.user_ids).find(self.frame["user_id"])
        if not (tested := rows >= 0).any():
            raise InputError(
                f"no test user has a list: the lists have ids such as {self.frame['user_id'][0]!r}"
                f", the test users {split.user_ids[0]!r}"
            )
        frame = self.frame.filter(tested)
        known = Ids(pl.concat([split.train.catalogue.ids.values, split.new_items]))
        items = known.find(frame["item_id"])
        items[items < 0] = self._unknown
        return rows[tested], items, frame["rank"].cast(pl.Int32).to_numpy()

    @cached_property
    def _by_pair(self) -> tuple[Longs, Indices]:
        rows, items, ranks = self._entries
        order = np.lexsort((items, rows))
        return _pairs(rows, items)[order], ranks[order]


def _pairs(rows: Indices, items: Indices) -> Longs:
    return (rows.astype(np.int64) << 32) | items
