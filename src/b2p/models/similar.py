"""Items like a given one."""

import numpy as np

from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.errors import InputError
from b2p.kernels.arrays import Sparse
from b2p.models.infusion import members
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Lists, Scorer, Term, top_k

# Small enough that shared genres only speak where the model has next to nothing to say.
_GENRES = 1e-6


def similar_items(scorer: Scorer, state: State, item: int, k: int, rules: Rules) -> Lists:
    """By the model's own item-to-item terms, then by the share of the item's genres in common."""
    seen = Histories.empty(1).with_items([item], state.now - 1)
    queries = Queries.of(state, np.array([-1], np.int32), seen, rules)
    terms = scorer.likeness(queries)
    if len(state.catalogue.genres):
        offsets, columns, _ = state.catalogue.classes
        own = columns[offsets[item] : offsets[item + 1]]
        scale = np.array([_GENRES / max(len(own), 1)], np.float32)
        terms += [Term("genres", members(state), Sparse.ones(np.array([0, len(own)]), own), scale)]
    if not terms:
        raise InputError(
            "this model has no notion of similar items and the catalogue has no genres; "
            "fit an item-to-item model such as ease, or pass --items"
        )
    return top_k(terms, queries, k)
