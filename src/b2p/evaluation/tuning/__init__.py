"""Search a model's declared ranges, on windows that precede those that `evaluate` tests."""

from b2p.evaluation.tuning.result import Config, Tuning
from b2p.evaluation.tuning.search import tune

__all__ = ["Config", "Tuning", "tune"]
