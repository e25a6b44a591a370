"""The toolbox's models, and which peers have each."""

from jobs import Contender, Job

LOGS = {
    "movielens-small": "MovieLens-small",
    "movietweetings": "MovieTweetings",
    "iplayer": "Simulated iPlayer shape",
    "rated": "Simulated ratings",
}
PUBLIC = ("movielens-small", "movietweetings")
_ALL, _COLD, _RATED = tuple(LOGS), (*PUBLIC, "iplayer"), (*PUBLIC, "rated")
_SCRIPTS = {"lenskit": "with_lenskit_alone.py"}


def _contender(name: str, task: str, logs: tuple[str, ...] = _ALL) -> Contender:
    library = name.split(",")[0].lower()
    script = _SCRIPTS.get(library, f"with_{library}.py")
    return Contender(name, (f"{script} --warm {task}",), library, shapes=logs)


def _job(task: str, product: str, logs: tuple[str, ...], *more: Contender, **peers: tuple) -> Job:
    others = (_contender(name, task, own) for name, own in peers.items())
    return Job(task, product, (_contender("b2p", task), *more, *others), logs)


# To keep the run short, LensKit's lists are timed on one log each: they are never the quickest.
# irspack's user kNN and Surprise's kNN compare all pairs, which rules out the larger logs.
JOBS = {
    job.title: job
    for job in (
        _job("popularity", "lists", _COLD, irspack=_ALL, LensKit=PUBLIC[1:]),
        _job("association", "lists", _COLD, implicit=_ALL),
        _job("item-knn", "lists", _COLD, implicit=_ALL, irspack=_ALL, LensKit=PUBLIC[1:]),
        _job("user-knn", "lists", _COLD, irspack=PUBLIC, LensKit=("iplayer",)),
        _job("implicit-als", "lists", _ALL, implicit=_ALL, irspack=_ALL, LensKit=PUBLIC[1:]),
        _job(
            "bpr",
            "lists",
            _COLD,
            _contender("b2p, uniform j", "uniform-bpr", PUBLIC),
            implicit=_ALL,
        ),
        _job("bias", "predictions", _RATED, LensKit=_ALL, Surprise=_ALL),
        _job("rating-item-knn", "predictions", _RATED, LensKit=_ALL, Surprise=PUBLIC),
        _job("rating-user-knn", "predictions", _RATED, LensKit=_ALL, Surprise=PUBLIC[:1]),
        _job("svd", "predictions", _RATED, LensKit=_ALL),
        _job("als", "predictions", _RATED, LensKit=_ALL),
        _job("funk-svd", "predictions", _RATED, LensKit=_ALL, Surprise=_ALL),
    )
}
