"""The report of a user study: what differs, why, and how far the statements can be trusted."""

from math import isnan

import numpy as np

from b2p.experiments.survey import tables, verdict
from b2p.experiments.survey.diagram import path_diagram
from b2p.experiments.survey.findings import Findings
from b2p.experiments.survey.result import SurveyAnalysis
from b2p.report import charts
from b2p.report.charts import Scale, Series
from b2p.report.numbers import counted, fixed, interval, p_value
from b2p.report.parts import (
    Beside,
    Block,
    Bullets,
    Card,
    Facts,
    Folded,
    Key,
    Page,
    Section,
    Text,
    Tone,
)

_METHOD = (
    "A construct's score is the mean of its statements, after reversing. Conditions are compared "
    "by Welch's t-test, with Holm's correction over all comparisons. Each interval stands alone.",
    "The models take answers as numbers and are fitted by maximum likelihood. Blanks are taken as "
    "missing at random. Standard errors assume no normal distribution, but χ² does.",
    "Only the condition is assigned. A path from a construct is a correlation read in the "
    "direction that the questionnaire gave it, and something unmeasured may lie behind both ends.",
    "People who answer a questionnaire are seldom typical of those who do not.",
)
_TERMS = (
    ("α and ω", "The share of a score's variance that is not noise. From 0.7 is usual."),
    ("AVE", "The share of its statements' variance that a construct explains. From 0.5 is usual."),
    ("Loading", "How closely a statement follows its construct, from 0 to 1."),
    ("Fit", "Good with CFI from 0.95, RMSEA up to 0.06 and SRMR up to 0.08. These are customs."),
    ("h²", "The share of a statement's variance that all factors explain together."),
)
_TONES: dict[str, Tone] = {"higher": "good", "lower": "bad"}
_BANDS = {"Low end": "#d55e00", "Low": "#f0b48a", "Middle": "#c5cad3"}
_BANDS |= {"High": "#8cc1e0", "High end": "#0072b2"}


def page_of(analysis: SurveyAnalysis, title: str) -> Page:
    found = analysis.findings
    notes = [Bullets(analysis.notes)] if analysis.notes else []
    return Page(
        title,
        analysis.summary,
        analysis.verdict,
        _cards(found),
        verdict.remarks(found),
        analysis.problems,
        [
            Section("Scores", _scores(found)),
            Section("Paths", _paths(found)),
            Section("Reliability", _reliability(found)),
            Section("Factors", _factors(found)),
            Section("Notes", notes),
            Section("Method and limits", [Bullets(_METHOD), Facts(_TERMS)]),
        ],
    )


def _cards(found: Findings) -> list[Card]:
    if found.comparisons:
        return [
            Card(
                one.metric,
                fixed(one.difference, True),
                one.outcome.capitalize(),
                [interval(one.low, one.high), p_value(one.adjusted_p_value)],
                _TONES.get(one.outcome, "neutral"),
                f"{one.variant} against {one.control}",
            )
            for one in found.comparisons
            if one.metric in found.reliability
        ]
    return [
        Card(
            name,
            f"α {fixed(one.alpha)}",
            "Reliable" if one.alpha >= verdict.RELIABLE else "Doubtful",
            [interval(one.low, one.high, False)],
            "good" if one.alpha >= verdict.RELIABLE else "bad",
        )
        for name, one in found.reliability.items()
        if not isnan(one.alpha)
    ]


def _scores(found: Findings) -> list[Block]:
    if not (scored := [one for one in found.comparisons if one.metric in found.reliability]):
        return [tables.means(found)]
    names, series = list(found.reliability), []
    for variant, key in charts.keys_for(list(found.sample.groups)[1:]).items():
        own = {o.metric: (o.difference, o.low, o.high) for o in scored if o.variant == variant}
        series.append(Series(key, *np.transpose([own.get(name, [np.nan] * 3) for name in names])))
    axis = Scale(f"Points above {scored[0].control}")
    chart = charts.differences(
        "Against the control", names, series, axis, "Bars are 95% intervals."
    )
    return [Beside(chart, tables.means(found)), tables.comparisons(found)]


def _paths(found: Findings) -> list[Block]:
    if not (model := found.structure):
        return []
    units = "A path is the change in its target, in standard deviations, for one of its source"
    units += ", or for being in a condition and not the control." if model.treatments else "."
    blocks: list[Block] = [
        Text(units),
        Beside(
            path_diagram(model, found.reliability), tables.effects("Path", model.of_kind("direct"))
        ),
    ]
    if ways := model.of_kind("route"):
        sums = [
            tables.effects("Summed indirect effect", model.of_kind("indirect")),
            tables.effects("Total effect", model.of_kind("total")),
        ]
        blocks += [tables.effects("Indirect effect", ways), Folded("Over all routes", sums)]
    return blocks


def _reliability(found: Findings) -> list[Block]:
    scale, ratings = found.questionnaire.scale, found.sample.matrix()
    side = (2 * ratings - scale.lowest - scale.highest) / (scale.highest - scale.lowest)
    bands = np.sign(side) * np.where(np.abs(side) == 1, 2, 1)
    series = [
        Series(Key(label, colour, "square"), (bands == band).sum(0) / np.isfinite(bands).sum(0))
        for band, (label, colour) in enumerate(_BANDS.items(), -2)
        if (bands == band).any()
    ]
    chart = charts.stacked(
        "Where the answers fall on the scale",
        list(found.sample.ratings),
        series,
        Scale("Answers", percent=True),
        "After reversing, so that high is always more of the construct.",
    )
    return [tables.reliability(found), tables.statements(found), chart]


def _factors(found: Findings) -> list[Block]:
    blocks: list[Block] = [tables.fits(found)] if found.confirmation or found.structure else []
    if found.confirmation and len(found.reliability) > 1:
        blocks.append(tables.correlations(found.confirmation))
    if explored := found.exploration:
        keys = charts.keys_for(["The answers", "Shuffled answers"], "Shuffled answers")
        lines = map(Series, keys.values(), (explored.eigenvalues, explored.by_chance))
        scree = charts.by_category(
            "How many factors the answers hold",
            [str(at + 1) for at in range(len(explored.eigenvalues))],
            list(lines),
            "Factor",
            Scale("Eigenvalue"),
            f"Above the grey line: {counted(explored.suggested_factors, 'factor')}. KMO is "
            f"{fixed(explored.kmo)}. Bartlett's test: {p_value(explored.bartlett_p_value)}.",
        )
        blocks.append(Beside(scree, tables.pattern(explored)))
    return blocks
