"""A frame with one row for each user, made into a sample."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from b2p.errors import InputError
from b2p.experiments.analysis.sample import Outcome, Sample
from b2p.experiments.columns import label_key
from b2p.experiments.design import MOST_VARIANTS, Design
from b2p.report.numbers import counted, listing

Parts = Mapping[str, Sequence[str]]  # each metric's column, or its two


def sample_of(
    users: pl.DataFrame,
    design: Design,
    metrics: Parts,
    covariates: Mapping[str, str],
    days: float | None,
    notes: list[str],
) -> Sample:
    """`users` has `variant` as an Enum, and perhaps `history`, `time` and `probability`."""
    labels = users["variant"]
    names = _names(sorted(labels.unique().cast(pl.String)), design)
    places = {label_key(name): at for at, name in enumerate(names)}
    codes = [places.get(label_key(name), 0) for name in labels.dtype.categories]  # type: ignore[attr-defined]
    outcomes = {}
    for name, parts in metrics.items():
        blank = users.select(pl.any_horizontal(pl.col(*set(parts)).is_null()).sum()).item()
        if blank == users.height:
            raise InputError(f"no user has a value for {name!r}")
        if blank:
            notes.append(
                f"{name} is blank for {counted(blank, 'user')}, who are left out of it; "
                "write 0 where a blank means none."
            )
        outcomes[name] = Outcome(*(users[part].to_numpy() for part in parts))
    return Sample(
        names,
        np.array(codes, np.uint8)[labels.to_physical().to_numpy()],
        outcomes,
        {name: users[column].to_numpy() for name, column in covariates.items()},
        users["history"].fill_null(-1).to_numpy() if "history" in users else None,
        users["time"].to_numpy() if "time" in users else None,
        users["probability"].to_numpy() if "probability" in users else None,
        days,
        notes,
    )


def _names(present: list[str], design: Design) -> list[str]:
    """A planned variant counts even if it has no user."""
    if len(present) > MOST_VARIANTS:
        raise InputError(
            f"the variant column has {len(present):,} values, such as {present[0][:40]!r}, "
            f"and an experiment at most {MOST_VARIANTS}; see --variant-col"
        )
    names = list(design.shares or present)
    planned = {label_key(name) for name in names}
    if stray := [name for name in present if label_key(name) not in planned]:
        raise InputError(f"no share is given for {listing(stray)}, only for {listing(names)}")
    if len(names) < 2:
        raise InputError(f"every user is in {names[0]!r}, so there is nothing to compare it with")
    return names
