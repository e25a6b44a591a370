"""Mult-VAE (Liang 2018). Only `training` needs PyTorch: a fitted model is plain arrays."""

from dataclasses import dataclass

import numpy as np

from b2p.data.dataset import Dataset
from b2p.errors import needs_extra
from b2p.kernels.arrays import Sparse
from b2p.models.model import Model
from b2p.models.mult_vae.autoencoder import Autoencoder
from b2p.models.mult_vae.recipe import Recipe
from b2p.ranking.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class MultVAE(Recipe, Model):
    """score(u, ·) = softmax(f(μ(x_u / ‖x_u‖)))

    The encoder (μ, σ) and the decoder f each have one tanh layer. Training maximises
    Σ_i x_ui log softmax(f(z))_i − β KL(N(μ, σ²) ‖ N(0, I)), z ~ N(μ, σ²), with dropout on x_u and
    β raised from 0. It needs PyTorch, and uses a GPU if there is one; scoring needs neither.
    """

    name = "mult-vae"

    def fit(self, data: Dataset) -> Scorer:
        needs_extra(self.name, "torch", "torch")
        from b2p.models.mult_vae.training import trained

        audience = np.bincount(data.interest.items, minlength=1)
        items = np.flatnonzero(audience)[: self.max_items].astype(np.int32)
        x = data.interest.binary.scipy(len(audience))[:, items]
        x = x[np.diff(x.indptr) > 0]
        notes: tuple[str, ...] = ()
        if len(items) < (wanted := np.count_nonzero(audience)):
            notes = (
                f"Mult-VAE covers the leading {len(items):,} of {wanted:,} items (max_items), "
                f"which hold {x.nnz / audience.sum():.1%} of the interactions.",
            )
        return Autoencoder.of(items, trained(Sparse.of(x), len(items), self), notes)
