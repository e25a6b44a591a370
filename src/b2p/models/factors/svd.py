"""The truncated singular value decomposition of centred ratings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.kernels.arrays import Floats, Sparse, aligned_zeros
from b2p.kernels.tall import gram, over_rows, serial_blas, transform
from b2p.kernels.vectors import weighted_sums
from b2p.models.bias import LiveBiases, damping_setting
from b2p.models.factors.rating_factors import RatingFactors, residuals
from b2p.models.factors.training import check_vectors, factors_setting, random_vectors, seed_setting
from b2p.models.model import Model
from b2p.models.settings import setting
from b2p.ranking.scorer import Scorer
from b2p.ranking.tables import padded, padded_copy

_SPARE = 10  # Directions beyond those wanted make the wanted ones settle sooner.
_NOISE = 1e-6  # of the largest σ²: below it, float32 cannot tell a direction from rounding


@dataclass(frozen=True, kw_only=True)
class SVD(Model):
    """r(u, ·) = baseline + R_u V Vᵀ,  R ≈ U Σ Vᵀ

    R holds the ratings less the baseline, and zeros where there is no rating. V holds its leading
    right singular vectors, found by subspace iteration from a random start. A history with no
    ratings gets the baseline's list.
    """

    name = "svd"

    factors: int = factors_setting(20)
    baseline: Literal["bias", "item-mean"] = setting(
        "bias", "What is taken off the ratings: the bias model, or each item's plain mean."
    )
    damping: float = damping_setting()
    iterations: int = setting(5, "More bring V closer to the exact singular vectors.")
    seed: int = seed_setting()

    def fit(self, data: Dataset) -> Scorer:
        width, size = padded(self.factors + _SPARE), len(data.catalogue)
        check_vectors(data, self.name, width)
        biases = LiveBiases(self.damping) if self.baseline == "bias" else LiveBiases(0.0, False)
        by_user = residuals(data, self.name, biases)
        # The singular vectors do not depend on the scale, and their squares must not overflow.
        np.divide(by_user.values, np.abs(by_user.values).max(initial=1e-30), out=by_user.values)
        by_item = by_user.transposed(size)
        u = aligned_zeros(len(data.users), width)
        v = random_vectors(np.random.default_rng(self.seed), size, width, 1.0)
        with serial_blas():
            for _ in progress.track(range(self.iterations + 1), "Training", self.iterations + 1):
                _singular_vectors(by_user, v, u)
                _singular_vectors(by_item, u, v)
        return RatingFactors(self.name, padded_copy(v[:, : self.factors]), biases, None)


def _singular_vectors(rows: Sparse, basis: Floats, out: Floats) -> None:
    """Put the left singular vectors of `rows @ basis` in `out`, the leading one first."""
    over_rows(lambda start, stop: weighted_sums(rows, basis, start, stop, out), rows.offsets)
    squares, turn = np.linalg.eigh(gram(out))
    squares[squares <= _NOISE * squares[-1]] = np.inf
    transform(out, (turn / np.sqrt(squares))[:, ::-1])
