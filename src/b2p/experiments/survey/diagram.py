"""The structural model as a picture. Causes lie above their effects, which suits a phone."""

import textwrap
from collections.abc import Collection

import numpy as np
from markupsafe import Markup

from b2p.experiments.survey.paths import ancestors
from b2p.experiments.survey.structural import Effect, Structure
from b2p.kernels.arrays import Doubles, Mask
from b2p.report.charts import COLOURS
from b2p.report.numbers import fixed
from b2p.report.parts import Chart, Key
from b2p.text import printable

_HALF = np.array([52.0, 22.0])  # of a box
_COLUMN, _ROW, _NARROWEST = 116, 112, 400
_BENDS = [0, *(side * size for size in range(20, 800, 20) for side in (1, -1))]
_ALONG = np.linspace(0, 1, 201)[:, None]
_KEYS = [Key("Raises", COLOURS[0]), Key("Lowers", COLOURS[1]), Key("Not clear", "#7b8494")]


def path_diagram(structure: Structure, constructs: Collection[str]) -> Chart:
    paths = structure.of_kind("direct")
    places = _places(paths)
    lines, labels = [], []
    extent = [place + way * _HALF for place in places.values() for way in (1, -1)]
    taken: list[Doubles] = []
    curves = [_curve(path, places) for path in paths]
    for path, curve in zip(paths, curves, strict=True):
        key = _KEYS[int(path.estimate < 0) if path.clear else 2]
        lines.append(_arrow(curve, path, key.colour))
        taken.append(spot := _free_spot(curve, curves, taken))
        style = f'fill="{key.colour}" stroke="#fff" stroke-width="5" paint-order="stroke"'
        labels.append(_text(spot, fixed(path.estimate, True), Markup(style)))
        extent += [curve.min(axis=0) - (20, 0), curve.max(axis=0) + np.array([20, 0])]
    boxes = [
        _box(name, place, name in constructs, structure.explained.get(name))
        for name, place in places.items()
    ]
    low, high = np.min(extent, axis=0) - 4, np.max(extent, axis=0) + 4
    width = max(high[0] - low[0], _NARROWEST)
    view = f"{(low[0] + high[0] - width) / 2:.0f} {low[1]:.0f} {width:.0f} {high[1] - low[1]:.0f}"
    svg = Markup('<svg viewBox="{}" font-size="12" text-anchor="middle">{}</svg>')
    caption = "Rounded boxes are constructs, and square ones are observed."
    return Chart(
        "The model", svg.format(view, Markup().join(lines + boxes + labels)), _KEYS, caption
    )


def _places(paths: list[Effect]) -> dict[str, Doubles]:
    depths: dict[str, int] = {}
    for name, causes in ancestors([(path.source, path.target) for path in paths]).items():
        depths[name] = 1 + max((depths[cause] for cause in causes), default=-1)
    places = {}
    for name, depth in depths.items():
        row = [other for other in depths if depths[other] == depth]
        step = max(_COLUMN, 0.72 * _NARROWEST / max(len(row) - 1, 1))
        places[name] = np.array([(row.index(name) - (len(row) - 1) / 2) * step, depth * _ROW])
    return places


def _curve(path: Effect, places: dict[str, Doubles]) -> Doubles:
    """Points of the straightest arc that misses the other boxes, from one rim to the other."""
    start, end = places[path.source], places[path.target]
    others = [place for name, place in places.items() if name not in (path.source, path.target)]
    line = start + _ALONG * (end - start)
    outward = np.array([1 if start[0] + end[0] >= 0 else -1, 0])
    arcs = (line + 2 * _ALONG * (1 - _ALONG) * bend * outward for bend in _BENDS)
    curve = min(arcs, key=lambda arc: sum(_inside(arc, box, 6).sum() for box in others))
    return np.compress(~_inside(curve, start, 0) & ~_inside(curve, end, 2), curve, axis=0)


def _inside(points: Doubles, centre: Doubles, margin: float) -> Mask:
    inside: Mask = (np.abs(points - centre) < _HALF + margin).all(axis=1)
    return inside


def _free_spot(curve: Doubles, curves: list[Doubles], taken: list[Doubles]) -> Doubles:
    """Where along a curve its label is clear of other labels and, if it can be, of other curves."""

    def clashes(spot: Doubles) -> tuple[int, int]:
        labels = [other for other in taken if (np.abs(spot - other) < (38, 14)).all()]
        lines = [line for line in curves if (np.abs(spot - line) < (20, 9)).all(axis=1).any()]
        return len(labels), len(lines)

    shares = 0.45, 0.55, 0.35, 0.65, 0.25, 0.75, 0.17
    spots: list[Doubles] = [curve[int(share * len(curve))] for share in shares]
    return min(spots, key=clashes)


def _arrow(curve: Doubles, path: Effect, colour: str) -> Markup:
    tip, back = curve[-1], curve[-4] - curve[-1]
    back = 9 * back / np.linalg.norm(back)
    wing = np.array([-back[1], back[0]]) / 2
    shaft = curve[np.linalg.norm(curve - tip, axis=1) > 6]
    return Markup(
        '<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{:.1f}" '
        'stroke-dasharray="{}"/><polygon points="{}" fill="{colour}"/>'
    ).format(
        _points([*shaft[:-1:8], shaft[-1]]),
        1 + 2.5 * min(abs(path.estimate), 1) * path.clear,
        "none" if path.clear else "4 3",
        _points([tip, tip + back + wing, tip + back - wing]),
        colour=colour,
    )


def _box(name: str, centre: Doubles, construct: bool, explained: float | None) -> Markup:
    lines = textwrap.wrap(printable(name), 15, max_lines=2, placeholder="…")
    lines += [] if explained is None else [f"R² {fixed(explained)}"]
    box = Markup(
        '<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="{}" fill="#f5f7f9" '
        'stroke="#566072"/>'
    ).format(*(centre - _HALF), *(2 * _HALF), _HALF[1] if construct else 2)
    for at, line in enumerate(lines):
        small = explained is not None and at == len(lines) - 1
        style = Markup('fill="#566072" font-size="10"' if small else 'fill="#16202e"')
        box += _text(centre + np.array([0, 13 * (at - (len(lines) - 1) / 2)]), line, style)
    return box


def _text(centre: Doubles, text: str, style: Markup) -> Markup:
    return Markup('<text x="{:.0f}" y="{:.0f}" dy=".35em" {}>{}</text>').format(
        *centre, style, text
    )


def _points(points: list[Doubles]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
