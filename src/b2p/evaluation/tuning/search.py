"""Try settings until the trials or the time run out."""

import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import SECOND, Duration, format_duration, parse_duration
from b2p.data.splits import ByTime
from b2p.data.writing import Target, check_writable
from b2p.errors import InputError, check_whole
from b2p.evaluation.measures import Metric
from b2p.evaluation.tuning.result import Attempt, Task, Tuning
from b2p.evaluation.tuning.space import Space
from b2p.evaluation.tuning.validation import Validation
from b2p.models import Model
from b2p.report.numbers import figure

TRIALS, MOST_TRIALS = 30, 100_000


def tune(
    data: Dataset,
    model: Model | str | None = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    trials: int | None = None,
    budget: Duration | None = None,
    file: Target | None = None,
    metric: str = "map",
    group: str = "all",
    k: int = 20,
    repeats: bool = False,
    cutoff: Instant | list[Instant] | None = None,
    windows: int | None = None,
    validation_windows: int | None = None,
    seed: int = 0,
) -> Tuning:
    """Search for a model's best settings. The result's `model` goes straight to `b2p.fit`.

    Args:
        model: Any setting that it has off its default stays as it is.
        fixed: More settings to keep, by dotted key, such as {"backbone.kappa": 0}.
        trials: In all, counting those in `file`. By default 30, or as many as `budget` allows.
        budget: No trial starts after this long, such as "10m". The first always runs.
        file: Written after every trial. If it exists, the search goes on from it.
        group: Whose lists count: all, new, cold, regular or returning users, or a stratum.
        cutoff, windows: The test windows, as `evaluate` takes them. Tuning never sees those.
        validation_windows: How many, just before the test windows. By default up to three.
    """
    search = Search(trials, budget, metric, group, seed)
    validation = Validation.before(ByTime(cutoff, windows), data, validation_windows, k, repeats)
    space = Space.of(model, fixed or {}, len(data.catalogue.genres) > 0)
    if not space.options:
        raise InputError(f"{space.start.name} has no setting left to tune")
    earlier = None if file is None else _resumed(file, search.task(space, validation))

    def record(tuning: Tuning) -> None:
        if file is not None:
            tuning.save(file)
        last = tuning.trials[-1]
        outcome = last.problem if last.value is None else figure(last.value)
        said = f"Trial {len(tuning.trials)}: {tuning.describe(last)}: {outcome}"
        logging.getLogger("b2p").info(said + " (best so far)" * (last is tuning.best))

    return search.run(space, validation, earlier, record)


@dataclass(frozen=True)
class Search:
    trials: int | None
    budget: Duration | None
    metric: str
    group: str
    seed: int

    def __post_init__(self) -> None:
        check_whole(self.seed, "--seed", 0)
        if self.trials is not None:
            check_whole(self.trials, "--trials", 1, MOST_TRIALS)
        if self.budget is not None:
            parse_duration(self.budget, "--budget")
        if not Metric.parse(self.metric).direction:
            raise InputError(f"{self.metric} does not measure accuracy; tune for one such as map")

    def run(
        self,
        space: Space,
        validation: Validation,
        earlier: Tuning | None = None,
        record: Callable[[Tuning], None] = lambda _: None,
        hints: Sequence[Mapping[str, Any]] = (),
    ) -> Tuning:
        """The defaults, then all the `hints`, then Optuna's suggestions while limits allow."""
        from b2p.evaluation.tuning.sampling import suggested  # Optuna is slow to import.

        deadline, most = math.inf, self.trials or (math.inf if self.budget else TRIALS)
        if self.budget:
            deadline = time.monotonic() + parse_duration(self.budget, "--budget") / SECOND
        tuning, sign = earlier, Metric.parse(self.metric).direction
        if tuning is None:
            # What stops the defaults is a fault in the request, so it is not caught.
            tuning = Tuning(self.task(space, validation), [self._try(space.start, validation)])
            record(tuning)
        waiting = [{key: hint[key] for key in hint if key in space.options} for hint in hints]
        while space.options and (
            waiting or (len(tuning.trials) < most and time.monotonic() < deadline)
        ):
            values = waiting.pop(0) if waiting else suggested(space, tuning.trials, sign, self.seed)
            model = space.model(values)
            same = [trial for trial in tuning.trials if trial.settings == model.settings()]
            try:
                trial = replace(same[0], seconds=0.0) if same else self._try(model, validation)
            except InputError as error:
                trial = Attempt(model.settings(), None, 0.0, str(error))
            tuning.trials.append(trial)
            record(tuning)
        validation.forget()
        return tuning

    def task(self, space: Space, validation: Validation) -> Task:
        past, settings = validation.past, space.start.settings()
        horizon = format_duration(past.horizon)
        if parse_duration(horizon, "--horizon") != past.horizon:  # It was rounded.
            horizon = f"{past.horizon / SECOND:f}s"
        return Task(
            model=space.start.name,
            searched=list(space.options),
            fixed=" ".join(f"{k}={v}" for k, v in settings.items() if k not in space.options),
            metric=str(Metric.parse(self.metric)),
            group=self.group,
            k=int(validation.k),
            repeats=validation.splits[0].repeats,
            horizon=horizon,
            min_rating=past.min_rating,
            validation=str(validation),
            data=validation.fingerprint,
        )

    def _try(self, model: Model, validation: Validation) -> Attempt:
        started = time.perf_counter()
        result = validation.evaluate({model.name: model}, [self.metric])
        if math.isnan(value := result.value(model.name, self.metric, self.group)):
            raise InputError(f"the validation windows have no {self.group} user to tune for")
        return Attempt(model.settings(), value, round(time.perf_counter() - started, 3))


def _resumed(file: Target, task: Task) -> Tuning | None:
    if not check_writable(file).exists():
        return None
    earlier, remedy = Tuning.read(file), "delete it, or name another file"
    for name in (field.name for field in fields(task)):
        if (theirs := getattr(earlier.task, name)) != (ours := getattr(task, name)):
            if name in ("validation", "data"):
                raise InputError(f"{file} was made for other data or other windows; {remedy}")
            raise InputError(f"{file} is a search with {name} {theirs}, not {ours}; {remedy}")
    logging.getLogger("b2p").info("Going on from the %d trials in %s.", len(earlier.trials), file)
    return earlier
