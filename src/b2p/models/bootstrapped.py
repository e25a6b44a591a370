"""Bootstrapped Personalized Popularity (section 4.4, Eq. 4)."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.sampling import of_lengths
from b2p.data.splits import split_at
from b2p.data.stored import stored
from b2p.errors import InputError
from b2p.kernels.arrays import Floats
from b2p.metrics.hits import Hits
from b2p.models.ease import EASE
from b2p.models.infusion import Infusion
from b2p.models.model import Model
from b2p.models.personalized_popularity import TwoP
from b2p.models.settings import setting
from b2p.ranking.batches import listed_items
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer, best_factors
from b2p.ranking.summing import Term

PAPERS_THETA = 2
_K = 20


@dataclass(frozen=True, kw_only=True)
class B2P(TwoP):
    """scores = (1 − w_n) · 2P + w_n · (backbone + κ⟨XC⟩),  n = |I_u|

    By default w_n is the paper's switch, B2P-BE: 0 up to θ and 1 beyond. The backbone is trained
    only on users with w_n > 0. Where both sides count, each is first scaled so that its best
    unseen item scores 1.
    """

    name = "b2p"

    theta: int | Literal["learn"] = setting(
        PAPERS_THETA,
        "θ: users with at most this many items get 2P, and the others the backbone. learn: "
        "choose it on the last step, with both sides fitted on what came before.",
        at_most=1e6,
        tune=(0, 1, 2, 3, 5, 10, 20, 50, 200, 1000),
    )
    weights: tuple[float, ...] | None = setting(
        None,
        "In place of θ, the backbone's share for users with 0, 1, 2… items, such as 0,0,0.5,1. "
        "The last holds for longer histories.",
        at_most=1,
    )
    backbone: Model = setting(EASE(), "The model for warm users; set its own as backbone.KEY.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights == ():
            raise InputError("weights needs at least one number")
        if self.weights and self.theta != PAPERS_THETA:
            raise InputError("set theta or weights, not both")

    def fit(self, data: Dataset) -> "Bootstrap":
        notes: tuple[str, ...] = ()
        if data.state.timed:
            cold = self._personalized(self.proxy, self.pairs == "own")
        else:
            cold = self._personalized("all", own=True)
            notes += ("The log has no times that vary, so cold users get all-time popularity.",)
        if self.weights:
            weights = np.array(self.weights, np.float32)
        else:
            theta, learnt = self._learn_theta(data) if self.theta == "learn" else (self.theta, ())
            weights, notes = (np.arange(theta + 2) > theta).astype(np.float32), notes + learnt
        warm = data.remembered(
            ("warm", (weights > 0).tobytes()), lambda: of_lengths(data, weights > 0)
        )
        backbone = self.backbone.fit_infused(warm, Infusion(self.kappa, self.scale))
        return Bootstrap(cold, backbone, weights, notes)

    def _learn_theta(self, data: Dataset) -> tuple[int, tuple[str]]:
        """The switch with the best MAP on step T−1. One backbone serves every candidate."""
        data.state.need_times("theta=learn")
        split = split_at(data, data.state.step_start)
        state, truth = split.train.state, split.truth.liked(data.min_rating)
        lengths = state.histories.take(split.users).liked(data.min_rating).lengths
        if not (state.timed and lengths.any()):
            return PAPERS_THETA, (f"Too little data to learn θ; it is {PAPERS_THETA}.",)
        both = replace(self, theta=0).fit(split.train)
        cold, warm = (
            Hits.of(listed_items(side, state, split.users, _K), truth).average_precision()
            for side in (both.cold, both.warm)
        )
        # A new user gives the backbone nothing, so stratum 0 always stays with 2P.
        gain = np.cumsum(np.bincount(lengths, (cold - warm) * (lengths > 0)))
        theta = int(gain.argmax())
        return theta, (f"Learnt θ = {theta} from the {len(lengths):,} users of the last step.",)


@stored("bootstrap")
@dataclass(frozen=True, eq=False)
class Bootstrap(Scorer):
    cold: Scorer
    warm: Scorer
    weights: Floats  # w_n
    remarks: tuple[str, ...]

    def terms(self, queries: Queries) -> list[Term]:
        w = self.weights.take(queries.interest.lengths, mode="clip")
        if not (warm := np.count_nonzero(w)):
            return self.cold.terms(queries)
        if warm == len(w) and w.min() == 1:
            return self.warm.terms(queries)
        mixed, terms = (w > 0) & (w < 1), []
        for side, share in ((self.cold, 1 - w), (self.warm, w)):
            own = side.terms(queries)
            if mixed.any():
                share = np.where(mixed, best_factors(own, queries, share * mixed), share)
            terms += [term.times(share) for term in own]
        return terms

    def likeness(self, queries: Queries) -> list[Term]:
        return self.warm.likeness(queries)

    def batch_size(self, items: int) -> int:
        return self.warm.batch_size(items)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.remarks + self.warm.notes
