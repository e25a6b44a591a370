"""A recommender for services where most visitors are new or nearly new.

data = b2p.Dataset.read("events.csv", items="items.csv")
b2p.fit(data).recommend(["u1", "never-seen"], k=20)
"""

import gc
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from b2p import experiments, models
    from b2p.data.dataset import Dataset
    from b2p.data.simulator import simulate
    from b2p.errors import InputError
    from b2p.evaluation import evaluate
    from b2p.evaluation.replay import replay
    from b2p.evaluation.study import study
    from b2p.evaluation.tuning import tune
    from b2p.metrics.scoring import score_lists
    from b2p.recommender import Recommender, Request, RuleSet, fit, load
    from b2p.recommender.in_parts import fit_on_disk

__version__ = "0.2.0"
__all__ = [
    "Dataset",
    "InputError",
    "Recommender",
    "Request",
    "RuleSet",
    "evaluate",
    "experiments",
    "fit",
    "fit_on_disk",
    "load",
    "models",
    "replay",
    "score_lists",
    "simulate",
    "study",
    "tune",
]

# Imported on first use, so that `b2p --help` loads neither NumPy nor numba.
_HOMES = {
    "Dataset": "data.dataset",
    "InputError": "errors",
    "Recommender": "recommender",
    "Request": "recommender",
    "RuleSet": "recommender",
    "evaluate": "evaluation",
    "fit": "recommender",
    "fit_on_disk": "recommender.in_parts",
    "load": "recommender",
    "replay": "evaluation.replay",
    "score_lists": "metrics.scoring",
    "simulate": "data.simulator",
    "study": "evaluation.study",
    "tune": "evaluation.tuning",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'b2p' has no attribute {name!r}")
        # Imports make many objects and no garbage, so collecting meanwhile only slows them.
        collecting = gc.isenabled()
        gc.disable()
        try:
            module = importlib.import_module(f"b2p.{_HOMES.get(name, name)}")
        finally:
            if collecting:
                gc.enable()
        return getattr(module, name) if name in _HOMES else module

    def __dir__() -> list[str]:
        return __all__
