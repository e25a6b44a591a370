"""Errors of predicted ratings. Test items without a rating are left out."""

import numpy as np

from b2p.data.histories import Histories
from b2p.kernels.arrays import Floats
from b2p.metrics.values import Values


def rmse(predictions: Floats, truth: Histories, per_user: bool = False) -> Values:
    """√mean (r̂ − r)², over all test ratings, or for each user and then averaged"""
    squares = (predictions.astype(np.float64) - truth.ratings) ** 2
    pooled = Values.of_entries(truth.lengths, squares, pooled=True)._replace(root=True)
    return Values(pooled.per_user) if per_user else pooled


def mae(predictions: Floats, truth: Histories, per_user: bool = False) -> Values:
    """mean |r̂ − r|, over all test ratings, or for each user and then averaged"""
    errors = np.abs(predictions.astype(np.float64) - truth.ratings)
    return Values.of_entries(truth.lengths, errors, pooled=not per_user)
