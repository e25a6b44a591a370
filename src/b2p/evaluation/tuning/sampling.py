"""Ask Optuna what to try next."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import optuna
from optuna import distributions
from optuna.distributions import BaseDistribution

from b2p.evaluation.tuning.result import Attempt
from b2p.evaluation.tuning.space import Options, Space
from b2p.models.settings import Range

_RANDOM_TRIALS = 6  # Optuna's ten would be most of a short search.


def suggested(space: Space, trials: Sequence[Attempt], sign: int, seed: int) -> dict[str, Any]:
    """Values that should raise `sign` × the metric.

    They depend on nothing but the arguments, so a resumed search goes as an unbroken one would.
    """
    where = {key: _distribution(options) for key, options in space.options.items()}
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=_RANDOM_TRIALS, seed=(seed * 1_000_003 + len(trials)) % 2**32
    )
    with _quiet():
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for settings, value in ((t.settings, t.value) for t in trials if t.value is not None):
            keys = [key for key in where if space.holds(key, settings[key])]
            study.add_trial(
                optuna.trial.create_trial(
                    params={key: settings[key] for key in keys},
                    distributions={key: where[key] for key in keys},
                    value=sign * value,
                )
            )
        # Three figures are all that a metric can tell apart, and are easy to type again.
        values = study.ask(where).params
    return {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in values.items()}


def _distribution(options: Options) -> BaseDistribution:
    if not isinstance(options, Range):
        choices: Any = tuple(options)
        return distributions.CategoricalDistribution(choices)
    low, high, log = options
    if isinstance(low, int) and isinstance(high, int):
        return distributions.IntDistribution(low, high, log=log)
    return distributions.FloatDistribution(low, high, log=log)


@contextmanager
def _quiet() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)
