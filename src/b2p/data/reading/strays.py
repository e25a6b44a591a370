"""Dates that cannot belong to a log: placeholders such as 1970 and 2099, and typing slips.

Distance alone does not tell, since real logs start thinly, pause and relaunch. So the log is cut
into spells at every long silence, and a spell is stray only if it is both far off and slight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

STRAY = "have a date far from the rest, which is ignored"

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
    silent = times.count() and high - low > _SILENCE * _DAY and has_silence(days_of(times))
    start, stop = believable([by_day(times)] if silent else [])
    return (times < start) | (times >= stop) if silent else times >= stop


def days_of(times: pl.Series) -> pl.Series:
    return (times // _DAY).unique()


def has_silence(days: pl.Series) -> bool:
    """Without one, which is quick to rule out, only the far future is stray."""
    return bool((days.sort().diff() > _SILENCE).any())


def by_day(times: pl.Series) -> pl.DataFrame:
    days = times.drop_nulls().to_frame("time").group_by(day=pl.col("time") // _DAY)
    return days.agg(rows=pl.len().cast(pl.Int64), instants=pl.col("time").n_unique().cast(pl.Int64))


def believable(daily: list[pl.DataFrame]) -> tuple[int, int]:
    """The times from and up to which none is stray, given `by_day` of disjoint sets of instants."""
    if daily and (days := pl.concat(daily))["rows"].sum() >= _FEWEST_TO_COMPARE:
        spells = _spells(days.filter(pl.col("day") < _YEAR_2090))
        if len(spells) > 1:
            # By instants, not rows: a placeholder can fill most of the rows.
            claims = [(spell.instants, spell.last >= _YEAR_1981, spell.rows) for spell in spells]
            first, last = _extent(spells, claims.index(max(claims)))
            return first * _DAY, (last + 1) * _DAY
    return -(2**63), _YEAR_2090 * _DAY


def _spells(days: pl.DataFrame) -> list[_Spell]:
    day = pl.col("day")
    spell = (day.diff() > _SILENCE).fill_null(False).cum_sum()
    spells = days.sort("day").group_by(spell=spell, maintain_order=True)
    sums = spells.agg(day.min().alias("first"), day.max(), pl.sum("rows", "instants"))
    return [_Spell(*row) for row in sums.drop("spell").rows()]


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
