"""How large and how cold a log is."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from b2p.data import strata
from b2p.data.durations import format_duration, to_datetime
from b2p.data.histories import Histories
from b2p.data.reading import Note
from b2p.data.state import State
from b2p.kernels.arrays import Mask
from b2p.kernels.pairs import UNDATED
from b2p.text import printable

STEPS_SHOWN = 7


@dataclass(frozen=True)
class Step:
    start: datetime
    users: int
    new_users: float  # as a share of `users`
    items: int
    new_items: float
    on_new_items: float  # the share of the step's interactions that went to its new items


@dataclass(frozen=True)
class Summary:
    events: int
    interactions: int  # distinct pairs of a user and an item
    users: int
    items: int
    items_with_events: int
    genres: int
    first: datetime | None
    last: datetime | None
    horizon: str | None
    history_lengths: dict[str, float]  # the share of users in each group
    steps: tuple[Step, ...]  # the latest, oldest first
    notes: tuple[str, ...]

    @classmethod
    def of(cls, state: State, notes: tuple[str, ...]) -> "Summary":
        dated, everyone = state.start != UNDATED, state.histories
        lengths = everyone.liked(state.min_rating).lengths
        groups = np.bincount(strata.group_of(lengths), minlength=len(strata.NAMES))
        shares = zip(strata.NAMES, groups / max(groups.sum(), 1), strict=True)
        return cls(
            events=int(everyone.counts.sum(dtype=np.float64)) + state.anonymous.rows,
            interactions=len(everyone.items),
            users=len(state.users),
            items=len(state.catalogue),
            items_with_events=int(np.count_nonzero(state.popularity())),
            genres=len(state.catalogue.genres) - len(state.catalogue.topics),
            first=to_datetime(state.start) if dated else None,
            last=to_datetime(state.latest) if dated else None,
            horizon=format_duration(state.horizon) if state.timed else None,
            history_lengths={name: float(share) for name, share in shares if share or name != "0"},
            steps=_steps(state, everyone) if state.timed else (),
            notes=notes,
        )

    def __str__(self) -> str:
        lines = [
            f"Events   {self.events:,} ({self.interactions:,} distinct pairs of user and item)",
            f"Users    {self.users:,}",
            f"Items    {self.items:,} ({self.items_with_events:,} with events), "
            f"{self.genres:,} genres",
        ]
        if self.first and self.last:
            span = format_duration((self.last - self.first).total_seconds() * 1e6)
            lines += [
                f"Span     {self.first:%Y-%m-%d %H:%M} to {self.last:%Y-%m-%d %H:%M} UTC ({span})"
            ]
        lines += ["", "Users by number of items"]
        for name, share in self.history_lengths.items():
            lines += [f"  {name:>5}  {share:6.1%}  {'█' * round(40 * share)}".rstrip()]
        if self.steps:
            title = f"Steps of {self.horizon}, from"
            lines += ["", f"{title:<22}      users     new      items     new   on new items"]
            lines += [
                f"  {s.start:%Y-%m-%d %H:%M}    {s.users:>11,}  {s.new_users:6.1%}"
                f"{s.items:>11,}  {s.new_items:6.1%}  {s.on_new_items:13.1%}"
                for s in self.steps
            ]
        return "\n".join([*lines, "", *map(printable, self.notes)]).rstrip()


def note_text(note: Note) -> str:
    return f"{'Left out' if note.left_out else 'Kept'} the rows that {note.reason}: {note.rows:,}."


def remarks(state: State, notes: tuple[Note, ...], chose_horizon: bool) -> tuple[str, ...]:
    """What was decided or left out while the log was read."""
    said = [note_text(note) for note in notes]
    if state.timed and chose_horizon:
        horizon = format_duration(state.horizon)
        said += [f"Chose a horizon of {horizon} from the log's pace; --horizon sets another."]
    if state.timed and (period := state.now - state.step_start) > state.horizon:
        said += [f"The last step is thin, so recent means the last {format_duration(period)}."]
    if state.min_rating is not None:
        liked, pairs = state.summed(lambda s: (len(s.interest.items), len(s.histories.items)))
        kept = liked / max(pairs, 1)
        said += [
            f"Ratings of {state.min_rating:g} and up count as interest ({kept:.0%} of the pairs); "
            "lower ones only keep an item out of that user's lists."
        ]
    elif state.summed(lambda part: not np.isnan(part.histories.ratings).all()):
        said += ["Every row counts as interest, whatever its rating; --min-rating sets a bar."]
    return tuple(said)


def _steps(state: State, x: Histories) -> tuple[Step, ...]:
    """From each pair's first and last event, which is all that a model file keeps."""
    born, steps = state.born, []
    earliest = state.now - STEPS_SHOWN * state.horizon
    x = x.take(np.flatnonzero(x.marked(x.last >= earliest)).astype(np.int32))
    for start in range(earliest, state.now, state.horizon):
        if start > state.start:
            steps.append(_step(x, born >= start, start, start + state.horizon))
    return tuple(steps)


def _step(x: Histories, new_item: Mask, start: int, stop: int) -> Step:
    inside = ((x.first >= start) & (x.first < stop)) | ((x.last >= start) & (x.last < stop))
    active = x.marked(inside) > 0
    new_users = np.count_nonzero(active & (x.marked(x.first < start) == 0))
    counts = np.bincount(x.items[inside], minlength=len(new_item))
    users, items = int(np.count_nonzero(active)), int(np.count_nonzero(counts))
    return Step(
        to_datetime(start),
        users,
        float(new_users / max(users, 1)),
        items,
        float(np.count_nonzero(counts[new_item]) / max(items, 1)),
        float(counts[new_item].sum() / max(counts.sum(), 1)),
    )
