"""Invented titles and genre names for simulated catalogues."""

from itertools import product

import numpy as np
import polars as pl

_QUALITIES = """Amber Borrowed Broken Clockwork Copper Crooked Distant Drifting Electric Endless
Forgotten Frozen Gilded Hidden Hollow Idle Last Little Midnight Northern Painted Paper Quiet
Restless Salt Scarlet Second Sunken Tangled Unlikely Velvet Wandering"""
_THINGS = """Allotment Almanac Bakery Ballroom Canal Carnival Causeway Compass Courtroom Estuary
Expedition Ferry Foundry Harbour Heist Inheritance Junction Kitchen Lantern Ledger Lighthouse
Meadow Observatory Orchard Parish Quarry Regatta Signal Summit Tide Verdict Workshop"""
_SUBJECTS = """Drama Comedy Crime Nature History Science Sport Music Food Travel Animation Mystery
Romance Adventure Fantasy News Arts Horror Family Quiz"""
_STYLES = ("", "Classic ", "Modern ", "World ", "Offbeat ", "Regional ", "Late-night ")


def invent_titles(count: int, rng: np.random.Generator) -> pl.Series:
    """Distinct titles in random order."""
    names = [f"The {a} {b}" for a, b in product(_QUALITIES.split(), _THINGS.split())]
    return _numbered(pl.Series(names).gather(rng.permutation(len(names))), count).gather(
        rng.permutation(count)
    )


def invent_genres(count: int) -> pl.Series:
    """Distinct genre names, the plainest first."""
    return _numbered(pl.Series([a + b for a, b in product(_STYLES, _SUBJECTS.split())]), count)


def _numbered(names: pl.Series, count: int) -> pl.Series:
    """The first `count` names. When they run out they start again, as sequels."""
    lap, index = np.divmod(np.arange(count), len(names))
    suffixes = pl.Series(["", *(f" {n + 1}" for n in range(1, lap[-1] + 1))])
    return names.gather(index) + suffixes.gather(lap)
