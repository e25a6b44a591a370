"""Bayesian Personalized Ranking (Rendle 2009)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.data.ratings import need_ratings
from b2p.data.stored import stored
from b2p.kernels.arrays import (
    CACHE_LINE,
    Doubles,
    Floats,
    Indices,
    Longs,
    Sparse,
    aligned_zeros,
    offsets_of,
)
from b2p.kernels.crew import shared_out
from b2p.kernels.preference import preferring
from b2p.kernels.tall import even_edges, gram, serial_blas, transform
from b2p.kernels.triples import climb, draw_triples
from b2p.models.factors.item_factors import ItemFactors
from b2p.models.factors.training import (
    check_sound,
    check_vectors,
    factors_setting,
    in_rounds,
    random_vectors,
    seed_setting,
    share_count,
)
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable

_BLOCK = 2**15  # triples: fewer would not repay waking a thread
_GROUP = 64  # items: with fewer, a group would be a poor sample of the catalogue
_COPIES = 8  # of the average item, in a pool that is drawn from by popularity


@dataclass(frozen=True, kw_only=True)
class BPR(Model):
    """s_ui = p_u · q_i + b_i,  maximising Σ ln σ(s_ui − s_uj) − λ(‖p_u‖² + ‖q_i‖² + ‖q_j‖² + …)/2

    Each epoch takes one gradient step for each item i of each user, against an item j drawn from
    those that the user lacks. A query's p_u maximises the same sum for its own history, averaged
    over j, with 1 / (η · epochs) added to the penalty since training stops early. An empty history
    gets what is popular now.
    """

    name = "bpr"

    factors: int = factors_setting(64)
    learning_rate: float = setting(
        0.05, "η, the size of a step.", at_least=1e-9, tune=Range(0.005, 0.2, log=True)
    )
    l2: float = setting(0.01, "λ, the penalty on long vectors.", tune=Range(1e-3, 0.1, log=True))
    epochs: int = setting(100, "Passes over the interactions.", at_least=1)
    negatives: Literal["uniform", "popular"] = setting(
        "uniform",
        "How j is drawn. popular: in proportion to its users, which makes lists less popular.",
    )
    lower_rated: bool = setting(False, "Whether j may also be an item that the user rated below i.")
    seed: int = seed_setting()

    def fit(self, data: Dataset) -> Scorer:
        check_vectors(data, self.name, self.factors)
        x, size = data.interest.binary, len(data.catalogue)
        if self.lower_rated:
            need_ratings(data.state, "lower_rated")
            x = x._replace(values=data.interest.ratings.copy())
        audiences = np.bincount(x.columns, minlength=size)
        chances = (audiences if self.negatives == "popular" else audiences > 0).astype(np.float64)
        chances /= max(chances.sum(), 1)
        q, b = self._trained(x, chances)
        with serial_blas():
            moments = _standardise(q, b, chances)
        return Preferences(
            self.name, q, b, moments, (1 / (self.learning_rate * self.epochs), self.l2)
        )

    def _trained(self, x: Sparse, chances: Doubles) -> tuple[Floats, Floats]:
        random = np.random.default_rng(self.seed)
        q = random_vectors(random, len(chances), self.factors, 0.5 / self.factors)
        p = aligned_zeros(len(x.offsets) - 1, q.shape[1])
        b = aligned_zeros(len(q), CACHE_LINE // 4)  # A line each, or threads would fight over them.
        shares = share_count(len(x.columns), _BLOCK, most=int((chances > 0).sum()) // _GROUP)
        edges, triples = even_edges(x.offsets, shares), np.empty((len(x.columns), 3), np.int32)

        def epoch() -> None:
            groups = random.integers(shares, size=len(q), dtype=np.int32)
            seeds = random.integers(2**63, size=shares)
            pools = self._pools(groups, shares, chances, random)

            def draw(share: int) -> tuple[Longs, Longs]:
                start, stop = edges[share : share + 2]
                return draw_triples(x, start, stop, groups, pools, seeds[share], triples)

            def step(share: int, group: int) -> None:
                starts, ends = drawn[share]
                climb(triples[starts[group] : ends[group]], p, q, b, self.learning_rate, self.l2)

            drawn = shared_out(draw, shares)
            in_rounds(step, shares)

        advice = f"lower learning_rate from {self.learning_rate:g}"
        for _ in progress.track(range(self.epochs), "Training", self.epochs):
            epoch()
            check_sound(b[:, 0], self.name, advice)  # It is quick, and soon catches any NaN.
        check_sound(q, self.name, advice)
        return q, b[:, 0].copy()

    def _pools(
        self, groups: Indices, shares: int, chances: Doubles, random: np.random.Generator
    ) -> Sparse:
        """A row for each group, in which each of its items stands in proportion to its chance."""
        if self.negatives == "popular":
            copies = (chances * (_COPIES * len(chances)) + random.random(len(chances))).astype(int)
        else:
            copies = (chances > 0).astype(int)
        order = groups.astype(np.uint8).argsort(kind="stable").astype(np.int32)
        sizes = np.bincount(groups, copies, shares).astype(int)
        return Sparse.ones(offsets_of(sizes), order.repeat(copies[order]))


def _standardise(q: Floats, b: Floats, chances: Doubles) -> Floats:
    """Centre the items and turn their factors to be uncorrelated, which changes no ranking.

    Returns the moments that `preferring` takes.
    """
    weights = chances.astype(np.float32)
    q -= weights @ q
    b -= weights @ b
    q[chances == 0], b[chances == 0] = 0, 0
    variances, turn = np.linalg.eigh(gram(q * np.sqrt(weights)[:, None]))
    transform(q, turn)
    spread = np.full(len(variances), weights @ b**2)
    return np.array([variances.clip(0), (weights * b) @ q, spread], np.float32)


@stored("preferences")
@dataclass(frozen=True, eq=False)
class Preferences(ItemFactors):
    biases: Floats
    moments: Floats
    ridge: tuple[float, float]

    def __post_init__(self) -> None:
        super().__post_init__()
        items, width = self.factors.shape
        for array, shape in (self.biases, (items,)), (self.moments, (3, width)):
            if array.shape != shape or array.dtype != np.float32 or not array.flags.c_contiguous:
                raise ValueError("the biases and moments do not fit the factors")

    def fold_in(self, queries: Queries) -> Floats:
        rows = self.known(queries.interest.binary)
        out = self.blank(rows)
        preferring(*rows[:2], self.factors, self.biases, self.moments, self.ridge, out)
        return out

    def terms(self, queries: Queries) -> list[Term]:
        # With no history, live popularity is a better guide than the biases of the last fit.
        asking = self.known(queries.interest.binary).lengths > 0
        biases = Term(self.source, self._bias_table, queries.first_rows, asking.astype(np.float32))
        return [biases, *super().terms(queries)]

    @cached_property
    def _bias_table(self) -> DenseTable:
        return DenseTable.of(self.biases)
