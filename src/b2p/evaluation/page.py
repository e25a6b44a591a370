"""The report of an offline evaluation."""

import numpy as np

from b2p.evaluation.diversity import PRICE, Curve
from b2p.evaluation.result import Evaluation
from b2p.evaluation.samples import Sample
from b2p.evaluation.sections import LIMITS, by_history, card_of, judging, series_of, window_names
from b2p.evaluation.tables import diversity_table, figure_tables, window_table
from b2p.evaluation.window import SEGMENTS
from b2p.report import charts
from b2p.report.charts import Scale, Series
from b2p.report.numbers import counted, percent
from b2p.report.parts import (
    Beside,
    Block,
    Bullets,
    Chart,
    Facts,
    Folded,
    Key,
    Page,
    Ranking,
    Row,
    Section,
    Text,
)

_COVERAGE = Scale("Coverage: the share of the catalogue that is listed", percent=True)
_SEGMENT_COLOURS = ("#26456e", "#7fa8d1", "#e69f00")
_CHOSEN = "#16202e"
_CHOSEN_ON_THE_TEST = (
    "Small print is the gain in coverage, and the 95% interval of the change in MAP. A setting "
    "picked on these windows may cost a little more on others."
)
_AVERAGINGS = {
    "length": "Users averaged at each list length",
    "user": "Users averaged at each rate",
    "pooled": "One ranking of all users' scores",
}


def page_of(result: Evaluation, title: str) -> Page:
    verdict, keys = result.verdict, charts.keys_for(result.labels, result.baseline)
    sections = (
        by_history,
        trade_off,
        diversity,
        segments,
        roc_curves,
        figures,
        sample_lists,
        method,
    )
    return Page(
        title,
        f"{result.setup.data}. {result.summary}.",
        verdict.headline,
        [card_of(result, finding) for finding in verdict.findings],
        verdict.remarks,
        result.problems,
        [section(result, keys) for section in sections],
        verdict.for_whom,
    )


def trade_off(result: Evaluation, keys: dict[str, Key]) -> Section:
    metric, drawn = result.metric, []
    y = Scale(result.metrics[metric].title)
    if "coverage" in result.metrics and metric != "coverage":
        points = [
            series_of(result, key, [(metric, "all")])._replace(x=[result.value(label, "coverage")])
            for label, key in keys.items()
        ]
        caption = "Further right puts more of the catalogue to use."
        drawn.append(
            charts.curves("Accuracy and coverage", points, _COVERAGE, y, caption, points=True)
        )
    if len(result.windows) > 1:
        names = window_names(result)
        lines = [
            Series(key, result.figures.by_window(label, metric))
            for label, key in keys.items()
            if result.figures.has(label, metric)
        ]
        x_label = "Start of the window (UTC)" if result.windows[0].start else "Fold"
        caption = "A lead that holds in every window is more likely to last."
        drawn.append(charts.by_category("Window by window", names, lines, x_label, y, caption))
    return Section("Trade-off and stability", [Row(drawn)] if drawn else [])


def diversity(result: Evaluation, keys: dict[str, Key]) -> Section:
    def chart(curve: Curve) -> Chart:
        points, key = curve.points, keys[curve.label]
        accuracy, coverage = [p.map for p in points], [p.coverage for p in points]
        series = [Series(key, accuracy, x=coverage, names=[f"{p.diversity:g}" for p in points])]
        if choice := curve.choice:
            label = f"diversity={choice.diversity:g}: the most coverage for {PRICE:.0%} of MAP"
            series.append(Series(Key(label, _CHOSEN, "diamond"), [choice.map], x=[choice.coverage]))
        title = "MAP against coverage as diversity rises"
        caption = "Each point is a setting of the same fitted model."
        return charts.curves(title, series, _COVERAGE, Scale("MAP"), caption, points=True)

    blocks: list[Block] = []
    for curve in result.diversity_curves:
        blocks += [Text(curve.text), Beside(chart(curve), diversity_table(curve))]
    if blocks:
        blocks.append(Text(_CHOSEN_ON_THE_TEST))
    return Section("The diversity setting", blocks)


def segments(result: Evaluation, keys: dict[str, Key]) -> Section:
    chosen = np.sum([(facts.on_head, facts.on_tail, facts.on_new) for facts in result.windows], 0)
    head, tail, new = chosen = chosen / chosen.sum()
    drawn = []
    if all(f"share:{name}" in result.metrics for name in SEGMENTS):
        bars = [
            Series(
                Key(name, colour, "square"),
                [share, *(result.value(label, f"share:{name}") for label in keys)],
            )
            for name, colour, share in zip(SEGMENTS, _SEGMENT_COLOURS, chosen, strict=True)
        ]
        x = Scale("Share of the choices, or of the lists", percent=True)
        drawn.append(charts.stacked("What is chosen and shown", ["users' choices", *keys], bars, x))
    names = [name for name, share in zip(SEGMENTS, chosen, strict=True) if share]
    if all(f"recall:{name}" in result.metrics for name in names):
        wanted = [(f"recall:{name}", "all") for name in names]
        series = [series_of(result, key, wanted) for key in keys.values()]
        y = Scale("Recall: choices that were listed", percent=True)
        drawn.append(charts.by_category("What is found", names, series, "Items", y, bars=True))
    text = (
        f"Head items are the most popular, which together hold half of the training interactions. "
        f"They got {percent(head)} of the test choices, and the tail {percent(tail)}. New items "
        f"have no event in training, and got {percent(new)}."
    )
    if new:
        text += " A model cannot list one that the catalogue did not yet hold; it counts as a miss."
    return Section("Head, tail and new items", [Text(text), Row(drawn)])


def roc_curves(result: Evaluation, keys: dict[str, Key]) -> Section:
    frame = result.roc()
    if frame.is_empty():
        return Section("ROC curves", [])

    def chart(averaging: str, log: bool) -> Chart:
        series = []
        for (label,), curve in frame.filter(averaging=averaging).group_by(
            "model", maintain_order=True
        ):
            false, true = curve["false_positive_rate", "true_positive_rate"].to_numpy().T
            key = keys[label]
            if not log:
                key = key._replace(label=f"{label} ({np.trapezoid(true, false):.2f})")
            series.append(Series(key, true[log:], x=false[log:]))
        x = Scale("Share of the other candidates listed", percent=True, log=log)
        y = Scale("Share of the choices listed", percent=True)
        title = "The same, magnifying short lists" if log else _AVERAGINGS[averaging]
        caption = "" if log else "In brackets, the area under each. The dotted line is guessing."
        return charts.curves(title, series, x, y, caption, chance=True)

    users = min(record.curve_users for record in result.records.values())
    total = result.figures.users("all")
    who = f"a random {users:,} of the {total:,}" if users < total else f"all {total:,}"
    text = (
        "As a list grows it holds more of what the user chose, and more of what they did not. "
        f"Only the far left matters for a list of {result.setup.k}. These curves are of {who} "
        "test users. A straight stretch is items that a model cannot tell apart."
    )
    others = Folded("Other ways to average", [Row([chart("user", False), chart("pooled", False)])])
    return Section(
        "ROC curves", [Text(text), Row([chart("length", False), chart("length", True)]), others]
    )


def figures(result: Evaluation, keys: dict[str, Key]) -> Section:
    text = "Small print is the 95% interval. The best figure for accuracy in a column is bold."
    return Section("All figures", [Text(text), *figure_tables(result, keys)])


def sample_lists(result: Evaluation, keys: dict[str, Key]) -> Section:
    def folded(sample: Sample) -> Folded:
        def some(titles: list[str], more: int) -> str:
            return " · ".join(titles + [f"and {more:,} more"] * bool(more)) or "Nothing"

        facts = [
            ("Had before", some(sample.latest, sample.history - len(sample.latest))),
            ("Went on to choose", some(sample.chosen, sample.more_chosen)),
        ]
        lists = Row([Ranking(label, sample.lists[label], key) for label, key in keys.items()])
        summary = f"A {sample.kind} user"
        summary += f", with {counted(sample.history, 'item')}" * bool(sample.history)
        return Folded(summary, [Facts(facts), lists], open=sample is result.samples[-1])

    text = "The tops of the lists of users drawn at random from the last window. Ticks are hits."
    blocks = [folded(sample) for sample in result.samples]
    return Section("Sample lists", [Text(text), *blocks] if blocks else [])


def method(result: Evaluation, keys: dict[str, Key]) -> Section:
    setup = result.setup
    facts = [("Split", setup.split.capitalize()), *judging(setup)]
    settings = [(label, record.described) for label, record in result.records.items()]
    meanings = {
        metric.name: (metric.title.split(" (")[0], metric.meaning)
        for metric in result.metrics.values()
    }
    limits = list(LIMITS)
    if result.windows[0].start is None:
        limits.append("This split ignores time, so models may learn from events after the test's.")
    if setup.decoys:
        limits.append("Ranking among decoys is easier, and may put models in a different order.")
    return Section(
        "Method and limits",
        [
            Bullets(limits),
            Facts(facts),
            window_table(result),
            *([Bullets(result.notes)] if result.notes else []),
            Folded("The models' settings", [Facts(settings)]),
            Folded("What the metrics mean", [Facts(list(meanings.values()))]),
        ],
    )
