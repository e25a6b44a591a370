"""A few users' lists, by title, for people to read."""

from dataclasses import dataclass, field

import numpy as np

from b2p.data import strata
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

    def add(self, label: str, window: Window, lists: Indices) -> None:
        items = lists[self.row, :SHOWN]
        items = items[items >= 0]
        hits = np.isin(items, window.relevant.take(np.array([self.row], np.int32)).items)
        self.lists[label] = list(zip(_titles(window, items), hits.tolist(), strict=True))


def pick_samples(window: Window) -> list[Sample]:
    """A new, a cold and a regular user, drawn at random before any model has listed anything."""
    groups, random, samples = strata.group_of(window.history), np.random.default_rng(0), []
    for kind, (first, last) in KINDS.items():
        rows = np.flatnonzero((groups >= first) & (groups <= last) & (window.relevant.lengths > 0))
        if kind != "all" and len(rows):
            row = random.choice(rows, 1).astype(np.int32)
            seen, chosen = window.queries(row).interest, window.relevant.take(row).items
            latest = seen.items[np.argsort(-seen.last, kind="stable")]
            titles = _titles(window, latest[:SHOWN]), _titles(window, chosen[:SHOWN])
            more = max(len(chosen) - SHOWN, 0)
            samples.append(Sample(int(row[0]), kind, len(latest), *titles, more))
    return samples


def _titles(window: Window, items: Indices) -> list[str]:
    frame, new = window.state.catalogue.frame, window.split.new_items

    def title(item: int) -> str:
        if item < window.items:
            return str(frame["title"][item] or f"Item {frame['item_id'][item]}")
        item -= window.items
        return f"Item {new[item]} (new)" if item < len(new) else "An unknown item"

    return [title(item) for item in items.tolist()]
