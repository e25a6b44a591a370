"""The scorer of models that give everyone the same ranking."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from b2p.data.state import State
from b2p.kernels.arrays import Mask
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable

_NEXT_TO_ZERO = 1e-30


def as_evidence(scores: NDArray[Any], known: Mask) -> NDArray[Any]:
    """Zero, which means no evidence, where a score is not `known`, and nowhere else."""
    return np.where(known, np.where(scores == 0, _NEXT_TO_ZERO, scores), 0)


class ItemVector(Scorer):
    """A subclass is hashable, since it is the key under which the state keeps its vector."""

    source: ClassVar[str]

    @abstractmethod
    def vector(self, state: State) -> NDArray[Any]: ...

    def terms(self, queries: Queries) -> list[Term]:
        table = queries.state.derived(self, lambda: DenseTable.of(self.vector(queries.state)))
        return [Term(self.source, table, queries.first_rows)]
