"""A trained Mult-VAE as a scorer."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from b2p.data.stored import stored
from b2p.kernels.arrays import Floats, Indices, Sparse, offsets_of
from b2p.kernels.layers import dense_layer
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Term
from b2p.ranking.tables import DenseTable, padded, padded_copy

_BATCH_CELLS = 2**21  # A batch's scores are a table of queries × items.


class Layers(NamedTuple):
    """Each is inputs × outputs, with the bias as a last row."""

    reading: Floats  # items to hidden
    mean: Floats  # hidden to μ
    decoding: Floats  # z to hidden
    logits: Floats  # hidden to items


@stored("autoencoder")
@dataclass(frozen=True, eq=False)
class Autoencoder(Scorer):
    """`Layers`, padded, with items at their positions in the catalogue."""

    reading: Floats
    mean: Floats
    decoding: Floats
    logits: Floats  # An item that was not in training has a bias of −∞, and so no evidence.
    remarks: tuple[str, ...]

    def __post_init__(self) -> None:
        # The kernel reads these by address.
        layers = self.reading, self.mean, self.decoding, self.logits
        for before, layer in zip(layers[-1:] + layers, layers, strict=False):
            whole = layer.dtype == np.float32 and layer.flags.c_contiguous and len(layer)
            if not whole or layer.shape[1] != padded(layer.shape[1]):
                raise ValueError("a layer is contiguous float32, of padded width")
            if len(layer) - 1 > before.shape[1]:
                raise ValueError("the layers do not fit together")

    @classmethod
    def of(cls, items: Indices, layers: Layers, notes: tuple[str, ...]) -> Self:
        """From layers that were trained on these items."""
        width = padded(int(items.max(initial=0)) + 1)
        reading = np.zeros((width + 1, layers.reading.shape[1]), np.float32)
        reading[np.append(items, width)] = layers.reading
        logits = np.zeros((len(layers.logits), width), np.float32)
        logits[-1] = -np.inf
        logits[:, items] = layers.logits
        mean, decoding = padded_copy(layers.mean), padded_copy(layers.decoding)
        return cls(padded_copy(reading), mean, decoding, logits, notes)

    def terms(self, queries: Queries) -> list[Term]:
        bias, x = self.logits[-1], queries.interest
        x = x.where((x.items < len(bias)) & np.isfinite(bias.take(x.items, mode="clip")))
        n = x.lengths
        asking = n > 0
        histories = Sparse.ones(offsets_of(n[asking]), x.items).scipy(len(bias))
        norms = np.sqrt(n[asking, None], dtype=np.float32)
        mu = dense_layer(
            np.tanh(histories @ self.reading[:-1] / norms + self.reading[-1]), self.mean
        )
        p = dense_layer(np.tanh(dense_layer(mu, self.decoding)), self.logits)
        # Probabilities, not logits, so that scaling the best item to 1 keeps its meaning.
        p -= p.max(axis=1, keepdims=True)
        np.exp(p, out=p)
        rows = Sparse(offsets_of(asking), np.arange(len(p), dtype=np.int32), 1 / p.sum(axis=1))
        return [Term("mult-vae", DenseTable(p), rows)]

    def likeness(self, queries: Queries) -> list[Term]:
        return self.terms(queries)

    def batch_size(self, items: int) -> int:
        return max(min(_BATCH_CELLS // self.logits.shape[1], 4096), 16)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks
