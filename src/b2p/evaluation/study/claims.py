"""Each claim of the paper, and whether it holds on the test windows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from b2p.evaluation.figures import Figures
from b2p.evaluation.study.lineup import BASELINES, OUTSIDER, Lineup
from b2p.evaluation.study.proxies import FAVOURED, PROXIES, Contrast
from b2p.evaluation.study.trades import EASE_TRADE, TWO_P_TRADE, Trade
from b2p.evaluation.verdict import LEVEL, Finding
from b2p.report.numbers import figure, listing, p_value

Outcome = Literal["holds", "does not hold", "unclear", "not tested"]
Judgement = tuple[Outcome, str]


@dataclass(frozen=True)
class Claim:
    name: str
    topic: str
    statement: str
    paper: str  # its figures, on iPlayer
    outcome: Outcome
    finding: str  # the figures on this log


def claims_of(figures: Figures, lineup: Lineup, contrasts: list[Contrast]) -> list[Claim]:
    others = {str(proxy): words.lower() for proxy, words in PROXIES.items() if proxy != FAVOURED}
    return [
        Claim(
            "proxy",
            "Best proxy",
            "The last step's new users best predict what new users choose.",
            "MAP 0.1056, against 0.0304, 0.0301 and 0.0617.",
            *_beats(figures, FAVOURED, others, "new"),
        ),
        Claim(
            "distribution",
            "KS test",
            "Of the four proxies, only that one has a different distribution of popularity.",
            "KS 0.0983, p < 0.001; the others do not differ.",
            *_stands_out(contrasts),
        ),
        Claim(
            "cold",
            "Cold users",
            "Popularity beats EASE for users with one or two items.",
            "It does up to θ = 2 items.",
            *_beats(figures, TWO_P_TRADE.model, {"ease": "ease"}, "cold"),
        ),
        Claim(
            "infused-ease",
            "Infused EASE",
            "Infusion widens EASE's coverage for next to no accuracy.",
            "Coverage +28.7% for MAP −0.8%; on ML-20M, +14.3% for −1.9%.",
            *_pays(figures, lineup, EASE_TRADE),
        ),
        Claim(
            "infused-popularity",
            "2P",
            "Infusion multiplies popularity's coverage for cold users, at a modest cost.",
            "Coverage +1,340% for MAP −17%.",
            *_pays(figures, lineup, TWO_P_TRADE),
        ),
        Claim(
            "overall",
            "B2P-BE",
            "B2P-BE beats each of the paper's baselines for returning users.",
            "MAP 0.0869, against 0.0775 for EASE and 0.0567 to 0.0739 for the others.",
            *_beats(figures, "b2p", {name: name for name in BASELINES}, "returning"),
        ),
    ]


def outsider_remark(figures: Figures) -> str | None:
    """How B2P-BE fares against the one rival that the paper does not have."""
    outcome, finding = _beats(figures, "b2p", {OUTSIDER: OUTSIDER}, "returning")
    return None if outcome == "not tested" else f"Beyond the paper, B2P-BE has {finding}"


def _beats(figures: Figures, model: str, rivals: Mapping[str, str], group: str) -> Judgement:
    """It holds if the model is clearly ahead of all, and fails if any is clearly as good."""
    findings = _findings(figures, [(model, rival) for rival in rivals], "map", group)
    if lack := _lack(findings, figures, group):
        return lack
    phrases = {
        "worse": "worse than",
        "same": "the same as",
        "unclear": "not clearly different from",
        "better": "better than",
    }
    parts = [
        f"{phrase} {listing(those)}"
        for outcome, phrase in phrases.items()
        if (
            those := [
                f"{rivals[f.comparison.against]} ({figure(f.baseline)})"
                for f in findings
                if f.outcome == outcome
            ]
        )
    ]
    outcomes, users = {finding.outcome for finding in findings}, findings[0].comparison.users
    text = f"MAP {figure(findings[0].value)} for {users:,} {group} users: {'; '.join(parts)}."
    if missing := [name for label, name in rivals.items() if not figures.has(label, "map")]:
        text += f" Not compared: {listing(missing)}."
    return _outcome(outcomes == {"better"}, bool(outcomes & {"worse", "same"})), text


def _stands_out(contrasts: Sequence[Contrast]) -> Judgement:
    """It holds if the favoured proxy differs from all, and fails if the others differ too."""
    if not (own := [test for test in contrasts if test.proxy == FAVOURED]):
        return "not tested", "The step before the last window has no new users."
    weakest = max(test.p_value for test in own)
    others = [test.p_value < LEVEL for test in contrasts if test.proxy != FAVOURED]
    low, high = (figure(end(test.statistic for test in own)) for end in (min, max))
    text = (
        f"Against the others, KS {low} to {high}, at weakest {p_value(weakest)}. Of the "
        f"{len(others)} tests among the others, {sum(others)} found a difference."
    )
    return _outcome(weakest < LEVEL and not any(others), any(others)), text


def _pays(figures: Figures, lineup: Lineup, trade: Trade) -> Judgement:
    """It holds if both intervals clear the trade's bounds, and fails if either falls short."""
    if (kappa := lineup.chosen.get(trade)) is None:
        return "not tested", "The items have no genres."
    pair = [(trade.label(kappa), trade.model)]
    findings = [f for m in ("coverage", "map") for f in _findings(figures, pair, m, trade.group)]
    if lack := _lack(findings, figures, trade.group):
        return lack
    gain, cost = findings
    bounded = [
        (gain.comparison.lift.interval, trade.least_gain),
        (cost.comparison.lift.interval, -trade.most_loss),
    ]
    holds = all(low > bound for (low, _), bound in bounded)
    fails = any(high < bound for (_, high), bound in bounded)
    text = (
        f"At κ = {kappa:g}, coverage {gain.size} ({gain.interval}) for MAP {cost.size} "
        f"({cost.interval}), among {cost.comparison.users:,} {trade.group} users."
    )
    return _outcome(holds, fails), text


def _findings(
    figures: Figures, pairs: Iterable[tuple[str, str]], metric: str, group: str
) -> list[Finding]:
    return [Finding.of(test, figures) for test in figures.compare(pairs, metric, [group])]


def _lack(findings: list[Finding], figures: Figures, group: str) -> Judgement | None:
    users = min((finding.comparison.users for finding in findings), default=figures.users(group))
    if not users or any(finding.outcome == "too few" for finding in findings):
        return "not tested", f"Too few {group} users to tell: {users:,}."
    return None if findings else ("not tested", "A model that it needs has no figures.")


def _outcome(holds: bool, fails: bool) -> Outcome:
    return "holds" if holds else "does not hold" if fails else "unclear"
