import importlib.util
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, ndcg_score

from b2p.metrics.hits import Hits, discounts
from tests.judging import matrix_of, plain_metrics, truth_of


def fast_metrics(lists, relevant, k):
    lists, truth = matrix_of(lists, k), truth_of(relevant)
    hits = Hits.of(lists, truth)
    return {
        "map": hits.average_precision(),
        "map:uncapped": hits.average_precision(capped=False),
        "ndcg": hits.ndcg(),
        "ndcg:max2": Hits.of(lists, truth, discounts(k, "max2")).ndcg(),
        "ndcg:half-life=3": Hits.of(lists, truth, discounts(k, "half-life", 3)).ndcg(),
        "ndcg:rating": Hits.of(lists, truth, gains=truth.ratings.copy()).ndcg(),
        "precision": hits.precision(),
        "precision:listed": hits.precision(of_listed=True),
        "recall": hits.recall(),
        "recall:capped": hits.recall(capped=True),
        "hr": hits.hit_rate(),
        "mrr": hits.reciprocal_rank(),
    }


def random_case(users=40, items=30, k=8):
    rng = np.random.default_rng(0)
    lists = [rng.permutation(items)[:k].tolist() for _ in range(users)]
    chosen = (rng.permutation(items)[: rng.integers(1, 13)].tolist() for _ in range(users))
    return lists, [{item: int(rng.integers(1, 6)) for item in row} for row in chosen]


def test_the_reference_values():
    found = fast_metrics([[0, 9, 1]], [dict.fromkeys(range(5), 1)], 3)
    expected = {"map": 0.5556, "map:uncapped": 0.3333, "ndcg": 0.7039, "ndcg:max2": 0.6199}
    expected |= {"recall": 0.4, "recall:capped": 0.6667, "precision": 0.6667, "hr": 1, "mrr": 1}
    assert {name: round(found[name][0], 4) for name in expected} == expected


users = st.tuples(
    st.lists(st.integers(0, 11), unique=True, max_size=6),
    st.dictionaries(st.integers(0, 14), st.integers(1, 5), min_size=1),
)


@given(st.lists(users, min_size=1, max_size=8))
def test_every_metric_equals_its_definition(cases):
    found = fast_metrics(*zip(*cases, strict=True), 6)
    for user, (items, relevant) in enumerate(cases):
        own = {name: values[user] for name, values in found.items()}
        assert own == pytest.approx(plain_metrics(items, relevant, 6))


def test_an_empty_list_or_nothing_to_find_scores_zero():
    for values in fast_metrics([[], [1]], [{1: 5}, {}], 2).values():
        assert values.tolist() == [0, 0]


def test_threads_change_nothing(monkeypatch):
    rng = np.random.default_rng(1)
    lists = ((rng.integers(0, 50, (40_000, 1)) + np.arange(5)) % 50).astype(np.int32)
    truth = truth_of([[item] for item in rng.integers(0, 50, len(lists))])
    cells = rng.integers(0, 3, len(lists), np.int32)
    for threads in ("1", "3"):
        monkeypatch.setenv("B2P_THREADS", threads)
        hits = Hits.of(lists, truth, cells=cells)
        assert (hits.found == (lists == truth.items[:, None]).sum(axis=1)).all()
        assert (hits.shown == [np.bincount(lists[cells == c].ravel()) for c in range(3)]).all()


def test_scikit_learn_agrees():
    lists, relevant = random_case(k=30)
    scores, gains = (
        -np.argsort(lists),
        np.array([[r.get(i, 0) for i in range(30)] for r in relevant]),
    )
    top = fast_metrics([items[:8] for items in lists], relevant, 8)
    assert top["ndcg"].mean() == pytest.approx(ndcg_score(gains > 0, scores, k=8))
    assert top["ndcg:rating"].mean() == pytest.approx(ndcg_score(gains, scores, k=8))
    whole = average_precision_score(gains > 0, scores, average="samples")
    assert fast_metrics(lists, relevant, 30)["map"].mean() == pytest.approx(whole)


RANX = """
import json, sys, ranx
run, qrels, names = json.load(sys.stdin)
found = ranx.evaluate(ranx.Qrels(qrels), ranx.Run(run), names, return_mean=False)
print(json.dumps([found[name].tolist() for name in names]))
"""


@pytest.mark.skipif(not importlib.util.find_spec("ranx"), reason="needs b2p[references]")
def test_ranx_agrees():
    """In a process of its own, since importing it changes numba's threading."""
    lists, relevant = random_case()
    names = {"map:uncapped": "map", "ndcg:rating": "ndcg", "hr": "hit_rate", "mrr": "mrr"}
    names |= {"precision": "precision", "recall": "recall"}
    run = {f"{u:02}": {str(i): 9.0 - r for r, i in enumerate(row)} for u, row in enumerate(lists)}
    qrels = {f"{u:02}": row for u, row in enumerate(relevant)}
    done = subprocess.run(
        [sys.executable, "-c", RANX],
        input=json.dumps([run, qrels, [f"{name}@8" for name in names.values()]]),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},  # Compiling it takes a minute.
        capture_output=True,
        text=True,
        check=True,
    )
    ours = fast_metrics(lists, relevant, 8)
    for name, theirs in zip(names, json.loads(done.stdout), strict=True):
        assert ours[name] == pytest.approx(theirs), name
