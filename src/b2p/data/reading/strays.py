"""Dates that cannot belong to a log: placeholders such as 1970 and 2099, and typing slips.

Distance alone does not tell, since real logs start thinly, pause and relaunch. So the log is cut
into spells at every long silence, and a spell is stray only if it is both far off and slight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

_DAY = 86_400_000_000
_SILENCE = 180
_DECADE = 3653
_YEAR_1981 = 4018  # Clocks reset to 1900, 1970 or 1980.
_YEAR_2090 = 43_830
_FEWEST_TO_COMPARE = 10
_LONE = 3


class _Spell(NamedTuple):
    first: int  # In days, like every length here.
    last: int
    rows: int
    instants: int


def find_strays(times: pl.Series) -> pl.Series:
    """Which of these times, in microseconds, are stray."""
    low, high = pl.select(low=pl.lit(times).min(), high=pl.lit(times).max()).row(0)
    strays = times >= _YEAR_2090 * _DAY
    if times.count() < _FEWEST_TO_COMPARE or high - low <= _SILENCE * _DAY:
        return strays
    spells = _spells(times.filter(~strays))
    if len(spells) < 2:
        return strays
    # By instants, not rows: a placeholder can fill most of the rows.
    claims = [(spell.instants, spell.last >= _YEAR_1981, spell.rows) for spell in spells]
    main = claims.index(max(claims))
    first, last = _extent(spells, main)
    return strays | (times < first * _DAY) | (times >= (last + 1) * _DAY)


def _spells(times: pl.Series) -> list[_Spell]:
    """The spells in order; none if the log has no silence, which is quick to rule out."""
    days = (times // _DAY).unique().sort()
    starts = days.filter(days.diff() > _SILENCE)
    if starts.is_empty():
        return []
    time = pl.col("time")
    spells = (
        pl.DataFrame({"time": times, "spell": starts.search_sorted(times // _DAY, side="right")})
        .group_by("spell")
        .agg(first=time.min() // _DAY, last=time.max() // _DAY, rows=pl.len(), n=time.n_unique())
    )
    return [_Spell(*row) for row in spells.sort("spell").drop("spell").rows()]


def _extent(spells: Sequence[_Spell], main: int) -> tuple[int, int]:
    """The log's first and last day, grown outward from its main spell."""
    total = sum(spell.rows for spell in spells)
    lone = [s.rows <= _LONE or (s.instants <= _LONE and s.rows <= total / 100) for s in spells]
    # Where lone events are common, they are how this log goes.
    sparse = sum(s.rows for s, alone in zip(spells, lone, strict=True) if alone) > total / 4
    first, last = spells[main].first, spells[main].last
    longest_pause = 0
    for at in [*reversed(range(main)), *range(main + 1, len(spells))]:
        spell, early = spells[at], at < main
        gap = first - spell.last if early else spell.first - last
        # A late date moves "now" and an early one does little harm, so the past gets more room.
        usual = max(2 * longest_pause, last - first if early else 0)
        slip = lone[at] and not sparse and gap > usual
        reset = gap > _DECADE and (spell.rows <= total / 20 or spell.last < _YEAR_1981)
        if not (slip or reset):
            first, last = min(first, spell.first), max(last, spell.last)
            longest_pause = max(longest_pause, gap)
    return first, last
