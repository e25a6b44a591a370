"""The tables of an offline evaluation's report."""

from collections.abc import Iterable
from math import isnan

from b2p.evaluation.diversity import Curve
from b2p.evaluation.groups import KINDS, STRATA
from b2p.evaluation.measures import Metric
from b2p.evaluation.result import Evaluation
from b2p.evaluation.verdict import Finding
from b2p.evaluation.window import SEGMENTS
from b2p.report.numbers import NONE, change, counted, figure, p_value, percent
from b2p.report.parts import Block, Cell, Folded, Key, Table


def figure_table(
    result: Evaluation, keys: dict[str, Key], caption: str, columns: dict[str, tuple[str, str]]
) -> Table:
    """A row for each model. `columns` gives each heading's metric and group."""
    rows = [[Cell(label, key=key)] for label, key in keys.items()]
    for metric, group in columns.values():
        figures = [result.bounded(label, metric, group) for label in keys]
        direction = result.metrics[metric].direction
        scores = [value * direction for value, _, _ in figures if not isnan(value)]
        for row, (value, low, high) in zip(rows, figures, strict=True):
            best = len(set(scores)) > 1 and value * direction == max(scores)
            interval = "" if isnan(high) or low == high else f"{figure(low)}–{figure(high)}"
            row.append(Cell(figure(value), interval, best))
    return Table(caption, ["Model", *columns], rows)


def figure_tables(result: Evaluation, keys: dict[str, Key]) -> list[Block]:
    def family(metric: Metric) -> str:
        if metric.among(SEGMENTS):
            return "Head, tail and new items"
        return "Accuracy" if metric.direction else "Beyond accuracy"

    families: dict[str, dict[str, tuple[str, str]]] = {}
    for name, metric in result.metrics.items():
        families.setdefault(family(metric), {})[metric.title] = (name, "all")

    def by_group(groups: Iterable[str]) -> list[Block]:
        users = {group: count for group in groups if (count := result.figures.users(group))}
        headings = {f"{g.capitalize()} ({counted(count, 'user')})": g for g, count in users.items()}
        return [
            figure_table(result, keys, metric.title, {h: (name, g) for h, g in headings.items()})
            for name, metric in result.metrics.items()
        ]

    return [
        *(figure_table(result, keys, name, columns) for name, columns in families.items()),
        Folded("Every metric for new, cold and regular users", by_group(KINDS)),
        Folded("Every metric by the number of items that users had", by_group(STRATA)),
    ]


def comparison_table(result: Evaluation, keys: dict[str, Key]) -> Table:
    cells: dict[str, dict[str, Cell]] = {}
    for test in result.tests():
        found = Finding.of(test, result.figures)
        cell = Cell(found.size, p_value(test.p_value), tone=found.tone)
        if found.outcome == "too few":
            cell = Cell(NONE, f"only {counted(test.users, 'user')}")
        cells.setdefault(test.model, {})[test.group] = cell._replace(strong=cell.tone != "neutral")
    groups = list(next(iter(cells.values())))
    return Table(
        f"{result.metrics[result.metric].title} against {result.baseline}, in bold where clear",
        ["Model", *(f"{group.capitalize()} users" for group in groups)],
        [[Cell(label, key=keys[label]), *row.values()] for label, row in cells.items()],
    )


def diversity_table(curve: Curve) -> Table:
    rows = []
    for point in curve.points:
        ends = point.map_change_low, point.map_change_high
        interval = " to ".join(map(change, ends)) if ends[0] < ends[1] else ""
        coverage, accuracy = percent(point.coverage), figure(point.map)
        gained = change(point.coverage_change) * bool(point.diversity)
        accuracy += f" ({change(point.map_change)})" * bool(point.diversity)
        cells = [Cell(f"{point.diversity:g}"), Cell(coverage, gained), Cell(accuracy, interval)]
        rows.append([cell._replace(strong=point is curve.choice) for cell in cells])
    return Table(f"{curve.label} at each setting", ["Diversity", "Coverage", "MAP"], rows)


def window_table(result: Evaluation, caption: str = "The windows") -> Table:
    header = ["Training events", "Catalogue", "Test users", "New users", "Choices", "Of new items"]
    rows = [
        [
            Cell(f"{facts.start:%Y-%m-%d %H:%M}" if facts.start else str(at)),
            *(Cell(f"{count:,}") for count in (facts.train_events, facts.catalogue, facts.users)),
            Cell(f"{facts.new_users:,}", percent(facts.new_users / facts.users)),
            Cell(f"{facts.relevant:,}"),
            Cell(f"{facts.on_new:,}", counted(facts.new_items, "item")),
        ]
        for at, facts in enumerate(result.windows, 1)
    ]
    return Table(caption, ["From (UTC)" if result.windows[0].start else "Fold", *header], rows)
