"""Choose every setting on the past, then test all the models once."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from b2p.data.dataset import Dataset, Instant
from b2p.data.durations import Duration
from b2p.data.splits import ByTime
from b2p.errors import InputError
from b2p.evaluation.evaluating import evaluate
from b2p.evaluation.measures import PAPER
from b2p.evaluation.study.lineup import lineup_of, settings_by_model
from b2p.evaluation.study.proxies import contrasts
from b2p.evaluation.study.result import Study
from b2p.evaluation.study.trades import KAPPAS
from b2p.evaluation.tuning.search import Search
from b2p.evaluation.tuning.validation import Validation
from b2p.models import TwoP
from b2p.recommender.fitting import check_dataset


def study(
    data: Dataset,
    *,
    settings: Mapping[str, Any] | None = None,
    skip: Iterable[str] = (),
    kappas: Sequence[float] | None = None,
    trials: int | None = None,
    budget: Duration | None = None,
    k: int = 20,
    repeats: bool = False,
    cutoff: Instant | list[Instant] | None = None,
    windows: int | None = None,
    validation_windows: int | None = None,
    seed: int = 0,
) -> Study:
    """Run the paper's experiments on this log, and say which of its claims hold.

    Args:
        settings: What to keep out of tuning, as MODEL.KEY, such as {"ease.memory_gb": 0.5}.
        skip: Baselines to leave out, such as ["mult-vae"].
        kappas: The weights of infusion in Figure 2, from which Table 2's is chosen.
        trials, budget: For each model that is tuned. The other arguments are also as in `tune`.
    """
    fixed = settings_by_model(settings or {}, [skip] if isinstance(skip, str) else skip)
    weights = sorted({TwoP(kappa=k).kappa for k in (KAPPAS if kappas is None else kappas)} - {0})
    if not weights:
        raise InputError("--kappa needs a weight above 0")
    search, test = Search(trials, budget, "map", "returning", seed), ByTime(cutoff, windows)

    check_dataset(data, "study")
    data.state.need_times("a study")
    validation = Validation.before(test, data, validation_windows, k, repeats)
    lineup, validated = lineup_of(validation, search, fixed, weights), str(validation)
    del validation  # It holds several copies of the log.

    logging.getLogger("b2p").info("Testing %d models.", len(lineup.models))
    evaluation = evaluate(
        data,
        lineup.models,
        baseline=None,
        split=test,
        k=k,
        metrics=PAPER,
        repeats=repeats,
        details=False,
    )
    cutoffs, horizon = test.plan(data)
    return Study(evaluation, lineup, contrasts(data.before(cutoffs[-1], horizon).state), validated)
