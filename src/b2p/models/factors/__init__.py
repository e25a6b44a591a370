"""Models that give each user and item a vector.

Only the items' vectors are kept. A query's is folded in from its history, so a visitor scores as a
trained user does, and an update counts at once.
"""

from b2p.models.factors.als import ALS
from b2p.models.factors.bpr import BPR
from b2p.models.factors.funk_svd import FunkSVD
from b2p.models.factors.implicit_als import ImplicitALS
from b2p.models.factors.svd import SVD

__all__ = ["ALS", "BPR", "SVD", "FunkSVD", "ImplicitALS"]
