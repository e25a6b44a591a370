"""The paper's tables, and the numbers behind its Figure 2."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from b2p.evaluation.figures import Figures
from b2p.evaluation.groups import STRATA
from b2p.evaluation.measures import PAPER, Metric
from b2p.evaluation.study.lineup import BASELINES, OUTSIDER, Lineup
from b2p.evaluation.study.proxies import PROXIES, Contrast
from b2p.evaluation.study.trades import EASE_TRADE, TWO_P_TRADE
from b2p.report.numbers import NONE, change, figure, p_value

_TITLES = {name: Metric.parse(name).title for name in PAPER} | {
    "gini": "Gini",
    "hr": "HR",
    "returning_map": "Ret. MAP",
    "returning_coverage": "Ret. coverage",
    "map_change": "Δ MAP",
    "coverage_change": "Δ coverage",
    "other_items": "Its items",
    "statistic": "KS",
    "p_value": "Test",
}


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    caption: str
    frame: pl.DataFrame

    @property
    def header(self) -> list[str]:
        return [_TITLES.get(name, name[:1].upper() + name[1:]) for name in self.frame.columns]

    @property
    def cells(self) -> list[list[str]]:
        return [[_cell(*entry) for entry in row.items()] for row in self.frame.to_dicts()]


def tables_of(figures: Figures, lineup: Lineup, contrasts: list[Contrast]) -> dict[str, Table]:
    """By name. One that has no rows is left out."""

    def values(label: str, group: str, metrics: Iterable[str] = PAPER) -> dict[str, float]:
        return {metric: figures.estimate(label, metric, group).value for metric in metrics}

    def returning(labels: Iterable[str]) -> list[dict[str, Any]]:
        tested = [label for label in labels if figures.has(label, "map")]
        return [{"model": label} | values(label, "returning") for label in tested]

    def by_stratum(metric: str) -> list[dict[str, Any]]:
        strata = figures.peopled(STRATA)
        return [
            {"model": label} | {n: figures.estimate(label, metric, n).value for n in strata}
            for label in ("ease", *map(TWO_P_TRADE.label, (0, *lineup.kappas)))
        ]

    chosen = lineup.chosen.get(EASE_TRADE)
    infused = [EASE_TRADE.label(kappa) for kappa in lineup.kappas]
    parts: dict[str, tuple[str, str, list[dict[str, Any]]]] = {
        "table1": (
            "Table 1: four proxies for what new users choose",
            "For new users; the last two columns are for returning ones. Higher Gini is more even.",
            [
                {"proxy": words}
                | values(proxy, "new")
                | {
                    f"returning_{metric}": value
                    for metric, value in values(proxy, "returning", ("map", "coverage")).items()
                }
                for proxy, words in PROXIES.items()
            ],
        ),
        "ks": (
            "The Kolmogorov–Smirnov test between proxies",
            "On the shares of the items that each touches, as the last window starts, with Holm's "
            "correction. A proxy with fewer events has coarser shares, which alone sets it apart.",
            [
                test._asdict() | {"proxy": PROXIES[test.proxy], "against": PROXIES[test.against]}
                for test in contrasts
            ],
        ),
        "figure2_map": (
            "Figure 2, left: MAP by items so far",
            "2P as κ varies, beside EASE. Plain 2p is stratum popularity.",
            by_stratum("map"),
        ),
        "figure2_coverage": (
            "Figure 2, middle: coverage by items so far",
            "A stratum with more users covers more, so compare within a column.",
            by_stratum("coverage"),
        ),
        "figure2_trade": (
            "Figure 2, right: accuracy against coverage",
            "Infused EASE as κ varies, for returning users.",
            returning(["ease", *infused] if infused else []),
        ),
        "table2": (
            "Table 2: EASE with Metadata Infusion",
            f"For returning users. On validation, this κ gave the most coverage for at most "
            f"{EASE_TRADE.price:.0%} of MAP, or else was the smallest tried.",
            _with_changes(returning([] if chosen is None else ["ease", EASE_TRADE.label(chosen)])),
        ),
        "table3": (
            "Table 3: B2P-BE against tuned baselines",
            f"For returning users. The paper does not have {OUTSIDER}.",
            returning([*BASELINES, "b2p", OUTSIDER]),
        ),
        "tuning": (
            "What tuning chose",
            "By MAP for returning users on the validation windows. b2p has ease as its backbone.",
            [
                {"model": name, "trials": len(tuning.trials)}
                | {"defaults": tuning.trials[0].value, "best": tuning.best.value}
                | {"settings": tuning.describe(tuning.best)}
                for name, tuning in lineup.tunings.items()
            ],
        ),
    }
    return {
        name: Table(title, caption, pl.DataFrame(rows).fill_nan(None))
        for name, (title, caption, rows) in parts.items()
        if rows
    }


def _with_changes(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """As shares of the first row's figures."""
    for row in rows[1:]:
        for metric in ("map", "coverage"):
            plain = rows[0][metric]
            row[f"{metric}_change"] = row[metric] / plain - 1 if plain else None
    return rows


def _cell(column: str, value: Any) -> str:
    if isinstance(value, float) and column.endswith("_change"):
        return change(value)
    if isinstance(value, float):
        return p_value(value) if column == "p_value" else figure(value)
    return f"{value:,}" if isinstance(value, int) else value or NONE
