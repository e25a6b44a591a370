"""Alternating least squares on ratings."""

from dataclasses import dataclass

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.kernels.arrays import aligned_zeros
from b2p.models.bias import LiveBiases, damping_setting
from b2p.models.factors.alternating import improve
from b2p.models.factors.rating_factors import RatingFactors, residuals
from b2p.models.factors.training import (
    check_sound,
    check_vectors,
    factors_setting,
    random_vectors,
    seed_setting,
)
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class ALS(Model):
    """r(u, i) = μ + b_i + b_u + p_u · q_i,  minimising Σ (ε_ui² + λ‖p_u‖² + λ‖q_i‖²) over ratings

    ε is the error, so each vector's penalty is λ times its number of ratings. The biases are the
    bias model's. Users and items take turns at a ridge regression on the other side, and a query's
    p_u is that regression on its own ratings. A history with no ratings gets the bias model's list.
    """

    name = "als"

    factors: int = factors_setting(32)
    l2: float = setting(
        0.2, "λ, the penalty on long vectors.", at_least=1e-6, tune=Range(0.02, 1.0, log=True)
    )
    epochs: int = setting(10, "How many turns each side takes.", at_least=1)
    damping: float = damping_setting()
    seed: int = seed_setting()

    def fit(self, data: Dataset) -> Scorer:
        check_vectors(data, self.name, self.factors)
        biases, size, ridge = LiveBiases(self.damping), len(data.catalogue), (0.0, self.l2)
        by_user = residuals(data, self.name, biases)
        by_item = by_user.transposed(size)
        random = np.random.default_rng(self.seed)
        q = random_vectors(random, size, self.factors, (3 / self.factors) ** 0.5)
        p = aligned_zeros(len(data.users), q.shape[1])
        for _ in progress.track(range(self.epochs), "Training", self.epochs):
            improve(p, by_user, q, False, ridge)
            improve(q, by_item, p, False, ridge)
            check_sound(q, self.name, f"raise l2 from {self.l2:g}, or scale the ratings down")
        return RatingFactors(self.name, q, biases, ridge)
