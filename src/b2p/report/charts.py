"""Charts as inline SVG, drawn at a size that reads on a phone and scales up to half a page.

Text stays text, so that the browser sets it in any script. NaN values are not drawn.
"""

import io
import itertools
import re
import textwrap
import threading
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from b2p.report.parts import Chart, Key
from b2p.text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the distinction.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a4c9c")
SHAPES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D"}
GREY = "#4b5563"

_WIDTH, _HEIGHT = 4.5, 3.0  # inches
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # A label may hold dollar signs.
    "font.size": 9,
    "axes.axisbelow": True,
    "axes.edgecolor": "#c5cad3",
    "axes.labelcolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.grid": True,
    "grid.color": "#e9ecf0",
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    **{f"{axis}tick.{part}": GREY for axis in "xy" for part in ("color", "labelcolor")},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}
_drawing = threading.Lock()  # Matplotlib's settings are global.


class Scale(NamedTuple):
    label: str
    percent: bool = False
    log: bool = False


class Series(NamedTuple):
    """Values, and optionally the ends of their intervals."""

    key: Key
    values: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    x: ArrayLike | None = None  # where a chart has a numeric axis for them
    names: Sequence[str] = ()  # to write beside the points of a curve


def keys_for(labels: Iterable[str], baseline: str | None = None) -> dict[str, Key]:
    """A colour and shape for each label, to use in every chart. The baseline is grey."""
    styles = zip(itertools.cycle(COLOURS), itertools.cycle(SHAPES))
    return {
        label: Key(label, GREY, "diamond") if label == baseline else Key(label, *next(styles))
        for label in labels
    }


def by_category(
    title: str,
    names: Sequence[str],
    series: Sequence[Series],
    x: str,
    y: Scale,
    caption: str = "",
    *,
    bars: bool = False,
) -> Chart:
    """A line for each series over ordered categories, or `bars`, with intervals side by side."""
    span = 0.8 if bars else 0.4 * any(one.low is not None for one in series)

    def draw(axes: Axes) -> None:
        for shift, one in zip(_shifts(len(series), span), series, strict=True):
            places = np.arange(len(names)) + shift
            if one.low is not None and one.high is not None:
                colour = "black" if bars else one.key.colour
                axes.vlines(places, one.low, one.high, colour, alpha=0.45, linewidth=1.1)
            if bars:
                axes.bar(places, one.values, 0.9 * span / max(len(series), 3), color=one.key.colour)
            else:
                axes.plot(places, one.values, **_marks(one.key))
        shown = range(0, len(names), -(-len(names) // (7 if len(max(names, key=len)) < 8 else 4)))
        axes.set_xticks(shown, [printable(names[at]) for at in shown])
        axes.set_xlim(-0.5, len(names) - 0.5)
        axes.set_xlabel(printable(x))
        axes.grid(False, axis="x")
        _scale(axes, axes.yaxis, y, from_zero=True)

    return _chart(title, draw, series, caption)


def differences(
    title: str, names: Sequence[str], series: Sequence[Series], x: Scale, caption: str = ""
) -> Chart:
    """A band for each category, in which each series has a point and its interval, about zero."""

    def draw(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=1)
        for shift, one in zip(_shifts(len(series), 0.75), series, strict=True):
            places = np.arange(len(names)) + shift
            if one.low is not None and one.high is not None:
                axes.hlines(places, one.low, one.high, one.key.colour)
            axes.plot(one.values, places, linestyle="", **_marks(one.key))
        for band in range(0, len(names), 2):
            axes.axhspan(band - 0.5, band + 0.5, color="#f5f7f9", zorder=0, linewidth=0)
        _name_rows(axes, names)
        _scale(axes, axes.xaxis, x, signed=True)

    return _chart(title, draw, series, caption, max(_HEIGHT, 0.11 * len(series) * len(names)))


def over_time(
    title: str, names: Sequence[str], series: Sequence[Series], x: str, y: Scale, caption: str = ""
) -> Chart:
    """A line for each series over periods, in the band of its interval, about zero."""

    def draw(axes: Axes) -> None:
        places = np.arange(len(names))
        axes.axhline(0, color=GREY, linewidth=1)
        for one in series:
            if one.low is not None and one.high is not None:
                axes.fill_between(places, one.low, one.high, color=one.key.colour, alpha=0.15, lw=0)
            axes.plot(places, one.values, **_marks(one.key))
        shown = range(0, len(names), -(-len(names) // 7))
        axes.set_xticks(shown, [printable(names[at]) for at in shown])
        axes.set_xlabel(printable(x))
        _scale(axes, axes.yaxis, y, signed=True)

    return _chart(title, draw, series, caption)


def curves(
    title: str,
    series: Sequence[Series],
    x: Scale,
    y: Scale,
    caption: str = "",
    *,
    points: bool = False,
    chance: bool = False,
) -> Chart:
    """Each series against its `x`. With `points` they are marked, and one alone is a scatter.

    `chance` adds the line y = x.
    """

    def draw(axes: Axes) -> None:
        for one in series:
            across, marks = np.asarray(one.x), _marks(one.key)
            if one.low is not None and one.high is not None:
                axes.vlines(across, one.low, one.high, one.key.colour, alpha=0.45)
            marks |= {"markersize": 7 if across.size == 1 else 4.5} if points else {"marker": ""}
            axes.plot(across, one.values, **marks)
        if chance:
            same = np.asarray(series[0].x)
            axes.plot(same, same, color="#9aa1ad", linewidth=1, linestyle=":")
        _scale(axes, axes.xaxis, x, from_zero=True)
        _scale(axes, axes.yaxis, y, from_zero=True)
        for one in series:
            _name_points(axes, one)

    return _chart(title, draw, series, caption)


def stacked(
    title: str, names: Sequence[str], series: Sequence[Series], x: Scale, caption: str = ""
) -> Chart:
    """A bar for each category, divided among the series."""

    def draw(axes: Axes) -> None:
        left = np.zeros(len(names))
        for one in series:
            widths = np.nan_to_num(np.asarray(one.values, np.float64))
            axes.barh(range(len(names)), widths, 0.62, left, color=one.key.colour)
            left = left + widths
        _name_rows(axes, names)
        _scale(axes, axes.xaxis, x, from_zero=True)

    return _chart(title, draw, series, caption, max(_HEIGHT, 0.35 * len(names)))


def _chart(
    title: str,
    draw: Callable[[Axes], None],
    series: Sequence[Series],
    caption: str,
    height: float = _HEIGHT,
) -> Chart:
    text = io.StringIO()
    # The salt keeps one input's page the same from run to run, and its charts' ids apart.
    salt = str(zlib.crc32(repr((title, series)).encode()))
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    style: dict[Any, Any] = defaults | _STYLE | {"svg.hashsalt": salt}
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has its own fonts.
        figure = Figure((_WIDTH, height))
        figure.set_layout_engine("tight", pad=0.4)
        draw(figure.add_subplot())
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=blank)
    svg = text.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    return Chart(title, Markup(" ".join(svg.split())), [one.key for one in series], caption)


def _marks(key: Key) -> dict[str, Any]:
    return {"color": key.colour, "marker": SHAPES[key.shape], "clip_on": False}


def _shifts(count: int, span: float) -> list[float]:
    return [(at - (count - 1) / 2) * span / max(count, 3) for at in range(count)]


def _name_points(axes: Axes, series: Series) -> None:
    """Below and to the left, which a falling curve leaves free. Crowded points go unnamed."""
    points = np.column_stack([np.asarray(series.x), np.asarray(series.values)])
    named: list[ArrayLike] = []
    for name, point in zip(series.names, points, strict=False):
        place = axes.transLimits.transform(point)
        if all((np.abs(place - other) > (0.07, 0.06)).any() for other in named):
            named.append(place)
            style: dict[str, Any] = {"ha": "right", "va": "top", "color": GREY, "size": 8}
            axes.annotate(printable(name), point, (-2, -4), textcoords="offset points", **style)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    wrapped = [textwrap.fill(printable(name), 16, max_lines=2, placeholder="…") for name in names]
    axes.set_yticks(range(len(names)), wrapped)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")


def _scale(
    axes: Axes, axis: Axis, scale: Scale, from_zero: bool = False, signed: bool = False
) -> None:
    def tick(value: float, _: int) -> str:
        number = f"{value * (100 if scale.percent else 1):{'+' if signed and value else ''},g}"
        return number.replace("-", "−") + "%" * scale.percent

    name = "x" if axis is axes.xaxis else "y"
    axis.set_label_text(printable(scale.label))
    if scale.log:
        axes.set(**{f"{name}scale": "log"})
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        low, high = axis.get_data_interval()
        if from_zero and high >= 0:
            axes.set(**{f"{name}lim": (min(low, 0), 1.05 * high or 1)})
    axis.set_major_formatter(FuncFormatter(tick))
