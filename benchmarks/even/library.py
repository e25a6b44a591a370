"""The cases of the Python library."""

from functools import partial
from itertools import cycle

import numpy as np

import b2p
from b2p import experiments
from b2p.experiments.survey import Questionnaire, analyze_survey
from benchmarks.even.cases import ALL, EVENTS, FILES, LISTS, MODELS, PLAIN, case
from benchmarks.even.logs import EXPERIMENT, Log

_IDS = (*MODELS, "uuid")
_REQUESTS = (*LISTS, "uuid")


def warmed(call):
    """For a request: the first may build an index, which `Recommender.warm` is timed for."""
    call()
    return call


def loaded(log: Log, name: str = "auto") -> b2p.Recommender:
    """One that may be changed."""
    recommender = b2p.load(log.saved(name))
    recommender.warm()
    return recommender


def _of_model(name: str) -> None:
    more = ("uuid",) if name == "auto" else ()
    models, lists = (*MODELS, *more), (*LISTS, *more)
    searches, rates = name == "user-knn", name in ("user-knn", "item-knn")

    def declare(what, shapes, prepare, linear=True, searches=False):
        case(what.format(name), shapes, linear=linear, searches=searches)(prepare)

    def method(called, arguments):
        return lambda log: warmed(partial(getattr(log.fitted(name), called), *arguments(log)))

    def follow(log):
        recommender = loaded(log, name)
        return warmed(
            lambda: (recommender.update(log.event()), recommender.recommend_for(log.user))
        )

    def follow_ratings(log):
        recommender, pair = loaded(log, name), [(log.user, log.item)]
        return warmed(lambda: (recommender.update(log.event()), recommender.predict(pair)))

    def warm(log):
        path = log.saved(name)
        return lambda: b2p.load(path).warm()

    declare("fit [{}]", models, lambda log: (log.data.state, partial(log.fit, name))[1])
    some = method("recommend", lambda log: (log.users["user_id"], log.k))
    declare("Recommender.recommend [{}]", lists, some, searches=searches)
    one = method("recommend_for", lambda log: (log.user, log.k))
    declare("Recommender.recommend_for [{}]", lists, one, False, searches)
    similar = method("similar", lambda log: (log.item, log.k))
    declare("Recommender.similar [{}]", lists, similar, False, searches)
    predict = method("predict", lambda log: (log.pairs,))
    declare("Recommender.predict [{}]", models, predict, searches=rates)
    declare("Recommender.update [{}, one event and a list]", models, follow, False, searches)
    if name in ("auto", "bias", "als", "item-knn", "user-knn"):
        declare(
            "Recommender.update [{}, one event and a rating]", models, follow_ratings, False, rates
        )
    kept = models if more else ("plain", "wide")
    declare("Recommender.save [{}]", kept, method("save", lambda log: (log.path("b2p"),)))
    declare("load [{}]", kept, lambda log: partial(b2p.load, log.saved(name)))
    declare("Recommender.warm [{}, with the load]", kept, warm)


for _name in b2p.models.MODELS:
    _of_model(_name)


def _method(name, shapes, arguments=lambda log: (), *, linear=False, **options):
    """A case of the default model's."""
    method = name.partition(" ")[0]

    @case(f"Recommender.{name}", shapes, linear=linear)
    def _(log):
        return warmed(partial(getattr(log.fitted(), method), *arguments(log), **options))


def _requests(log):
    return [[b2p.Request(user, k=log.k) for user in log.users["user_id"].head(50)]]


def _someone(log):
    return log.user, log.k


_method("answer [50 requests]", _REQUESTS, _requests)
_method("recommend [reasons]", _REQUESTS, _someone, reasons=True, titles=True)
_method("recommend_for [a cap on genres]", LISTS, _someone, max_per_genre=2)
_method("recommend_for [a genre]", LISTS, _someone, genres=["Drama"])
_method("history", _IDS, lambda log: [log.user])
_method("stratum", _IDS, lambda log: [log.user])
_method("strata", _IDS, lambda log: [log.users["user_id"].to_list()], linear=True)
_method("item", _IDS, lambda log: [log.item])
_method("trending", _REQUESTS, lambda log: [log.k // 2])
_method("has_item", _IDS, lambda log: [log.item])
_method("is_name", _IDS, lambda log: ["Drama"])
_method("present", PLAIN)
_method("summary", _IDS, linear=True)
_method("write_lists", ALL, lambda log: (log.path(), log.users["user_id"], log.k), linear=True)


@case("Recommender.stream [everyone]", _IDS)
def _(log):
    recommender = log.fitted()
    return lambda: sum(map(len, recommender.stream()))


@case("Recommender.recommend_for [a history]", _IDS, linear=False)
def _(log):
    history = log.fitted().history(log.user)["item_id"].to_list()
    return warmed(partial(log.fitted().recommend_for, history=history))


@case("Recommender.update [one event]", _IDS, linear=False)
def _(log):
    recommender, events = loaded(log), cycle([log.event() for _ in range(20)])
    return warmed(lambda: recommender.update(next(events)))


@case("Recommender.update [1,000 events]", _IDS, linear=False)
def _(log):
    return warmed(partial(loaded(log).update, log.news))


@case("Recommender.update [an item and a list]", _IDS, linear=False)
def _(log):
    recommender, genres = loaded(log), cycle(["Drama", "Comedy"])

    def change():
        recommender.update(items={"item_id": log.item, "genres": [next(genres)]})
        recommender.recommend_for(log.user)

    return warmed(change)


@case("Recommender.forget", _IDS, linear=False)
def _(log):
    recommender, users = loaded(log), iter(log.users["user_id"])
    return lambda: recommender.forget([next(users)])


@case("Recommender.pace", linear=False)
def _(log):
    return partial(loaded(log).pace, 0.1)


@case("Recommender.refit [popularity]", _IDS)
def _(log):
    return log.fitted("popularity").refit


@case("Dataset.read", [shape for shape in ALL if shape != "k-1000"])
def _(log):
    files = log.file("events"), log.file("items")
    return lambda: b2p.Dataset.read(*files, **log.options).state


@case("Dataset.from_frame", ("plain", "uuid"))
def _(log):
    return lambda: b2p.Dataset.from_frame(log.events, log.items).state


@case("Dataset.summary", _IDS)
def _(log):
    return warmed(log.data.summary)


@case("simulate")
def _(log):
    return partial(log.shape.frames, log.size)


@case("fit_on_disk [b2p]", (*FILES, "heavy-user", "decade"))
def _(log):
    files = log.file("events"), log.path("b2p"), "b2p", log.file("items")
    return partial(b2p.fit_on_disk, *files, **log.options)


@case("evaluate [item-knn, one window]", (*EVENTS, "k-1000"))
def _(log):
    return partial(b2p.evaluate, log.data, "item-knn", windows=1, k=log.k)


@case("evaluate [popularity, 20 windows]", ("plain", "decade"))
def _(log):
    return partial(b2p.evaluate, log.data, "popularity", windows=20, details=False)


@case("replay [item-knn, 3 steps]", ("plain", "heavy-user", "decade", "dates", "k-1000"))
def _(log):
    return partial(b2p.replay, log.data, "item-knn", steps=3, k=log.k)


@case("tune [item-knn]", ("plain", "heavy-user", "decade", "untimed"))
def _(log):
    return partial(b2p.tune, log.data, "item-knn", trials=3)


@case("study", ("plain", "decade"))
def _(log):
    few = {"trials": 1, "windows": 1, "validation_windows": 1, "kappas": [0.1]}
    return partial(b2p.study, log.data, skip=["mult-vae"], **few)


@case("score_lists", (*FILES, "heavy-user", "k-1000"))
def _(log):
    return partial(b2p.score_lists, log.file("lists"), log.file("events"), k=log.k)


@case("experiments.plan", ("plain", "uuid", "heavy-user", "decade"))
def _(log):
    return partial(experiments.plan, log.data, 0.05, "events")


@case("experiments.analyze", FILES)
def _(log):
    return partial(experiments.analyze, log.file("outcomes"), ["clicked", "plays"])


@case("experiments.off_policy", (*FILES, "wide"))
def _(log):
    return partial(experiments.off_policy, log.file("choices"))


@case("experiments.policy_value")
def _(log):
    rng = np.random.default_rng(0)
    actions, rewards = rng.integers(4, size=log.size), rng.random(log.size)
    even = np.full((log.size, 4), 0.25)
    return partial(experiments.policy_value, actions, rewards, even[:, 0], even)


@case("Experiment.read", linear=False)
def _(log):
    return partial(experiments.Experiment.read, log.experiment)


@case("Experiment.parse", linear=False)
def _(log):
    return partial(experiments.Experiment.parse, EXPERIMENT, log.experiment)


@case("Experiment.assign", ("plain", "uuid"), linear=False)
def _(log):
    return partial(experiments.Experiment.read(log.experiment).assign, log.user)


@case("Bandit.probabilities", linear=False)
def _(log):
    settled = np.full(4, log.size / 4)
    counts = experiments.Counts(settled, settled * [0.1, 0.1, 0.11, 0.12], settled / 10)
    return partial(experiments.Bandit().probabilities, counts)


@case("survey.analyze_survey")
def _(log):
    return partial(analyze_survey, log.answers)


@case("Questionnaire.read", linear=False)
def _(log):
    return Questionnaire.read
