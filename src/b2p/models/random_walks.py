"""Walks from item to user to item: P3α (Cooper 2014) and RP3β (Paudel 2016)."""

from dataclasses import dataclass

import numpy as np

from b2p.data.blocks import Block
from b2p.kernels.neighbours import Similarity
from b2p.models.neighbourhood import Neighbourhood
from b2p.models.settings import Range, setting


@dataclass(frozen=True, kw_only=True)
class P3Alpha(Neighbourhood):
    """s(i, j) = Σ_{u ∈ U_i ∩ U_j} (1/|U_i|)^α (1/|I_u|)^α

    The chance of walking from item i through a user to item j, each step raised to α. Each item
    keeps its most likely neighbours, and a user's scores are the sum over their history.
    """

    name = "p3alpha"

    alpha: float = setting(
        1.0,
        "α: more gives less say to heavy users, and to the popular items of a history.",
        at_most=3,  # Beyond, a large log's weights fall below what float32 holds.
        tune=Range(0.0, 1.5),
    )

    def similarity(self, block: Block) -> Similarity:
        x, xt, users = block.x, block.xt, block.users
        from_user = (np.maximum(x.lengths, 1.0) ** -self.alpha).astype(np.float32)
        left = xt._replace(values=from_user[xt.columns])
        return Similarity(left, x, np.power(users, self.alpha), np.ones(len(users)), 0.0)


@dataclass(frozen=True, kw_only=True)
class RP3Beta(P3Alpha):
    """s(i, j) = Σ_{u ∈ U_i ∩ U_j} (1/|U_i|)^α (1/|I_u|)^α / |U_j|^β

    p3alpha, divided by the popularity of the item that the walk ends on.
    """

    name = "rp3beta"

    beta: float = setting(
        0.3, "β: more favours less popular items; 0 is p3alpha.", at_most=2, tune=Range(0.0, 1.0)
    )

    def similarity(self, block: Block) -> Similarity:
        return super().similarity(block)._replace(b=np.power(block.users, self.beta))
