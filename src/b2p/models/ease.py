"""EASE (Steck 2019), and its exact fit under Metadata Infusion (section 4.2, Eq. 3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from b2p import progress
from b2p.data.blocks import Block
from b2p.data.dataset import Dataset
from b2p.data.parts import Parts
from b2p.errors import InputError
from b2p.kernels.arrays import Floats, Sparse, aligned_zeros
from b2p.kernels.products import add_product, invert, lower_gram, subtract_product
from b2p.models.infusion import Infused, Infusion, Scale, kappa_setting, scale_setting
from b2p.models.item_weights import ItemWeights
from b2p.models.leading_items import Head, leading_items
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.models.sparse_ease import Tail
from b2p.ranking.scorer import Scorer
from b2p.ranking.tables import DenseTable, SparseTable, Table, padded, padded_copy

_PANEL = 1024  # rows of A at a time


@dataclass(frozen=True, kw_only=True)
class EASE(Model):
    """scores = XB + κ⟨XC⟩,  B = I − P (A + diagMat((1 − diag(PA)) / diag(P)))

    P = (XᵀX + λI)⁻¹ and A = κXᵀ⟨XC⟩. This B minimises ‖X − XB − κ⟨XC⟩‖² + λ‖B‖² with
    diag(B) = 0, which Eq. 3 as the paper prints it does not. With κ = 0 it is plain EASE.
    """

    name = "ease"

    l2: float = setting(
        500.0, "λ, the penalty on large weights.", at_least=1e-6, tune=Range(1.0, 1e4, log=True)
    )
    kappa: float = kappa_setting(0.0)
    scale: Scale = scale_setting()
    memory_gb: float = setting(
        2.0,
        "The most that B may take, in GB; 2 is about 22,000 items. An infused fit holds two such "
        "matrices. A larger catalogue gets a sparse B within the same bound.",
        at_least=1e-6,
    )
    sparse: bool = setting(
        True, "With false, a larger catalogue is cut to the leading items that a dense B can hold."
    )
    exact_items: int = setting(
        8192,
        "How many of the leading items a sparse B solves for exactly. Time grows with its cube.",
        at_least=1,
    )

    def fit(self, data: Dataset) -> Scorer:
        return self.fit_infused(data, Infusion(self.kappa, self.scale))

    def fit_infused(self, data: Dataset, infusion: Infusion) -> Scorer:
        if self.kappa:
            infusion = Infusion(self.kappa, self.scale)
        infused = infusion.active(data.state)
        exact = self.exact_items if self.sparse else None
        head = leading_items(data, self.memory_gb, exact, copies=1 + infused)
        blocks = blocks_of(data)
        if infused:
            b, diagonal = _infused_weights(data, blocks, head, self.l2, infusion)
        else:
            b, diagonal = _plain_weights(data, blocks, head.items, self.l2)
        table: Table
        if head.links is None:
            table = DenseTable(b)
        else:
            tail = Tail.of(data.state, blocks, b, diagonal, self.l2, head.links.tail)
            table = SparseTable(tail.with_head(b, head.links.head))
        return Infused(ItemWeights(self.name, table, head.notes), infusion)


def plain_weights(data: Dataset, items: int, l2: float) -> DenseTable:
    """B over at most so many leading items, for κ = 0."""
    return DenseTable(_plain_weights(data, blocks_of(data), items, l2)[0])


def head_and_tail(data: Dataset, items: int, l2: float, links: int) -> tuple[DenseTable, Sparse]:
    """`plain_weights`, and the rest of B with about so many entries a row."""
    blocks = blocks_of(data)
    b, diagonal = _plain_weights(data, blocks, items, l2)
    tail = Tail.of(data.state, blocks, b, diagonal, l2, links)
    return DenseTable(b), tail.alone(links)


def blocks_of(data: Dataset) -> Parts[Block]:
    return data.remembered("blocks", data.state.blocks)


def _plain_weights(
    data: Dataset, blocks: Parts[Block], items: int, l2: float
) -> tuple[Floats, Floats]:
    """B and diag(P)"""
    p = _precision(data, blocks, min(items, len(data.catalogue)), l2)
    diagonal = p.diagonal().copy()
    p /= -diagonal
    np.fill_diagonal(p, 0)
    return p, diagonal


def _infused_weights(
    data: Dataset, blocks: Parts[Block], head: Head, l2: float, infusion: Infusion
) -> tuple[Floats, Floats]:
    p = _precision(data, blocks, head.items, l2)
    size, width, diagonal = len(p), padded(head.targets), p.diagonal().copy()
    b, panels = aligned_zeros(size, width), partial(_panels_of_a, infusion, size, width)
    for first, a in progress.track(blocks.stream(panels), "Infusing", -(-size // _PANEL)):
        subtract_product(b, p[first : first + len(a)], a)
    p *= (1 + b.diagonal()) / diagonal
    b[:, :size] -= p
    np.fill_diagonal(b, 0)
    return b, diagonal


def _precision(data: Dataset, blocks: Parts[Block], items: int, l2: float) -> Floats:
    """P"""
    size = padded(items)
    p = data.remembered(("gram", size), lambda: _gram(blocks, size))
    if data.memo is not None:
        p = padded_copy(p)
    np.fill_diagonal(p, p.diagonal() + l2)
    with progress.waiting(f"Inverting {size:,} × {size:,}"):
        if not invert(p):
            raise InputError(f"l2={l2:g} is too small for this log to be solved; raise it")
    return p


def _gram(blocks: Parts[Block], size: int) -> Floats:
    """The lower triangle of XᵀX for the first `size` items."""
    if blocks.count == 1:
        return blocks.total(lambda block: lower_gram(block.x, block.xt, size))

    def panels(block: Block) -> Iterator[tuple[int, Floats]]:
        for first, stop in _panel_edges(block, size):
            rows = aligned_zeros(stop - first, stop)
            add_product(block.xt, block.x, rows, first, lower=True)
            yield first, rows

    gram = aligned_zeros(size, size)
    for first, rows in blocks.stream(panels):
        gram[first : first + len(rows), : rows.shape[1]] = rows
    return gram


def _panels_of_a(
    infusion: Infusion, size: int, width: int, block: Block
) -> Iterator[tuple[int, Floats]]:
    """A = (Xᵀ pairs) Vᵀ + Xᵀ own, some rows at a time."""
    catalogue, classes = block.state.catalogue, len(block.state.catalogue.genres)
    pairs, own = infusion.factors(block.state, block.histories)
    v = catalogue.classes.scipy(classes)[:width]
    for first, stop in _panel_edges(block, size):
        a, by_class = aligned_zeros(stop - first, width), aligned_zeros(stop - first, classes)
        add_product(block.xt, pairs, by_class, first)
        a[:, : v.shape[0]] = by_class @ v.T
        add_product(block.xt, own, a, first)
        yield first, a


def _panel_edges(block: Block, size: int) -> list[tuple[int, int]]:
    stop = min(block.stop, size)
    return [(first, min(first + _PANEL, stop)) for first in range(block.start, stop, _PANEL)]
