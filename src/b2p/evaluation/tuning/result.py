"""What `tune` returns, and the file in which it is kept: a `Config`, with the search behind it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import polars as pl

from b2p import models
from b2p.data.writing import Target, replacing
from b2p.errors import InputError
from b2p.evaluation.measures import Metric
from b2p.models import Model
from b2p.report.numbers import figure, plain_table

T = TypeVar("T")

_PRINTED_TRIALS = 5


@dataclass(frozen=True)
class Config:
    """A model and the reading of the log that its settings suit, as `b2p fit --config` takes."""

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    horizon: str | None = None
    min_rating: float | None = None

    @classmethod
    def read(cls, path: Target) -> "Config":
        return _read(path, cls)


@dataclass(frozen=True)
class Attempt:
    settings: dict[str, Any]
    value: float | None  # None if the fit failed
    seconds: float
    problem: str | None = None


@dataclass(frozen=True)
class Task:
    """What trials must share for their values to be comparable."""

    model: str
    searched: list[str]
    fixed: str
    metric: str
    group: str
    k: int
    repeats: bool
    horizon: str
    min_rating: float | None
    validation: str
    data: str  # a fingerprint


@dataclass(frozen=True, repr=False)
class Tuning:
    """The trials of a search, in order. The first has the model's defaults."""

    task: Task
    trials: list[Attempt]

    @classmethod
    def read(cls, path: Target) -> "Tuning":
        tuning = _read(path, cls)
        if not tuning.trials or tuning.trials[0].value is None:
            raise InputError(f"{path} holds no finished trial")
        return tuning

    @property
    def model(self) -> Model:
        """The best that was tried, ready for `b2p.fit` and `b2p.evaluate`."""
        return models.create(self.task.model, self.best.settings)

    @property
    def best(self) -> Attempt:
        return self.trials[self._ranking[0]]

    def table(self) -> pl.DataFrame:
        """`trial, value, seconds, problem` and a column for each setting that was searched."""
        rows = [
            {"trial": n, "value": trial.value, "seconds": trial.seconds, "problem": trial.problem}
            | {key: trial.settings[key] for key in self.task.searched}
            for n, trial in enumerate(self.trials, 1)
        ]
        return pl.DataFrame(rows, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        task, best = self.task, self.best
        config = Config(task.model, best.settings, task.horizon, task.min_rating)
        return {**msgspec.to_builtins(config), "value": best.value, **msgspec.to_builtins(self)}

    def save(self, path: Target) -> None:
        with replacing(path) as file:
            file.write(msgspec.json.format(msgspec.json.encode(self.to_dict())) + b"\n")

    def describe(self, trial: Attempt) -> str:
        """The settings that were searched, as `--set` takes them."""
        return " ".join(f"{key}={_typed(trial.settings[key])}" for key in self.task.searched)

    def __str__(self) -> str:
        task, title = self.task, Metric.parse(self.task.metric).title
        shown = dict.fromkeys([*self._ranking[:_PRINTED_TRIALS], 0])
        rows = [
            [f"{at + 1}{'' if at else ' (defaults)'}", figure(self.trials[at].value or 0.0)]
            + [_typed(self.trials[at].settings[key]) for key in task.searched]
            for at in shown
        ]
        test = "with --split rating" if "random" in task.validation else "on the later windows"
        return "\n".join(
            [
                f"{task.model}, best of {len(self.trials)}: {self.describe(self.best)}",
                f"{title} for {task.group} users, on {task.validation}",
                "",
                *plain_table(["Trial", title, *task.searched], rows),
                "",
                f"The best of many trials flatters itself; evaluate tests it {test}.",
            ]
        )

    __repr__ = __str__

    @property
    def _ranking(self) -> list[int]:
        """The finished trials, best first. The earlier wins a tie, so the defaults win theirs."""
        sign = Metric.parse(self.task.metric).direction
        values = {at: t.value for at, t in enumerate(self.trials) if t.value is not None}
        return sorted(values, key=lambda at: -sign * values[at])


def _typed(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def _read(path: Target, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(Path(path).expanduser().read_bytes(), type=kind)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not a file such as `b2p tune` writes: {error}") from None
