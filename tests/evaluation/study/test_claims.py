"""Verdicts on made-up figures, where the right answer is plain."""

from types import SimpleNamespace

import pytest

from b2p.evaluation.figures import Comparison
from b2p.evaluation.study.claims import claims_of
from b2p.evaluation.study.lineup import Lineup
from b2p.evaluation.study.proxies import Contrast
from b2p.evaluation.study.trades import EASE_TRADE
from b2p.metrics.estimates import Estimate


class MadeUp:
    """Every figure is 1 unless it is given, and every difference has an error of 0.01."""

    def __init__(self, values, users=1000):
        self.values, self.users = values, lambda _: users

    def has(self, label, metric):
        return True

    def estimate(self, label, metric, group):
        return Estimate(self.values.get((label, metric), 1.0), 0.01, 999)

    def compare(self, pairs, metric, groups):
        for a, b in pairs:
            ours, theirs = (self.estimate(label, metric, None) for label in (a, b))
            gap = ours._replace(value=ours.value - theirs.value)
            yield Comparison(a, b, metric, *groups, self.users(None), gap, gap, gap.p_value)


def claim(name, values=None, users=1000, contrasts=()):
    lineup = Lineup((0.5,), chosen={EASE_TRADE: 0.5})
    claims = claims_of(MadeUp(values or {}, users), lineup, contrasts)
    return next(claim for claim in claims if claim.name == name)


@pytest.mark.parametrize(
    ("rival", "users", "outcome", "words"),
    [
        (1.1, 1000, "holds", "MAP 1.2000 for 1,000 returning users: better than item-knn (1.0"),
        (1.19, 1000, "unclear", "not clearly different from rp3beta (1.1900); better than"),
        (1.3, 1000, "does not hold", "worse than rp3beta (1.3000)"),
        (1.1, 12, "not tested", "Too few returning users to tell: 12."),
    ],
)
def test_beating_every_baseline(rival, users, outcome, words):
    found = claim("overall", {("b2p", "map"): 1.2, ("rp3beta", "map"): rival}, users)
    assert found.outcome == outcome
    assert words in found.finding


@pytest.mark.parametrize(
    ("coverage", "accuracy", "outcome"),
    [
        (1.287, 0.992, "holds"),  # the paper's
        (1.287, 0.95, "unclear"),
        (1.287, 0.8, "does not hold"),
        (1.001, 1.0, "does not hold"),
    ],
)
def test_cheap_coverage(coverage, accuracy, outcome):
    values = {("ease κ=0.5", "coverage"): coverage, ("ease κ=0.5", "map"): accuracy}
    assert claim("infused-ease", values).outcome == outcome


@pytest.mark.parametrize(
    ("own", "others", "outcome"),
    [(0.01, 0.9, "holds"), (0.2, 0.9, "unclear"), (0.01, 0.01, "does not hold")],
)
def test_only_the_favoured_proxy_may_differ(own, others, outcome):
    tests = [
        Contrast("last-step-new", "all", 0.5, 0.001, 9, 9),
        Contrast("last-step-new", "last-step", 0.1, own, 9, 9),
        Contrast("all-new", "all", 0.1, others, 9, 9),
    ]
    assert claim("distribution", contrasts=tests).outcome == outcome


@pytest.mark.parametrize(("maps", "kappa"), [((1, 0.99, 0.9), 0.5), ((0.9, 0.8, 0.7), 0.1)])
def test_kappa_is_the_widest_at_the_papers_price(maps, kappa):
    kappas, values = (0.1, 0.5, 1.0), {}
    for k, accuracy in zip(kappas, maps, strict=True):
        values |= {(f"ease κ={k:g}", "map"): accuracy, (f"ease κ={k:g}", "coverage"): 1 + k}
    assert EASE_TRADE.choose(SimpleNamespace(figures=MadeUp(values)), kappas) == kappa
