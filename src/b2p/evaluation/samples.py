"""A few users' lists, by title, for people to read."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from b2p.data import strata
from b2p.data.catalogue import Catalogue
from b2p.evaluation.groups import KINDS
from b2p.evaluation.window import Window
from b2p.kernels.arrays import Indices

SHOWN = 8


@dataclass(frozen=True)
class Sample:
    """It names no user, since a report is passed around."""

    row: int
    kind: str
    history: int
    latest: list[str]
    chosen: list[str]
    more_chosen: int
    lists: dict[str, list[tuple[str, bool]]] = field(default_factory=dict)  # title, and if a hit

    def add(self, label: str, window: Window, whole: Catalogue, lists: Indices) -> None:
        items = lists[self.row, :SHOWN]
        items = items[items >= 0]
        hits = np.isin(items, window.relevant.take(np.array([self.row], np.int32)).items)
        self.lists[label] = list(zip(_titles(window, whole, items), hits.tolist(), strict=True))


def pick_samples(window: Window, whole: Catalogue) -> list[Sample]:
    """A new, a cold and a regular user, drawn at random before any model has listed anything."""
    groups, random, samples = strata.group_of(window.history), np.random.default_rng(0), []
    for kind, (first, last) in KINDS.items():
        rows = np.flatnonzero((groups >= first) & (groups <= last) & (window.relevant.lengths > 0))
        if kind != "all" and len(rows):
            row = random.choice(rows, 1).astype(np.int32)
            seen, chosen = window.queries(row).interest, window.relevant.take(row).items
            latest = seen.items[np.argsort(-seen.last, kind="stable")]
            titles = _titles(window, whole, latest[:SHOWN]), _titles(window, whole, chosen[:SHOWN])
            more = max(len(chosen) - SHOWN, 0)
            samples.append(Sample(int(row[0]), kind, len(latest), *titles, more))
    return samples


def _titles(window: Window, whole: Catalogue, items: Indices) -> list[str]:
    """From the whole log's catalogue, which also describes the items that training lacks."""
    ids = pl.concat([window.state.catalogue.ids.values, window.split.new_items])

    def title(item: int) -> str:
        if item >= len(ids):
            return "An unknown item"
        place = whole.ids.position(ids[item])
        known = whole.frame["title"][place] if place >= 0 else None
        return str(known or f"Item {ids[item]}") + " (new)" * (item >= window.items)

    return [title(item) for item in items.tolist()]
