"""The findings as tables, for the terminal and the page alike."""

from collections.abc import Sequence
from functools import partial
from math import isnan, sqrt

import numpy as np

from b2p.experiments.survey.confirmatory import Confirmation
from b2p.experiments.survey.exploratory import SALIENT, Exploration
from b2p.experiments.survey.findings import Findings
from b2p.experiments.survey.structural import Effect
from b2p.experiments.survey.verdict import RELIABLE
from b2p.metrics.estimates import mean_of
from b2p.report.numbers import NONE, fixed, interval
from b2p.report.parts import Cell, Table


def means(found: Findings) -> Table:
    by_metric = found.means()
    rows: list[list[Cell | str]] = [
        [metric, *(Cell(fixed(m.value), interval(*m.interval, False)) for m in own.values())]
        for metric, own in by_metric.items()
    ]
    sizes = [group.sum() for group in found.sample.groups.values()] or [len(found.sample)]
    rows.append(["participants", *(f"{size:,}" for size in sizes)])
    return Table("Means, with 95% intervals", ["Mean", *next(iter(by_metric.values()))], rows)


def comparisons(found: Findings) -> Table:
    rows: list[list[Cell | str]] = [
        [
            f"{one.variant}: {one.metric}",
            Cell(fixed(one.difference, True), strong=one.outcome in ("higher", "lower")),
            interval(one.low, one.high),
            fixed(one.cohens_d, True),
            _p(one.adjusted_p_value),
        ]
        for one in found.comparisons
    ]
    against = f"Against {next(iter(found.sample.groups), '')}"
    header = [against, "difference", "95% interval", "Cohen's d", "Holm's p"]
    return Table("Differences from the control", header, rows)


def reliability(found: Findings) -> Table:
    rows: list[list[Cell | str]] = [
        [
            name,
            str(len(one.without)),
            Cell(fixed(one.alpha), tone="bad" if one.alpha < RELIABLE else "neutral"),
            interval(one.low, one.high, False),
            fixed(found.omega(name)),
            fixed(found.ave(name)),
        ]
        for name, one in found.reliability.items()
    ]
    header = ["Reliability", "statements", "α", "95% interval", "ω", "AVE"]
    return Table("Each construct", header, rows)


def statements(found: Findings) -> Table:
    rows: list[list[Cell | str]] = []
    model = found.confirmation
    for one in found.sample.statements:
        values, own = found.sample.ratings[one.id], found.reliability[one.construct]
        loading = NONE if model is None else fixed(model.loadings[one.id])
        error = "" if model is None else f"SE {fixed(model.errors[one.id])}"
        rows.append(
            [
                Cell(one.id + " (reversed)" * one.reversed, one.text),
                Cell(loading, error),
                fixed(own.with_rest[one.id]),
                fixed(own.without[one.id]),
                fixed(mean_of(values).value),
                f"{np.isfinite(values).sum():,}",
            ]
        )
    header = ["Statement", "loading", "r with rest", "α without", "mean", "answers"]
    return Table("Each statement, after reversing", header, rows)


def fits(found: Findings) -> Table:
    models = {"confirmatory": found.confirmation, "structural": found.structure}
    precise = partial(fixed, decimals=3)
    rows: list[list[Cell | str]] = []
    for name, fit in ((name, model.fit) for name, model in models.items() if model):
        chi2, cfi, tli, srmr = map(precise, (fit.chi2, fit.cfi, fit.tli, fit.srmr))
        ends = f"{precise(fit.rmsea_low)} to {precise(fit.rmsea_high)}" if fit.df else ""
        rmsea = Cell(precise(fit.rmsea), ends)
        rows.append([name, chi2, str(fit.df), _p(fit.p_value), cfi, tli, rmsea, srmr])
    header = ["Model", "χ²", "df", "p", "CFI", "TLI", "RMSEA", "SRMR"]
    return Table("Fit, with RMSEA's 90% interval", header, rows)


def correlations(model: Confirmation) -> Table:
    rows: list[list[Cell | str]] = []
    for name, row in model.correlations.items():
        root = Cell(fixed(sqrt(model.ave[name])), strong=True)
        rows.append([name, *(root if other == name else fixed(r) for other, r in row.items())])
    caption = "Correlations of the constructs, with √AVE on the diagonal"
    return Table(caption, ["Construct", *model.correlations], rows)


def pattern(found: Exploration) -> Table:
    rows: list[list[Cell | str]] = [
        [
            id,
            *(Cell(fixed(size), strong=abs(size) >= SALIENT) for size in loadings),
            fixed(found.communalities[id]),
        ]
        for id, loadings in found.loadings.items()
    ]
    return Table("Loadings after rotation", ["Exploratory", *found.factors, "h²"], rows)


def effects(name: str, chosen: Sequence[Effect]) -> Table:
    rows: list[list[Cell | str]] = [
        [
            one.label,
            Cell(fixed(one.estimate, True), strong=one.clear),
            interval(one.low, one.high),
            _p(one.p_value),
        ]
        for one in chosen
    ]
    return Table(f"{name}s, in standard deviations", [name, "size", "95% interval", "p"], rows)


def _p(p: float) -> str:
    return NONE if isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"
