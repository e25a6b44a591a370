"""Comparisons in words, the same on a terminal and in a page."""

import math

from b2p.experiments.analysis.comparisons import Comparison
from b2p.experiments.analysis.contrasts import Intervals
from b2p.experiments.analysis.sample import Kind
from b2p.report.numbers import NONE, change, counted, figure, p_value


def span(days: float) -> str:
    days = float(days)
    if days < 1 / 12:
        return counted(math.ceil(days * 1440), "minute")
    if days < 1:
        return counted(round(days * 24), "hour")
    return counted(round(days), "day") if round(days, 1).is_integer() else f"{days:,.1f} days"


def level(value: float, kind: Kind) -> str:
    return f"{value:.2%}" if kind == "conversion" and not math.isnan(value) else figure(value)


def size(test: Comparison) -> str:
    """The lift, or the difference where the control's figure is not above zero."""
    lift = test.contrast.lift
    return figure(test.contrast.difference, True) if math.isnan(lift) else change(lift)


def ends(intervals: Intervals) -> str:
    if not math.isnan(intervals.lift[0]):
        return " to ".join(map(change, intervals.lift))
    if math.isnan(intervals.difference[0]):
        return NONE
    return " to ".join(figure(end, True) for end in intervals.difference) + " (absolute)"


def bare_p(p: float) -> str:
    return p_value(p).removeprefix("p ").removeprefix("= ")


def interval_name(alpha: float, daily: bool) -> str:
    return f"{'always-valid ' * daily}{100 * (1 - alpha):g}% interval"


def described(test: Comparison, control: str) -> str:
    interval = f"{interval_name(test.alpha, test.daily)} {ends(test.intervals)}"
    return f"{test.variant} against {control}: {size(test)} ({interval}, {p_value(test.evidence)})."
