"""Why an item was listed: the term that added the most to its score, and that term's main row."""

import numpy as np

from b2p.data.histories import Histories
from b2p.data.state import State
from b2p.kernels.arrays import Indices, Longs, Sparse, offsets_of
from b2p.models.infusion import members
from b2p.ranking.queries import Queries, Rules
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Lists, Term, scores_of

_PHRASES = {
    "fill": "popular lately",
    "popularity": "popular",
    "trending": "trending now",
    "bias": "highly rated",
    "repeat": "you chose it before",
    "pinned": "featured",
    "boosted": "promoted",
    "diversity": "something different",
    "exploration": "new",
    "infusion": "in the genres of visitors like you",
    "genres": "in the same genres",
    "content": "described like what you chose",
    "user-knn": "chosen by people with a history like yours",
}
_ROWS = 2**16  # scored at once


def reasons_for(scorer: Scorer, queries: Queries, lists: Lists) -> tuple[list[str], Indices]:
    """For each listed item, in order: a phrase, and the history's item that it names, or -1."""
    state, x, listed = queries.state, queries.interest, lists.items >= 0
    who, items = np.nonzero(listed)[0], lists.items[listed]
    sources = np.array(lists.names or [""])[lists.sources[listed]]
    because, genres = np.full(len(items), -1, np.int32), np.full(len(items), -1, np.int32)
    terms = scorer.terms(queries) if len(x.items) else []
    for source in {term.source for term in terms} - {"repeat", "diversity", "exploration"}:
        at, own = np.flatnonzero(sources == source), [t for t in terms if t.source == source]
        if not len(at):
            continue
        if own[0].table is members(state):
            entries = _main_entries(own[:1], state, who[at], items[at])
            at, entries = at[entries >= 0], entries[entries >= 0]
            genres[at] = own[0].rows.columns[entries]
            because[at] = _latest_with(state, x, who[at], genres[at])
        elif by_item := [term for term in own if term.rows.offsets is x.offsets]:
            entries = _main_entries(by_item, state, who[at], items[at])
            because[at] = np.where(entries >= 0, x.items[entries], -1)

    titles = state.catalogue.frame["title"].gather(because.clip(0)).to_list()
    facts = sources.tolist(), x.lengths[who].tolist(), because.tolist(), genres.tolist(), titles
    phrases = []
    for source, length, item, genre, title in zip(*facts, strict=True):
        name = title or state.items.listed[item]
        if item < 0:
            phrases.append(_phrase(source, length, state.timed))
        elif genre < 0:
            phrases.append(f"because you chose {name}")
        else:
            phrases.append(f"shares {state.catalogue.genres[genre]} with {name}")
    return phrases, because


def _phrase(source: str, length: int, timed: bool) -> str:
    if source not in ("forecast", "stratum-popularity"):
        return _PHRASES.get(source, "fits your history as a whole" if length else "widely liked")
    audience = "visitors like you" if length else "new visitors"
    return f"trending with {audience}" if timed else "popular"


def _main_entries(terms: list[Term], state: State, who: Longs, items: Indices) -> Longs:
    """For each pair of a query and an item, the entry of the terms' rows that adds the most.

    The terms have the same rows' offsets. Each entry is scored as a query of its own, which any
    kind of table can answer. It is -1 where no entry adds anything.
    """
    offsets, main = terms[0].rows.offsets, np.full(len(who), -1)
    weighted = [term.weighted_rows for term in terms]
    lengths = np.diff(offsets)[who]
    cuts = np.flatnonzero(np.diff(lengths.cumsum() // _ROWS)) + 1
    for pairs in np.split(np.flatnonzero(lengths), cuts):
        if not len(pairs):
            continue
        starts = offsets_of(lengths[pairs])
        size, one_each = int(starts[-1]), np.arange(starts[-1] + 1)
        entries = one_each[:-1] + (offsets[who[pairs]] - starts[:-1]).repeat(lengths[pairs])
        apart = [
            Term(
                term.source,
                term.table,
                Sparse(one_each, rows.columns[entries], rows.values[entries]),
            )
            for term, rows in zip(terms, weighted, strict=True)
        ]
        nobody = Queries.of(state, np.full(size, -1, np.int32), Histories.empty(size), Rules())
        parts = scores_of(apart, nobody, Sparse.one_per_row(items[pairs].repeat(lengths[pairs])))
        largest = np.maximum.reduceat(parts, starts[:-1])
        at_largest = np.where(parts == largest.repeat(lengths[pairs]), entries, offsets[-1])
        main[pairs] = np.where(largest > 0, np.minimum.reduceat(at_largest, starts[:-1]), -1)
    return main


def _latest_with(state: State, x: Histories, who: Longs, genres: Indices) -> Indices:
    """The latest item of each query's history that has the genre."""
    classes, width = state.catalogue.classes, len(state.catalogue.genres)
    pairs = classes.scipy(width)[x.items].tocoo()
    entries = pairs.coords[0]
    keys = np.arange(x.rows).repeat(x.lengths)[entries] * width + pairs.coords[1]
    order = np.lexsort((-x.last[entries], keys))
    return x.items[entries[order][keys[order].searchsorted(who * width + genres)]]
