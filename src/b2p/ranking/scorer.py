"""What fitting a model gives."""

from abc import ABC, abstractmethod

import numpy as np

from b2p.kernels.arrays import Floats, Sparse
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.summing import Lists, Term, scores_of, top_k

_TINY = 1e-30  # Its inverse is still a float32.


class Scorer(ABC):
    """Frozen weights. Whatever changes with new events is read from the queries' state.

    It holds nothing of any one user, so erasing a user from the state is enough.
    """

    @abstractmethod
    def terms(self, queries: Queries) -> list[Term]: ...

    def likeness(self, queries: Queries) -> list[Term]:
        """The terms that relate one item to another, if the model has any."""
        return []

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user should know about how the fit went."""
        return ()

    def batch_size(self, items: int) -> int:
        """How many queries to take at once."""
        return 8192

    def best(self, queries: Queries, k: int) -> Lists:
        return top_k(self.terms(queries), queries, k)

    def score(self, queries: Queries, items: Sparse) -> Floats:
        """The score of each entry of `items`, which has a row per query. Zero is no evidence."""
        return scores_of(self.terms(queries._replace(any_item=True)), queries, items)


def best_factors(terms: list[Term], queries: Queries, to: Floats, seen: bool = False) -> Floats:
    """The factors that make each query's best unseen item (with `seen`, any item) score `to`.

    For a query with no positive score the factor is `to`, which keeps its order.
    """
    live = [term.times((to != 0).astype(np.float32)) for term in terms]
    best = top_k(live, queries.under(Rules(repeats=seen)), 1).scores[:, 0]
    return np.divide(to, best, out=to.copy(), where=best > _TINY)
