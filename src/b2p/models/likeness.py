"""Items like a given one."""

from dataclasses import dataclass

import numpy as np

from b2p.errors import InputError
from b2p.kernels.arrays import Sparse
from b2p.models.infusion import members
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term

# Small enough that shared genres only speak where the model has next to nothing to say.
_GENRES = 1e-6


@dataclass(frozen=True)
class Likeness(Scorer):
    """For one query of one item: the model's own item-to-item terms, then genres in common."""

    scorer: Scorer

    def terms(self, queries: Queries) -> list[Term]:
        state, (item,) = queries.state, queries.interest.items
        terms = self.scorer.likeness(queries)
        if len(state.catalogue.genres):
            offsets, columns, _ = state.catalogue.classes
            own = columns[offsets[item] : offsets[item + 1]]
            rows = Sparse.ones(np.array([0, len(own)]), own)
            scale = np.array([_GENRES / max(len(own), 1)], np.float32)
            terms = [*terms, Term("genres", members(state), rows, scale)]
        if not terms:
            raise InputError(
                "this model has no notion of similar items and the catalogue has no genres; "
                "fit an item-to-item model such as ease, or pass --items"
            )
        return terms
