"""The models that a study tests. Every choice is made here, where no test window is in reach."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from b2p import models
from b2p.errors import InputError
from b2p.evaluation.result import Evaluation
from b2p.evaluation.study.proxies import PROXIES
from b2p.evaluation.study.trades import EASE_TRADE, TWO_P_TRADE, Trade
from b2p.evaluation.tuning.result import Tuning
from b2p.evaluation.tuning.search import Search
from b2p.evaluation.tuning.space import Space
from b2p.evaluation.tuning.validation import Validation
from b2p.models import B2P, EASE, Model, StratumPopularity, TwoP
from b2p.models.bootstrapped import PAPERS_THETA

BASELINES = ("item-knn", "hybrid-knn", "p3alpha", "rp3beta", "ease", "mult-vae")  # Table 3's
OUTSIDER = "trending"  # Not in the paper, but what a service would otherwise show.
_OPTIONAL = tuple(name for name in (*BASELINES, OUTSIDER) if name != "ease")

_log = logging.getLogger("b2p")


@dataclass
class Lineup:
    kappas: tuple[float, ...]  # none without genres
    models: dict[str, Model] = field(default_factory=dict)  # by label
    tunings: dict[str, Tuning] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # what: why
    chosen: dict[Trade, float] = field(default_factory=dict)  # κ

    @property
    def b2p(self) -> B2P:
        return cast(B2P, self.models["b2p"])


def settings_by_model(
    settings: Mapping[str, Any], skip: Iterable[str]
) -> dict[str, dict[str, Any]]:
    """From keys such as `ease.memory_gb`: what stays fixed in each model that takes part."""
    fixed: dict[str, dict[str, Any]] = {name: {} for name in (*BASELINES, OUTSIDER, "b2p")}
    for key, value in settings.items():
        given, _, own = key.partition(".")
        if (name := given.replace("_", "-")) not in fixed or not own:
            raise InputError(
                f"a study's settings are MODEL.KEY, such as ease.memory_gb, not {key!r}. "
                f"Its models are: {', '.join(fixed)}"
            )
        if (name, own) in (("ease", "kappa"), ("ease", "scale"), ("b2p", "weights")) or (
            own.startswith("backbone")
        ):
            raise InputError(f"the study sets {key} itself; see --kappa, b2p.scale and ease.KEY")
        if value == "learn":
            raise InputError("the study learns θ itself, unless b2p.theta is a number")
        fixed[name][own] = value
    for name, own_settings in fixed.items():
        models.create(name, own_settings)
    for name in skip:
        if name not in _OPTIONAL:
            raise InputError(f"cannot skip {name!r}; only {', '.join(_OPTIONAL)}")
        fixed.pop(name, None)
    return fixed


def lineup_of(
    validation: Validation,
    search: Search,
    fixed: dict[str, dict[str, Any]],
    kappas: Sequence[float],
) -> Lineup:
    genres = len(validation.past.catalogue.genres) > 0
    lineup = Lineup(tuple(kappas) if genres else ())
    lineup.models |= {proxy: StratumPopularity(proxy=proxy) for proxy in PROXIES}

    def tuned(name: str, settings: dict[str, Any], hints: Sequence[dict[str, Any]] = ()) -> Model:
        _log.info("Tuning %s.", name)
        lineup.tunings[name] = search.run(Space.of(name, settings, genres), validation, hints=hints)
        lineup.models[name] = lineup.tunings[name].model
        return lineup.models[name]

    ease = cast(EASE, tuned("ease", fixed["ease"] | {"kappa": 0.0}))
    for name in _OPTIONAL:
        if name not in fixed:
            lineup.skipped[name] = "it was left out on request"
        elif name == "hybrid-knn" and not genres:
            lineup.skipped[name] = "with no genres it is item-knn"
        else:
            try:
                tuned(name, fixed[name])
            except InputError as error:
                lineup.skipped[name] = str(error).removeprefix(f"{name} cannot be evaluated: ")

    start, weights = cast(B2P, models.create("b2p", fixed["b2p"])), (0.0, *lineup.kappas)
    two_p = TwoP(proxy=start.proxy, pairs=start.pairs)
    infused = {
        trade.label(kappa): replace(plain, kappa=kappa, scale=start.scale)
        for trade, plain in ((TWO_P_TRADE, two_p), (EASE_TRADE, ease))
        for kappa in weights
    }
    lineup.models = infused | lineup.models
    _log.info("Choosing κ and θ.")
    validated = validation.evaluate(infused, ["map", "coverage"])
    if genres:
        lineup.chosen = {t: t.choose(validated, kappas) for t in (TWO_P_TRADE, EASE_TRADE)}
    else:
        lineup.skipped["Metadata Infusion"] = "the items have no genres (see --items)"

    # B2P-BE is built on the tuned EASE, so that Table 3 shows what the bootstrap itself adds.
    inner = {f"backbone.{key}": value for key, value in ease.settings().items()}
    switches = [{"kappa": kappa, "theta": _crossing(validated, kappa)} for kappa in weights]
    tuned("b2p", fixed["b2p"] | inner, switches)
    return lineup


def _crossing(validated: Evaluation, kappa: float) -> int:
    """Where EASE overtakes 2P, as the paper reads θ off its Figure 2.

    It only proposes a trial: B2P-BE's own EASE sees fewer users than the one here.
    """
    figures, labels = validated.figures, [t.label(kappa) for t in (TWO_P_TRADE, EASE_TRADE)]
    cold, warm = (figures.values(x, "map") if figures.has(x, "map") else None for x in labels)
    if cold is None or warm is None:
        return PAPERS_THETA
    return int(np.bincount(figures.history, np.nan_to_num(cold.x - warm.x)).cumsum().argmax())
