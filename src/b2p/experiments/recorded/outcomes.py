"""Each user's outcomes in an experiment that a server ran."""

from collections.abc import Iterator

import polars as pl

from b2p.data import strata
from b2p.data.durations import format_instant
from b2p.errors import InputError
from b2p.experiments.analysis.logs import attributed
from b2p.experiments.analysis.sample import Sample
from b2p.experiments.attribution import EARLIER, attribute
from b2p.experiments.counterfactual.choices import Choices
from b2p.experiments.design import Design
from b2p.experiments.goals import CONVERSIONS, COUNTS, check_metric
from b2p.experiments.recorded.recording import Recording
from b2p.store.exposures import Exposures


def sample_of(recording: Recording, design: Design) -> Sample:
    for goal in design.goals:
        check_metric(goal.name)
    experiment = recording.experiment
    users = _users(recording, any("click" in goal.name for goal in design.goals))
    notes = [f"This is the experiment {experiment.name} in {recording.store.name}."]
    if recording.run.changed == recording.start:
        changed = format_instant(recording.start)
        notes.append(f"Its shares or variants changed at {changed}; earlier lists are left out.")
    since = recording.start + experiment.burn_in if experiment.burn_in else None
    return attributed(
        users if experiment.bandit else users.drop("probability"), design, since, notes
    )


def choices_of(recording: Recording, reward: str | None) -> Choices:
    """A choice for each user, whose context is the `stratum` of their history's length."""
    experiment = recording.experiment
    reward = reward or experiment.design.metrics[0].name
    if reward not in (known := (*CONVERSIONS, *COUNTS)):
        raise InputError(f"a reward (--reward-col) is one of {', '.join(known)}, not {reward!r}")
    users = _users(recording, "click" in reward).filter(~pl.col("crossed"))
    # An A/B test's shares may have changed since a user's first list.
    shares = pl.col("variant").replace_strict(experiment.design.shares, return_dtype=pl.Float64)
    chance = "probability" if experiment.bandit else shares
    frame = users.select(action="variant", reward=reward, probability=chance)
    groups = pl.Series(strata.NAMES).gather(strata.group_of(users["history"].to_numpy()))
    return Choices.of(frame, {"stratum": groups})


def _users(recording: Recording, items: bool) -> pl.DataFrame:
    experiment, log = recording.experiment, Exposures(recording.store)
    start, end = log.place_at(recording.run.started - EARLIER), log.end()
    since, until = recording.start + experiment.burn_in, experiment.end or 2**62
    # Hashes stand for ids, which would take several times the memory.
    hashed = pl.col("user").hash()
    events = recording.events(start.events, end.events).with_columns(hashed)
    events = events.filter(pl.col("time") < until + experiment.window)

    def slabs() -> Iterator[pl.DataFrame]:
        latest = 0
        for slab in recording.exposures(start.exposures, end.exposures, items=items):
            slab = slab.filter(pl.col("time") < until).with_columns(hashed)
            latest = max(latest, slab["time"].to_numpy().max(initial=0))
            yield slab
        if not latest:
            raise InputError(f"{experiment.name} has shown no list to a user with an id yet")
        if latest < since:
            raise InputError(
                f"no list of {experiment.name} counts yet: with its start and any burn-in, "
                f"only those from {format_instant(since)} on do"
            )

    return attribute(slabs(), events, experiment.window, since)
