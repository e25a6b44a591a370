"""The jobs, and who competes in each."""

from dataclasses import dataclass

from contenders.task import BETA, KAPPA, L2, NEIGHBOURS, K

SHAPES = ("small", "iplayer", "ml-20m")
_COLD_SHAPES = ("small", "iplayer")


@dataclass(frozen=True)
class Contender:
    """Commands name a script in `contenders/`, or are `b2p` command lines."""

    name: str
    commands: tuple[str, ...]
    environment: str = "b2p"
    setup: tuple[str, ...] = ()  # not timed
    shapes: tuple[str, ...] = SHAPES
    baseline: bool = False  # The table divides every time by this one's.


@dataclass(frozen=True)
class Job:
    """The first contender's output is the one that the others' are compared with."""

    title: str
    product: str | None  # what is checked: "lists" or "metrics"
    contenders: tuple[Contender, ...]
    shapes: tuple[str, ...] = SHAPES


def _peers(task: str, *names: str) -> tuple[Contender, ...]:
    return tuple(Contender(n, (f"with_{n.lower()}.py {task}",), n.lower()) for n in names)


_FIT = "b2p fit {inputs}/events.parquet --items {inputs}/items.parquet --model b2p -o model.b2p"

JOBS = {
    "ease": Job(
        f"EASE (λ={L2:g}), from events to top-{K} lists for every user",
        "lists",
        (
            Contender("b2p ease", ("with_b2p.py ease",), baseline=True),
            Contender(f"b2p ease, κ={KAPPA}", ("with_b2p.py infused-ease",)),
            # Where no user is cold, these two would only repeat the infused fit, for minutes.
            Contender("b2p b2p", ("with_b2p.py b2p",), shapes=_COLD_SHAPES, baseline=True),
            Contender(
                "b2p b2p, command line",
                (_FIT, f"b2p recommend model.b2p -k {K} -o lists.parquet"),
                shapes=_COLD_SHAPES,
            ),
            Contender("SciPy by hand", ("with_scipy.py ease",)),
            *_peers("ease", "irspack", "RecTools", "LensKit"),
        ),
    ),
    "item-knn": Job(
        f"Cosine item kNN ({NEIGHBOURS} neighbours), from events to top-{K} lists for every user",
        "lists",
        (
            Contender("b2p", ("with_b2p.py item-knn",), baseline=True),
            *_peers("item-knn", "irspack", "implicit", "RecTools", "LensKit"),
        ),
    ),
    "rp3beta": Job(
        f"RP3β ({NEIGHBOURS} neighbours, β={BETA}), from events to top-{K} lists for every user",
        "lists",
        (Contender("b2p", ("with_b2p.py rp3beta",), baseline=True), *_peers("rp3beta", "irspack")),
    ),
    "evaluate": Job(
        f"MAP, NDCG, MRR, HR, coverage and Gini, from files of top-{K} lists and of test items",
        "metrics",
        (
            Contender("b2p", ("with_b2p_metrics.py evaluate",), baseline=True),
            *_peers("evaluate", "irspack", "RecTools", "LensKit"),
        ),
        _COLD_SHAPES,
    ),
    "latency": Job(
        "One answer from the `b2p` model",
        None,
        (
            Contender("recommend_for(user=…)", ("with_b2p_requests.py user",), setup=(_FIT,)),
            Contender("recommend_for(history=…)", ("with_b2p_requests.py history",), setup=(_FIT,)),
            Contender("b2p --help", ("b2p --help",)),
            Contender("b2p recommend --user", ("b2p recommend model.b2p --user 1",), setup=(_FIT,)),
        ),
        _COLD_SHAPES,
    ),
}
