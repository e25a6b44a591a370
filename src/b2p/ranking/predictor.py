"""The predict task."""

from typing import Protocol, runtime_checkable

from b2p.kernels.arrays import Floats, Sparse
from b2p.ranking.queries import Queries


@runtime_checkable
class Predictor(Protocol):
    """A scorer that also predicts ratings, and so has an RMSE and an MAE."""

    def predict(self, queries: Queries, items: Sparse) -> Floats:
        """A rating for each entry of `items`, which has a row per query; NaN for no answer.

        An item may be -1 for unknown, newer than the weights, or one of the query's own, and a row
        is in no order. `models.bias.predicted` clips the ratings and fills the gaps.
        """
