"""One contender on one window: its lists and scores, each worked out once and only if needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import TypeVar

import numpy as np

from b2p.data import strata
from b2p.data.memo import Memo
from b2p.evaluation.candidates import all_others, rows_of, side_by_side
from b2p.evaluation.contenders import NO_EVIDENCE, Contender, Unable
from b2p.evaluation.window import BUCKETS, Window
from b2p.kernels.arrays import Floats, Indices, Longs, Sparse
from b2p.kernels.threads import over_ranges
from b2p.metrics.hits import HALF_LIFE, Discount, Hits, discounts
from b2p.metrics.roc import Scores, Standings

R = TypeVar("R")

_BATCH_SCORES = 2**20
_CELLS = len(strata.NAMES) * BUCKETS


@dataclass(frozen=True, eq=False)
class Trial:
    contender: Contender
    _memo: Memo = field(default_factory=Memo)

    @property
    def window(self) -> Window:
        return self.contender.window

    @cached_property
    def lists(self) -> Indices:
        if self.window.decoys is None:
            return self.contender.lists()
        return np.concatenate(self._in_batches(self._among_decoys, self._everyone))

    def hits(
        self,
        segment: str | None = None,
        discount: Discount = "log2",
        half_life: float = HALF_LIFE,
        graded: bool = False,
    ) -> Hits:
        """With a `segment`, only its items are relevant."""

        def count() -> Hits:
            window, truth = self.window, self.window.relevant
            if segment:
                truth = truth.where(window.segment(segment, truth.items))
            if graded:
                self._need_ratings()
            gains = np.nan_to_num(truth.ratings).clip(min=0) if graded else None
            weights = discounts(window.k, discount, half_life)
            return Hits.of(self.lists, truth, weights, gains, None if segment else window.cells)

        return self._memo((segment, discount, half_life, graded), count)

    @cached_property
    def shown(self) -> Indices:
        """Strata × buckets × the catalogue: how many lists hold each item."""
        size = self.window.items
        return self.hits().shown_of(_CELLS, size).reshape(-1, BUCKETS, size)

    @cached_property
    def scorable(self) -> Indices:
        """As `shown`, but 1 where the contender has evidence about the item for some user."""
        size, cells = self.window.items, self.window.cells
        scorable = np.zeros((_CELLS, size), np.int32)

        def mark(rows: Indices) -> None:
            items = np.tile(np.arange(size, dtype=np.int32), len(rows))
            everything = Sparse.ones(np.arange(len(rows) + 1) * size, items)
            scored = np.flatnonzero(self.contender.scores(rows, everything) > NO_EVIDENCE)
            scorable[cells[rows[scored // size]], scored % size] = 1

        self._in_batches(mark, self._everyone, size)
        return scorable.reshape(-1, BUCKETS, size)

    @cached_property
    def predictions(self) -> Floats:
        """The predicted rating of each test item."""
        self._need_ratings()
        truth = self.window.split.truth

        def predict(rows: Indices) -> Floats:
            return self.contender.predictions(rows, truth.take(rows).binary)

        return np.concatenate(self._in_batches(predict, self._everyone, 128))

    def standings(self, known: bool = False, pooled: bool = False) -> Standings:
        """Against every other candidate, or only the test items `known` to be irrelevant."""
        if known and self.window.relevant_rating is None:
            raise Unable("only --relevant-rating makes some items known to be irrelevant")
        return self._memo(
            ("standings", known, pooled), lambda: self._standings(self._everyone, known, pooled)
        )

    def sampled_standings(self, scores: int) -> Standings:
        """Those of as many random users as this many scores allow."""
        count = min(max(scores // self._breadth, 1), self.window.users)
        rows = np.sort(np.random.default_rng(0).choice(self._everyone, count, replace=False))
        return self._standings(rows, known=False, pooled=True)

    def _standings(self, users: Indices, known: bool, pooled: bool) -> Standings:
        window, score = self.window, self.contender.scores

        def relevant_scores(rows: Indices) -> Floats:
            items = window.relevant.take(rows).binary
            return Scores(items.lengths, score(rows, items)).descending().values

        values = np.concatenate(self._in_batches(relevant_scores, users, 128))
        relevant = Scores(window.relevant.lengths[users], values)
        offsets, order = window.relevant.take(users).offsets, np.argsort(-values, kind="stable")
        ranking, totals = Scores(relevant.lengths, values[order]).pooled(), Lock()
        everyones = np.zeros((2, len(values)), np.int64)

        def stand(rows: Indices) -> tuple[Longs, Longs]:
            truth = window.split.truth.take(rows)
            items = truth.where(~truth.shared_with(window.relevant.take(rows))).binary
            if not known:
                items = side_by_side(self._others(rows), items)
            rivals = Scores(items.lengths, score(rows, items))
            if pooled:
                counts = ranking.among(rivals.pooled())
                with totals:
                    everyones[:, order] += counts
            start = int(np.searchsorted(users, rows[0]))
            span = slice(offsets[start], offsets[start + len(rows)])
            own = Scores(relevant.lengths[start : start + len(rows)], values[span])
            return items.lengths, own.among(rivals)

        counts, own = zip(*self._in_batches(stand, users, 128 if known else None), strict=True)
        return Standings(
            relevant, np.concatenate(counts), np.hstack(own), everyones if pooled else None
        )

    def _among_decoys(self, rows: Indices) -> Indices:
        """Test items that the catalogue lacks cannot be listed, here as anywhere."""
        window, truth = self.window, self.window.split.truth.take(rows)
        items = side_by_side(self._others(rows), truth.where(truth.items < window.items).binary)
        scores, users = self.contender.scores(rows, items), rows_of(items)
        order = np.lexsort((window.state.ties[1][items.columns], -scores, users))
        ranks = np.arange(len(order)) - items.offsets[users]
        lists = np.full((len(rows), min(window.k, window.items)), -1, np.int32)
        kept = ranks < lists.shape[1]
        lists[users[kept], ranks[kept]] = items.columns[order][kept]
        return lists

    def _others(self, rows: Indices) -> Sparse:
        """The candidates that are not test items."""
        window = self.window
        queries, truth = window.queries(rows), window.split.truth.take(rows)
        if window.decoys is None:
            return all_others(queries, truth)
        return window.decoys.draw(queries, truth, int(rows[0]))

    def _in_batches(
        self, work: Callable[[Indices], R], rows: Indices, breadth: int | None = None
    ) -> list[R]:
        """Few enough users at a time that `breadth` scores for each are a small array."""
        size = max(_BATCH_SCORES // (breadth or self._breadth), 1)
        return over_ranges(lambda start, stop: work(rows[start:stop]), len(rows), size, "Scoring")

    def _need_ratings(self) -> None:
        if not self.window.rated:
            raise Unable("the test events have no ratings (see --rating-col)")

    @property
    def _breadth(self) -> int:
        """About how many candidates a user has."""
        decoys, items = self.window.decoys, self.window.items
        return items if decoys is None else min(decoys.count + 8, items)

    @property
    def _everyone(self) -> Indices:
        return np.arange(self.window.users, dtype=np.int32)
