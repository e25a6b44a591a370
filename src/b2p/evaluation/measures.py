"""The metrics by name. Options follow a name after colons, as in `ndcg:rating:half-life=3`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from b2p.errors import InputError
from b2p.evaluation.contenders import Unable
from b2p.evaluation.readings import Exposure, Reading
from b2p.evaluation.trial import Trial
from b2p.evaluation.window import SEGMENTS
from b2p.kernels.arrays import Doubles
from b2p.metrics import errors, exposure
from b2p.metrics.hits import HALF_LIFE, Discount, Hits
from b2p.metrics.roc import Averaging
from b2p.metrics.values import Values

PAPER = ("map", "ndcg", "mrr", "hr", "coverage", "gini")
ERRORS = ("rmse", "mae", "rmse:user", "mae:user")  # usual too, for a model that predicts ratings
USUAL = (
    *PAPER,
    "precision",
    "recall",
    "novelty",
    *(f"{name}:{segment}" for name in ("recall", "share") for segment in SEGMENTS),
)


@dataclass(frozen=True)
class Metric:
    name: str
    options: Mapping[str, float | None]

    @classmethod
    def parse(cls, text: str) -> "Metric":
        name, *words = str(text).strip().lower().split(":")
        if name not in _KINDS:
            raise InputError(f"there is no metric {text!r}. There are: {', '.join(_KINDS)}")
        choices = _KINDS[name].choices
        options = dict(map(_option, words))
        known = [word for choice in choices for word in choice]
        for word in options.keys() - known:
            raise InputError(f"{name} has no option {word!r}. It has: {', '.join(known) or 'none'}")
        for choice in choices:
            if len(options.keys() & choice) > 1:
                raise InputError(f"{name} takes only one of {', '.join(choice)}")
        if name == "share" and not options:
            raise InputError("share needs its items: share:head, share:tail or share:new")
        return cls(name, options)

    def __str__(self) -> str:
        return ":".join([self.name, *self._words])

    def __contains__(self, option: str) -> bool:
        return option in self.options

    @property
    def title(self) -> str:
        title = _KINDS[self.name].title
        return f"{title} ({', '.join(self._words)})" if self.options else title

    @property
    def meaning(self) -> str:
        return _KINDS[self.name].meaning

    @property
    def direction(self) -> int:
        """1 if it measures accuracy, -1 if error, and 0 if neither high nor low is simply right."""
        return _KINDS[self.name].direction

    def among(self, words: Iterable[str]) -> str | None:
        return next((word for word in words if word in self), None)

    def read(self, trial: Trial) -> Reading:
        found = self.observe(trial)
        return found.shared() if isinstance(found, Exposure) else found

    def observe(self, trial: Trial) -> Values | Exposure:
        return _KINDS[self.name].read(trial, self)

    @property
    def _words(self) -> list[str]:
        return [word if n is None else f"{word}={n:g}" for word, n in self.options.items()]


def parse_metrics(names: str | Iterable[str]) -> dict[str, Metric]:
    """From names, each of which may be several between commas."""
    texts = [names] if isinstance(names, str) else names
    metrics = [Metric.parse(part) for text in texts for part in str(text).split(",")]
    if not metrics:
        raise InputError("name at least one metric")
    return {str(metric): metric for metric in metrics}


def _option(word: str) -> tuple[str, float | None]:
    key, equals, number = word.partition("=")
    if not equals:
        return key, None
    if not (key == "half-life" and number.replace(".", "", 1).isdecimal() and float(number) > 1):
        raise InputError(f"only half-life takes a number, a rank above 1, not {word!r}")
    return key, float(number)


def _accuracy(value: Callable[[Hits, Metric], Doubles]) -> Callable[[Trial, Metric], Values]:
    def read(trial: Trial, metric: Metric) -> Values:
        discount = cast(Discount, metric.among(("max2", "half-life")) or "log2")
        half_life = metric.options.get("half-life") or HALF_LIFE
        hits = trial.hits(metric.among(SEGMENTS), discount, half_life, "rating" in metric)
        values = value(hits, metric)
        values[hits.relevant == 0] = np.nan  # nothing to find
        return Values(values)

    return read


def _coverage(trial: Trial, metric: Metric) -> Exposure:
    return Exposure.of(
        trial.scorable if "scorable" in metric else trial.shown, exposure.coverage, trial
    )


def _item_mean(trial: Trial, values: NDArray[Any]) -> Values:
    """The last of `values` stands for every item that the catalogue lacks."""
    return Values(exposure.list_means(np.minimum(trial.lists, trial.window.items), values))


def _novelty(trial: Trial, metric: Metric) -> Values:
    state = trial.window.state
    kind = cast(exposure.Novelty, metric.among(("rank", "inverse")) or "surprisal")
    novelty = exposure.item_novelty(state.popularity(), state.people, kind)
    return _item_mean(trial, np.append(novelty, novelty.max()))


def _share(trial: Trial, metric: Metric) -> Values:
    items = np.arange(trial.window.items + 1, dtype=np.int32)
    return _item_mean(trial, trial.window.segment(next(iter(metric.options)), items))


def _similarity(trial: Trial, metric: Metric) -> Values:
    catalogue = trial.window.state.catalogue
    if not len(catalogue.genres):
        raise Unable("the items have no genres or tags (see --items and --genres-col)")
    similarity = exposure.intra_list_similarity(trial.lists, catalogue.classes)
    return Values(similarity if metric.name == "similarity" else 1 - similarity)


def _auc(trial: Trial, metric: Metric) -> Values:
    averaging = cast(Averaging, metric.among(("length", "pooled")) or "user")
    return trial.standings("known" in metric, averaging == "pooled").auc(averaging)


def _error(trial: Trial, metric: Metric) -> Values:
    error = errors.rmse if metric.name == "rmse" else errors.mae
    return error(trial.predictions, trial.window.split.truth, "user" in metric)


class _Kind(NamedTuple):
    title: str
    meaning: str
    read: Callable[[Trial, Metric], Values | Exposure]
    choices: tuple[tuple[str, ...], ...] = ()  # A metric takes at most one option from each.
    direction: int = 0


_KINDS = {
    "map": _Kind(
        "MAP",
        "Mean average precision: high when the items that a user goes on to choose lead the list.",
        _accuracy(lambda hits, metric: hits.average_precision("uncapped" not in metric)),
        (("uncapped",), SEGMENTS),
        1,
    ),
    "ndcg": _Kind(
        "NDCG",
        "Hits, discounted by their rank, as a share of what the best possible list would get.",
        _accuracy(lambda hits, _: hits.ndcg()),
        (("max2", "half-life"), ("rating",), SEGMENTS),
        1,
    ),
    "mrr": _Kind(
        "MRR",
        "One over the rank of the first hit.",
        _accuracy(lambda hits, _: hits.reciprocal_rank()),
        (SEGMENTS,),
        1,
    ),
    "hr": _Kind(
        "Hit rate",
        "The share of users whose list holds at least one item that they chose.",
        _accuracy(lambda hits, _: hits.hit_rate()),
        (SEGMENTS,),
        1,
    ),
    "precision": _Kind(
        "Precision",
        "The share of a list that the user chose.",
        _accuracy(lambda hits, metric: hits.precision("listed" in metric)),
        (("listed",), SEGMENTS),
        1,
    ),
    "recall": _Kind(
        "Recall",
        "The share of a user's choices that their list holds.",
        _accuracy(lambda hits, metric: hits.recall("capped" in metric)),
        (("capped",), SEGMENTS),
        1,
    ),
    "auc": _Kind(
        "AUC",
        "The chance that a chosen item outscores another candidate. Guessing gives 0.5.",
        _auc,
        (("length", "pooled"), ("known",)),
        1,
    ),
    "rmse": _Kind("RMSE", "The root mean square error of ratings.", _error, (("user",),), -1),
    "mae": _Kind("MAE", "The mean absolute error of ratings.", _error, (("user",),), -1),
    "coverage": _Kind(
        "Coverage",
        "The share of the catalogue that is in anybody's list. It grows with the number of users.",
        _coverage,
        (("scorable",),),
    ),
    "gini": _Kind(
        "Gini diversity",
        "How evenly lists spread over the catalogue. Higher is more even, and 1 is perfectly so.",
        lambda trial, _: Exposure.of(trial.shown, exposure.gini_diversity, trial),
    ),
    "novelty": _Kind(
        "Novelty",
        "How little known the listed items are; by default in bits, one more for half the users.",
        _novelty,
        (("rank", "inverse"),),
    ),
    "popularity": _Kind(
        "Popularity",
        "The mean number of users that a listed item has.",
        lambda trial, _: _item_mean(trial, np.append(trial.window.state.popularity(), 0)),
    ),
    "share": _Kind(
        "Share", "The part of a list that goes to head, tail or new items.", _share, (SEGMENTS,)
    ),
    "similarity": _Kind(
        "Similarity", "The mean cosine between the genres of two items in a list.", _similarity
    ),
    "distance": _Kind("Distance", "One less the similarity within a list.", _similarity),
}
