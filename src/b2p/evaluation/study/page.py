"""The report of a study: a card for each claim, then a section for each research question."""

from collections.abc import Sequence

import numpy as np

from b2p.evaluation.groups import STRATA
from b2p.evaluation.sections import LIMITS, series_of
from b2p.evaluation.study.claims import Claim, Outcome
from b2p.evaluation.study.lineup import BASELINES, OUTSIDER
from b2p.evaluation.study.result import Study
from b2p.evaluation.study.trades import EASE_TRADE, TWO_P_TRADE
from b2p.evaluation.tables import window_table
from b2p.evaluation.verdict import FEWEST_USERS
from b2p.report import charts
from b2p.report.charts import Scale, Series
from b2p.report.parts import (
    Block,
    Bullets,
    Card,
    Chart,
    Facts,
    Folded,
    Key,
    Page,
    Row,
    Section,
    Table,
    Text,
    Tone,
)

_TONES: dict[Outcome, Tone] = {"holds": "good", "does not hold": "bad"}
_MARKS: dict[Outcome, str] = {"holds": "✓", "does not hold": "✗", "not tested": "–"}
_MAP, _COVERAGE = Scale("MAP"), Scale("Coverage", percent=True)


def page_of(study: Study, title: str) -> Page:
    cards = [
        Card(
            claim.topic,
            _MARKS.get(claim.outcome, "?"),
            claim.outcome.capitalize(),
            [claim.statement],
            _TONES.get(claim.outcome, "neutral"),
        )
        for claim in study.claims
    ]
    return Page(
        title,
        f"{study.evaluation.setup.data}. {study.summary}",
        study.headline,
        cards,
        study.remarks,
        study.problems,
        [section(study) for section in (_popularity, _infusion, _overall, _method)],
    )


def _popularity(study: Study) -> Section:
    return Section(
        "Popularity",
        [
            *_claims(study, "proxy"),
            *_tables(study, "table1"),
            *_claims(study, "distribution"),
            *_tables(study, "ks"),
        ],
    )


def _infusion(study: Study) -> Section:
    numbers = _tables(study, "figure2_map", "figure2_coverage", "figure2_trade")
    return Section(
        "Cold users and infusion",
        [
            *_claims(study, "cold", "infused-popularity"),
            Row(_by_stratum(study)),
            *_claims(study, "infused-ease"),
            *_tables(study, "table2"),
            Folded("The numbers behind Figure 2", numbers),
        ],
    )


def _overall(study: Study) -> Section:
    figures, drawn = study.evaluation.figures, []
    if figures.users("returning") >= FEWEST_USERS:
        drawn = [_trade_off(study), *_lifts(study)]
    return Section(
        "B2P-BE against baselines",
        [*_claims(study, "overall"), Row(drawn), *_tables(study, "table3")],
    )


def _method(study: Study) -> Section:
    rules = (
        "Every setting, θ and κ are chosen before the first test window.",
        "A model beats another if a paired t-test over users says so, with Holm's correction "
        "within a claim. A claim is unclear if the data leave it open.",
        *(
            f"Infusing {trade.model} pays if the 95% intervals show over {trade.least_gain:.0%} "
            f"more coverage for under {trade.most_loss:.0%} of MAP."
            for trade in (EASE_TRADE, TWO_P_TRADE)
        ),
        "A list that a model cannot fill is completed with the last step's popular items.",
    )
    chosen = [
        (name, f"{tuning.describe(tuning.best)} (best of {len(tuning.trials)})")
        for name, tuning in study.lineup.tunings.items()
    ]
    return Section(
        "Method and limits",
        [
            Bullets([*rules, *LIMITS, *study.notes]),
            window_table(study.evaluation),
            Folded("What tuning chose", [Facts(chosen)]),
        ],
    )


def _claims(study: Study, *names: str) -> list[Block]:
    def facts(claim: Claim) -> Facts:
        here = f"{claim.outcome.capitalize()}. {claim.finding}"
        return Facts([("Claim", claim.statement), ("Paper", claim.paper), ("Here", here)])

    return [facts(claim) for claim in study.claims if claim.name in names]


def _tables(study: Study, *names: str) -> list[Block]:
    tables = [study.tables[name] for name in names if name in study.tables]
    return [b for t in tables for b in (Table(t.title, t.header, t.cells), Text(t.caption))]


def _by_stratum(study: Study) -> list[Chart]:
    result = study.evaluation
    strata = [n for n in STRATA if result.figures.users(n) >= FEWEST_USERS]
    labels = [TWO_P_TRADE.label(kappa) for kappa in (0, *study.lineup.kappas)]
    keys = charts.keys_for(_tested(study, [*labels, "ease"]), baseline="ease")

    def chart(metric: str, y: Scale) -> Chart:
        table = study.tables[f"figure2_{metric}"]
        series = [series_of(result, key, [(metric, n) for n in strata]) for key in keys.values()]
        x, caption = "Items that the user had before", f"{table.caption} Bars are 95% intervals."
        return charts.by_category(table.title, strata, series, x, y, caption)

    return [chart("map", _MAP), chart("coverage", _COVERAGE)] if strata and keys else []


def _trade_off(study: Study) -> Chart:
    def series(key: Key, labels: Sequence[str]) -> Series:
        accuracy, coverage = (
            [study.evaluation.value(label, metric, "returning") for label in labels]
            for metric in ("map", "coverage")
        )
        return Series(key, accuracy, x=coverage)

    kappas = study.lineup.kappas
    lines = {
        label: [label, *map(EASE_TRADE.label, kappas)] if label == "ease" else [label]
        for label in _tested(study, ["b2p", *BASELINES, OUTSIDER])
    }
    keys = charts.keys_for(lines, baseline="ease")
    caption = "For returning users."
    if kappas:
        caption += f" The line follows ease as κ goes from 0 to {kappas[-1]:g}."
    drawn = [series(keys[label], _tested(study, labels)) for label, labels in lines.items()]
    title = "Figure 2, right: accuracy against coverage"
    return charts.curves(title, drawn, _COVERAGE, _MAP, caption, points=True)


def _lifts(study: Study) -> list[Chart]:
    pairs = [("b2p", rival) for rival in (*BASELINES, OUTSIDER)]
    tests = study.evaluation.figures.compare(pairs, "map", ["returning"])
    lifts = {test.against: test.bounded_lift for test in tests if not np.isnan(test.lift.value)}
    if not lifts:
        return []
    series = Series(Key("b2p", charts.COLOURS[0]), *np.array(list(lifts.values())).T)
    x, caption = Scale("Change in MAP", percent=True), "For returning users, with 95% intervals."
    return [charts.differences("B2P-BE against each", list(lifts), [series], x, caption)]


def _tested(study: Study, labels: Sequence[str]) -> list[str]:
    return [label for label in labels if label in study.evaluation.labels]
