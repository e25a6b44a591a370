"""EASE (Steck 2019), and its exact fit under Metadata Infusion (section 4.2, Eq. 3)."""

from dataclasses import dataclass

import numpy as np

from b2p import progress
from b2p.data.dataset import Dataset
from b2p.errors import InputError
from b2p.kernels.arrays import Floats, Sparse, aligned_zeros
from b2p.kernels.products import add_product, invert, lower_gram, subtract_product
from b2p.models.infusion import Infused, Infusion, Scale, kappa_setting, scale_setting
from b2p.models.item_weights import ItemWeights
from b2p.models.leading_items import Head, leading_items
from b2p.models.model import Model
from b2p.models.settings import Range, setting
from b2p.ranking.scorer import Scorer
from b2p.ranking.tables import DenseTable, padded, padded_copy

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
        "matrices. A larger catalogue is fitted on its leading items.",
        at_least=1e-6,
    )

    def fit(self, data: Dataset) -> Scorer:
        return self.fit_infused(data, Infusion(self.kappa, self.scale))

    def fit_infused(self, data: Dataset, infusion: Infusion) -> Scorer:
        if self.kappa:
            infusion = Infusion(self.kappa, self.scale)
        infused = infusion.active(data.state)
        head = leading_items(data, self.memory_gb, copies=1 + infused)
        if infused:
            table = _infused_weights(data, head, self.l2, infusion)
        else:
            table = plain_weights(data, head.items, self.l2)
        return Infused(ItemWeights(self.name, table, head.notes), infusion)


def plain_weights(data: Dataset, items: int, l2: float) -> DenseTable:
    """B over at most so many leading items, for κ = 0."""
    p = _precision(data, _transposed(data), min(items, len(data.catalogue)), l2)
    p /= -p.diagonal()
    np.fill_diagonal(p, 0)
    return DenseTable(p)


def _infused_weights(data: Dataset, head: Head, l2: float, infusion: Infusion) -> DenseTable:
    xt = _transposed(data)
    p = _precision(data, xt, head.items, l2)
    b = _minus_pa(p, xt, data, infusion, padded(head.targets))
    p *= (1 + b.diagonal()) / p.diagonal()
    b[:, : len(p)] -= p
    np.fill_diagonal(b, 0)
    return DenseTable(b)


def _transposed(data: Dataset) -> Sparse:
    return data.remembered("Xᵀ", lambda: data.interest.binary.transposed(len(data.catalogue)))


def _precision(data: Dataset, xt: Sparse, items: int, l2: float) -> Floats:
    """P"""
    size = padded(items)
    p = data.remembered(("gram", size), lambda: lower_gram(data.interest.binary, xt, size))
    if data.memo is not None:
        p = padded_copy(p)
    np.fill_diagonal(p, p.diagonal() + l2)
    with progress.waiting(f"Inverting {size:,} × {size:,}"):
        if not invert(p):
            raise InputError(f"l2={l2:g} is too small for this log to be solved; raise it")
    return p


def _minus_pa(p: Floats, xt: Sparse, data: Dataset, infusion: Infusion, width: int) -> Floats:
    """−PA, where A = (Xᵀ pairs) Vᵀ + Xᵀ own is made a panel of rows at a time."""
    size, classes = len(p), len(data.catalogue.genres)
    pairs, own = infusion.factors(data.state, data.interest)
    v = data.catalogue.classes.scipy(classes)[:width]
    product = aligned_zeros(size, width)
    for first in progress.track(range(0, size, _PANEL), "Infusing", -(-size // _PANEL)):
        rows = p[first : first + _PANEL]
        a, by_class = aligned_zeros(len(rows), width), aligned_zeros(len(rows), classes)
        add_product(xt, pairs, by_class, first)
        a[:, : v.shape[0]] = by_class @ v.T
        add_product(xt, own, a, first)
        subtract_product(product, rows, a)
    return product
