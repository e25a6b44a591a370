"""Where lists and scores come from: a fitted model, or another system's file."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from b2p.data.ids import Ids
from b2p.data.ratings import has_ratings
from b2p.errors import InputError
from b2p.evaluation.candidates import rows_of
from b2p.evaluation.window import Window
from b2p.kernels.arrays import Floats, Indices, Longs, Sparse, offsets_of
from b2p.kernels.pairs import in_rows
from b2p.metrics.given_lists import positions
from b2p.models.bias import predicted
from b2p.ranking.batches import listed_items
from b2p.ranking.predictor import Predictor
from b2p.ranking.queries import Rules
from b2p.ranking.scorer import Scorer

NO_EVIDENCE = np.float32(-np.inf)  # Such items follow the scored ones, negative scores included.


class Unable(InputError):
    """A model cannot give one metric, though it may give others."""


@dataclass(frozen=True, eq=False)
class Contender(ABC):
    window: Window

    @abstractmethod
    def lists(self) -> Indices:
        """The best items of the whole catalogue for each test user; -1 past a list's end."""

    @abstractmethod
    def scores(self, rows: Indices, items: Sparse) -> Floats:
        """The score of each entry of `items`, which has a row for each of these test users."""

    @property
    def predicts(self) -> bool:
        return False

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

    @property
    def predicts(self) -> bool:
        return isinstance(self.scorer, Predictor) and has_ratings(self.window.state)

    def predictions(self, rows: Indices, items: Sparse) -> Floats:
        if not isinstance(self.scorer, Predictor):
            return super().predictions(rows, items)
        return predicted(self.scorer, self.window.queries(rows), self._known(items))

    @property
    def notes(self) -> tuple[str, ...]:
        return self.scorer.notes

    def _known(self, items: Sparse) -> Sparse:
        return items._replace(
            columns=np.where(items.columns < self.window.items, items.columns, -1)
        )


@dataclass(frozen=True, eq=False)
class Given(Contender):
    """Lists as `scan_lists` gives them. An item that cannot be a hit still takes up its rank."""

    rows: pl.LazyFrame = field(repr=False)

    def lists(self) -> Indices:
        return self._lists

    def scores(self, rows: Indices, items: Sparse) -> Floats:
        """Minus the rank. The lists say nothing of other items."""
        lists = self._lists[rows]
        listed = _pairs(np.arange(len(rows))[:, None], lists).ravel()
        order, asked = np.argsort(listed), _pairs(rows_of(items), items.columns)
        at = order[np.searchsorted(listed, asked, sorter=order).clip(max=len(order) - 1)]
        return np.where(listed[at] == asked, -1 - at % lists.shape[1], NO_EVIDENCE).astype("f4")

    @property
    def notes(self) -> tuple[str, ...]:
        window, lists = self.window, self._lists
        listed = Sparse.ones(offsets_of((lists >= 0).sum(axis=1)), lists[lists >= 0])
        unknown = listed.columns == window.items + len(window.split.new_items)
        seen = window.state.histories.take(window.split.users)
        had = in_rows(listed.offsets, listed.columns, seen.offsets, seen.items)
        items = f"of the {len(listed.columns):,} listed items"
        counted = {
            f"of the {window.users:,} test users have no list, and count as zero": lists[:, 0] < 0,
            f"{items} are in neither training nor test": unknown,
            f"{items} are ones that the user had, and miss (see --repeats)": had
            & (not window.split.repeats),
        }
        return tuple(f"{which.sum():,} {what}." for what, which in counted.items() if which.any())

    @cached_property
    def _lists(self) -> Indices:
        split = self.window.split
        items = Ids(pl.concat([split.train.catalogue.ids.values, split.new_items]))
        return positions(self.rows, Ids(split.user_ids), items, self.window.k)


def _pairs(rows: Indices | Longs, items: Indices) -> Longs:
    return (rows.astype(np.int64) << 32) + items
