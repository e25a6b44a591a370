"""One experiment in one database: its definition over time, its exposures and its events."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from b2p.data.durations import SECOND, wall_clock
from b2p.errors import InputError
from b2p.experiments.definition import Experiment
from b2p.report.numbers import listing
from b2p.store.experiments import Run, Runs
from b2p.store.exposures import Exposures
from b2p.store.store import Store

_PROMPT = 2 * SECOND  # Clients round times to seconds, and their clocks are a little off.


@dataclass(frozen=True)
class Recording:
    store: Store
    run: Run
    experiment: Experiment

    @classmethod
    def all(cls, store: Store) -> list["Recording"]:
        """The last to be served comes first."""
        return [cls(store, run, _defined(run)) for run in Runs(store).all()]

    @classmethod
    def named(cls, store: Store, name: str | None) -> "Recording":
        """With no name, the last to be served."""
        if not (runs := Runs(store).all()):
            raise InputError(f"{store.name} holds no experiment; see b2p serve --experiment")
        for run in runs:
            if name in (None, run.name):
                return cls(store, run, _defined(run))
        names = listing([repr(run.name) for run in runs])
        raise InputError(f"{store.name} has no experiment {name!r}, only {names}")

    @classmethod
    def begin(cls, store: Store, experiment: Experiment, clock: int) -> "Recording":
        """Start it, or go on with it. `clock` is the time of an event that comes with none."""
        now, path = wall_clock(), str(experiment.path.absolute())
        new = Run(0, experiment.name, experiment.text, path, now, clock, None, now, "")

        def revised(run: Run) -> Run:
            before = _defined(run)
            _check_same(before, experiment)
            moved = _treatment(before) != _treatment(experiment) and (before.start or 0) <= now
            changed = now if moved else run.changed
            return run._replace(definition=new.definition, path=path, changed=changed, served=now)

        return cls(store, Runs(store).register(new, len(experiment.variants), revised), experiment)

    def judged_by(self, file: Experiment | None, **timing: Any) -> "Recording":
        """With a file's way of judging, and these times. The variants stay as they were served."""
        served = self.experiment
        if file:
            _check_same(served, file)
            design = replace(file.design, shares=served.design.shares)
            served = replace(file, variants=served.variants, design=design)
        return replace(self, experiment=replace(served, **timing))

    @property
    def start(self) -> int:
        """Of the present shares and variants. The burn-in runs from here."""
        planned = self.run.started if self.experiment.start is None else self.experiment.start
        return max(planned, self.run.changed or planned)

    def exposures(
        self, start: int, end: int, *, items: bool = True, enrolments: bool = False
    ) -> Iterator[pl.DataFrame]:
        """Slabs for `attribute`, between two positions. Each is read while the last is used."""
        slabs = Exposures(self.store).read(
            self.run.id, start, end, items=items, enrolments=enrolments
        )
        names = pl.Series(self.experiment.names, dtype=pl.Enum(self.experiment.names))
        with ThreadPoolExecutor(1) as thread:
            coming = thread.submit(next, slabs, None)
            while (slab := coming.result()) is not None:
                coming = thread.submit(next, slabs, None)
                yield slab.with_columns(variant=names.gather(slab["variant"]))

    def events(self, start: int, end: int) -> pl.DataFrame:
        """Between two positions, with times on the clock that exposures have: the server's.

        That is when an event came, unless its own time says that it came late. A model of an old
        log runs on that log's clock, so times between that clock and the real one say nothing.
        """
        own, received, (started, clock) = pl.col("time"), pl.col("received"), self.run[4:6]
        moment = (
            pl.when(
                own.is_null()
                | (own > received - _PROMPT)
                | own.is_between(clock, started - _PROMPT)
            )
            .then(received)
            .when(own < clock)
            .then(pl.min_horizontal(received, own + (started - clock)))
            .otherwise(own)
        )
        events = Exposures(self.store).events(start, end)
        return events.with_columns(time=moment).drop("received")


def model_files(store: Store) -> list[Path]:
    """Those of all the experiments' variants that are still there, for an erasure to reach."""
    variants = (v for one in Recording.all(store) for v in one.experiment.variants.values())
    return [*{v.model.resolve(): None for v in variants if v.model and v.model.is_file()}]


def _defined(run: Run) -> Experiment:
    return Experiment.parse(run.definition, Path(run.path))


def _check_same(before: Experiment, after: Experiment) -> None:
    """Refuse a change that would deal users out anew, or alter what a bandit's counts mean."""

    def fixed(one: Experiment) -> dict[str, object]:
        return {
            "variants": one.names,
            "control": one.control,
            "salt": one.draw.salt,
            "kind, A/B test or bandit": one.bandit is None,
            "metric and window": one.bandit and (one.design.metrics[0], one.window),
        }

    for part, value in fixed(before).items():
        if value != fixed(after)[part]:
            raise InputError(
                f"{after.path}: {after.name!r} has been served, so its {part} cannot change; "
                "give the new experiment a new name"
            )


def _treatment(experiment: Experiment) -> dict[str, object]:
    """Replicas may keep the same model in different folders."""
    return {
        name: (round(variant.share, 9), variant.model and variant.model.name, variant.rules)
        for name, variant in experiment.variants.items()
    }
