"""How a test is set up, for an evaluation as for a replay."""

from dataclasses import dataclass

import numpy as np

from b2p.data.dataset import Dataset
from b2p.data.durations import format_duration, format_instant
from b2p.data.splits import ByTime
from b2p.errors import InputError

WHOLE_CATALOGUE = "the whole catalogue"


@dataclass(frozen=True)
class Setup:
    data: str
    split: str
    horizon: str | None
    k: int
    candidates: str
    decoys: int | None
    relevant_rating: float | None
    repeats: bool


def threshold_of(data: Dataset, relevant_rating: float | None) -> float | None:
    if relevant_rating is None:
        return data.min_rating
    if not isinstance(relevant_rating, int | float | np.number):
        raise InputError(f"--relevant-rating is a number, not {relevant_rating!r}")
    if not data.summed(lambda events: int((events.ratings >= relevant_rating).sum())):
        raise InputError(
            f"the log has no rating that reaches --relevant-rating {relevant_rating:g}"
        )
    return float(relevant_rating)


def time_notes(data: Dataset, scheme: ByTime, step: int, end: int) -> list[str]:
    notes = []
    if data.chose_horizon and scheme.horizon is None:
        notes.append(
            f"Chose a horizon of {format_duration(step)} from the log's pace before the first "
            "window; --horizon sets another."
        )
    if scheme.cutoff is None and (later := data.summed(lambda e: int((e.times >= end).sum()))):
        notes.append(
            f"The log trails off: its {later:,} events from {format_instant(end)} on are too "
            "few for a window, and are left out."
        )
    if end - data.now > step / 2:
        notes.append(f"The log ends {format_duration(end - data.now)} before the last window does.")
    return notes
