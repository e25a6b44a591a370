"""Train Mult-VAE with PyTorch. Only a batch of users is ever dense, or on the device."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from b2p import progress
from b2p.errors import InputError
from b2p.kernels.arrays import Sparse
from b2p.kernels.threads import thread_count
from b2p.models.mult_vae.autoencoder import Layers
from b2p.models.mult_vae.recipe import Recipe

# tanh keeps a runaway loss finite, so finite is not enough: it may not end far above its start.
_RUNAWAY = 10


class Network:
    def __init__(self, items: int, recipe: Recipe, device: torch.device) -> None:
        # A generator of its own leaves the caller's random state alone.
        self.random = torch.Generator(device).manual_seed(recipe.seed)
        self.device, self.dropout = device, recipe.dropout
        hidden, latent = recipe.hidden, recipe.latent
        shapes = (items, hidden), (hidden, 2 * latent), (latent, hidden), (hidden, items)
        self.w = [(self._normal(s) * math.sqrt(2 / sum(s))).requires_grad_() for s in shapes]
        self.b = [torch.zeros(s[1], device=device, requires_grad=True) for s in shapes]

    def losses(self, x: Sparse) -> tuple[Tensor, Tensor]:
        """−Σ_i x_ui log softmax(f(z))_i and the KL term, each summed over the batch's users."""
        w, b = self.w, self.b
        offsets, items = (torch.from_numpy(a).to(self.device).long() for a in x[:2])
        n = offsets.diff()
        users = torch.repeat_interleave(n)
        kept = torch.rand(len(items), generator=self.random, device=self.device) >= self.dropout
        values = kept / (1 - self.dropout) / n.sqrt()[users]
        read = functional.embedding_bag(
            items, w[0], offsets[:-1], mode="sum", per_sample_weights=values
        )
        mu, log_variance = torch.addmm(b[1], (read + b[0]).tanh(), w[1]).chunk(2, dim=1)
        z = mu + self._normal(mu.shape) * (log_variance / 2).exp()
        logits = torch.addmm(b[3], torch.addmm(b[2], z, w[2]).tanh(), w[3])
        kl = (mu.square() + log_variance.exp() - log_variance - 1).sum() / 2
        return -logits.log_softmax(dim=1)[users, items].sum(), kl

    def layers(self) -> Layers:
        reading, encoding, decoding, logits = (
            torch.vstack(layer).detach().cpu().numpy() for layer in zip(self.w, self.b, strict=True)
        )
        return Layers(reading, encoding[:, : encoding.shape[1] // 2], decoding, logits)

    def _normal(self, shape: tuple[int, ...]) -> Tensor:
        return torch.randn(shape, generator=self.random, device=self.device)


def trained(x: Sparse, items: int, recipe: Recipe) -> Layers:
    """Every row of `x` has an item."""
    network = Network(items, recipe, torch.device("cuda" if torch.cuda.is_available() else "cpu"))
    optimiser = torch.optim.Adam(network.w + network.b, recipe.learning_rate, fused=True)
    updates = min(recipe.epochs * math.ceil(len(x.lengths) / recipe.batch), recipe.max_updates)
    batches = progress.track(islice(_batches(x, items, recipe), updates), "Training", updates)
    surprise = 0.0
    with _threads():
        for update, batch in enumerate(batches):
            beta = recipe.beta * min(2 * update / updates, 1)
            misfit, kl = network.losses(batch)
            loss = (misfit + beta * kl) / len(batch.lengths)
            surprise = misfit.item() / len(batch.columns) if loss.isfinite() else math.inf
            if math.isinf(surprise):
                break
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    layers = network.layers()
    if surprise > _RUNAWAY * math.log(items + 1) or not all(np.isfinite(a).all() for a in layers):
        raise InputError(
            f"mult-vae's training diverged at learning_rate={recipe.learning_rate:g}; lower it"
        )
    return layers


def _batches(x: Sparse, items: int, recipe: Recipe) -> Iterator[Sparse]:
    rows, random = x.scipy(items), np.random.default_rng(recipe.seed)
    for _ in range(recipe.epochs):
        order = random.permutation(rows.shape[0])
        for start in range(0, len(order), recipe.batch):
            yield Sparse.of(rows[order[start : start + recipe.batch]])


@contextmanager
def _threads() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count())
    try:
        yield
    finally:
        torch.set_num_threads(before)
