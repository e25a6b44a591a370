"""Give some places of each list to items that the mix would not reach."""

from dataclasses import dataclass

import numpy as np

from b2p.data.durations import SECOND
from b2p.data.state import State
from b2p.data.stored import stored
from b2p.kernels.arrays import Longs, Mask, Sparse
from b2p.kernels.hashing import scrambled
from b2p.kernels.slots import fill_slots
from b2p.models.auto import forecast
from b2p.models.auto.mix import Mix
from b2p.models.infusion import members
from b2p.ranking.queries import Queries, item_bits
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Lists, Term, top_k
from b2p.ranking.tables import DenseTable

_TOP = 20  # the ranks that `diversity` is a share of
_LOTS, _DRAWS = 61, 6  # rows of noise, and how many of them a query adds up
_TASTE_PRIOR = 2.0  # items; a shorter history takes after everyone's genres
_MIDDLING, _FOCUS = 0.65, 0.7  # the quantile of popularity that diversity draws around; how closely


@stored("variety")
@dataclass(frozen=True, eq=False)
class Variety(Scorer):
    """Which places go is decided by rank and by a hash of the query, never by k or by chance."""

    mix: Mix
    diversity: float
    explore: float

    def terms(self, queries: Queries) -> list[Term]:
        return self.mix.terms(queries)

    def likeness(self, queries: Queries) -> list[Term]:
        return self.mix.likeness(queries)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.mix.notes

    def best(self, queries: Queries, k: int) -> Lists:
        terms, lots = self.mix.terms(queries), _lots(queries)
        lists = top_k(terms, queries, k)
        ranks, luck = np.arange(1, lists.items.shape[1] + 1), (lots % 1009 / 1009)[:, None]
        if self.diversity:
            places = ranks > np.maximum(_TOP * (1 - self.diversity) + luck, 1)
            lists = _mixed_in(lists, "diversity", _rare(terms[1:], queries, lots), queries, places)
        if self.explore:
            places = np.floor(ranks * self.explore + luck) > np.floor(
                (ranks - 1) * self.explore + luck
            )
            unheard, allowed = _unheard(queries.state), queries.rules.allowed
            bits = item_bits(unheard) if allowed is None else item_bits(unheard) & allowed
            among = queries.under(queries.rules._replace(allowed=bits))
            lists = _mixed_in(lists, "exploration", _promising(queries, lots), among, places)
        return lists


def _rare(personal: list[Term], queries: Queries, lots: Longs) -> list[Term]:
    """The user's own evidence and a lottery, among items of middling popularity."""

    def rarity() -> DenseTable:
        shares = forecast.attention(queries.state) + 1e-9
        middling = np.quantile(shares[shares > 1e-9], _MIDDLING) if shares.max() > 1e-9 else 1
        return DenseTable.of(-_FOCUS * np.abs(np.log(shares / middling)))

    prior = Term("diversity", queries.state.derived("rarity", rarity), queries.first_rows)
    return [prior, *personal, _lottery(queries.state, lots, 1.0)]


def _mixed_in(
    lists: Lists, source: str, terms: list[Term], queries: Queries, places: Mask
) -> Lists:
    others = top_k(terms, queries, lists.items.shape[1]).items
    size = len(queries.state.catalogue)
    merged = fill_slots(*lists[:3], others, places, len(lists.names), size)
    return Lists(*merged, (*lists.names, source))


def _unheard(state: State) -> Mask:
    """The items that are out and have had no event."""

    def find() -> Mask:
        unheard: Mask = state.popularity() == 0
        if state.min_rating is not None:  # To have been disliked is to have been heard of.
            unheard &= state.mentions == 0
        if state.timed:
            unheard &= (state.catalogue.frame["published"] <= state.now).fill_null(True).to_numpy()
        return unheard

    return state.derived("unheard", find)


def _promising(queries: Queries, lots: Longs) -> list[Term]:
    """Σ over an item's genres of P(genre | user) / the genre's items in use, and a little luck."""
    state, x = queries.state, queries.interest
    terms = [_lottery(state, lots, 0.2)]
    if classes := len(state.catalogue.genres):
        v = state.catalogue.classes.scipy(classes)
        shares = forecast.trends(state)[forecast.STEP_TREND]
        usual = (v.T @ shares) / max((v.T @ shares).sum(), 1e-30) + 1e-3 / classes
        tastes = Sparse.of(x.binary.scipy(len(state.catalogue)) @ v)
        lifts = np.log1p(tastes.values / (_TASTE_PRIOR * usual[tastes.columns] + 0.1))
        terms += [
            Term("exploration", members(state), tastes._replace(values=lifts.astype(np.float32)))
        ]
        appeal = np.log(usual / (v.T @ (shares > 0) + 1))
        prior = DenseTable.of(v @ (appeal - appeal.mean()) / np.maximum(v.sum(axis=1), 1))
        terms += [Term("exploration", prior, queries.first_rows)]
    return terms


def _lots(queries: Queries) -> Longs:
    """A number for each query that is the same for the same history at the same second."""
    x, state = queries.seen, queries.state
    marks = scrambled(state.catalogue.id_places[x.items].astype(np.uint64) + np.uint64(1))
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(marks)])[x.offsets]
    return (
        scrambled(np.diff(sums) + np.uint64(state.now // SECOND % 2**63)) >> np.uint64(1)
    ).astype(np.int64)


def _lottery(state: State, lots: Longs, weight: float) -> Term:
    def noise() -> DenseTable:
        draws = np.random.default_rng(0).uniform(-1, 1, (len(state.catalogue), _LOTS))
        return DenseTable.of(draws[state.catalogue.id_places].T)

    rows = (lots[:, None] // _LOTS ** np.arange(_DRAWS) % _LOTS).astype(np.int32)
    picks = Sparse.ones(np.arange(0, rows.size + 1, _DRAWS), rows.ravel())
    table = state.catalogue.derived("lottery", noise)
    return Term("", table, picks, np.full(len(lots), weight / np.sqrt(_DRAWS / 3), np.float32))
