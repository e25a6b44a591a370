"""`evaluate` from end to end, against a twin that filters frames and asks a recommender."""

import tracemalloc
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import b2p
from b2p.data.splits import ByTime
from b2p.evaluation import ByUser, Decoys
from b2p.models import EASE, Popularity
from b2p.models.popularity import Counts
from tests.judging import plain_metrics
from tests.logs import START, all_scores, events_of, random_log

LOG, ITEMS = random_log(3, users=150, items=40, events=700)
LOG = pl.concat([LOG, events_of(("u1", "premiere", 8.5, 5.0), ("u149", "premiere", 8.6, 4.0))])
DATA = b2p.Dataset.from_frame(LOG, ITEMS, horizon="2d")
CUTOFF, K = START + timedelta(days=8), 5
ACCURACY = list(plain_metrics([], {0: 1}, 1))


def twin(model, cutoff=CUTOFF, repeats=False, threshold=0):
    """The training events, the lists, and each test user's relevant items with their ratings."""
    train = LOG.filter(pl.col("timestamp") < cutoff)
    test = LOG.filter(pl.col("timestamp").is_between(cutoff, cutoff + timedelta(days=2), "left"))
    if not repeats:
        test = test.join(train, on=["user_id", "item_id"], how="anti")
    rated = {}
    for user, item, _, rating in test.sort("timestamp").rows():
        rated.setdefault(user, {})[item] = rating
    past = b2p.Dataset.from_frame(
        train, ITEMS.join(train, "item_id", "semi"), horizon="2d", now=cutoff
    )
    lists = b2p.fit(past, model).recommend(list(rated), K, repeats=repeats)
    relevant = {u: {i: r for i, r in row.items() if r >= threshold} for u, row in rated.items()}
    return past, lists, relevant


def by_user(lists):
    return dict(lists.group_by("user_id").agg("item_id").rows())


def run(models="ease", **options):
    options = {"cutoff": CUTOFF, "k": K, "baseline": None, "details": False} | options
    return b2p.evaluate(DATA, models, **options)


@pytest.mark.parametrize(("repeats", "threshold"), [(False, None), (True, None), (False, 4)])
def test_each_users_values_equal_the_definitions(repeats, threshold):
    _, lists, relevant = twin("b2p", repeats=repeats, threshold=threshold or 0)
    frame = run("b2p", metrics=ACCURACY, repeats=repeats, relevant_rating=threshold).per_user()
    assert sorted(frame["user_id"]) == sorted(relevant)
    for user, *values in frame.select("user_id", *ACCURACY).rows():
        expected = [None] * len(values)
        if relevant[user]:
            expected = list(plain_metrics(by_user(lists)[user], relevant[user], K).values())
        assert values == pytest.approx(expected)


def test_overall_is_the_mean_of_windows_and_groups_pool_them():
    result = run(cutoff=START + timedelta(days=4), windows=3)
    frame = result.per_user()
    means = frame.group_by("window", maintain_order=True).agg(pl.mean("map"))["map"]
    assert result.by_window()["map"].to_list() == pytest.approx(means.to_list())
    assert result.value("ease") == pytest.approx(means.mean())
    spans = {"new": (0, 0), "cold": (1, 2), "regular": (3, 99), "returning": (1, 99), "3–5": (3, 5)}
    for group, span in spans.items():
        pooled = frame.filter(pl.col("history").is_between(*span))["map"].mean()
        assert result.value("ease", "map", group) == pytest.approx(pooled)
    assert result.estimates("cold").equals(result.estimates(["cold"]))


def test_what_the_lists_show():
    past, lists, relevant = twin("ease")
    audience = dict(zip(past.catalogue.ids.listed, past.state.popularity(), strict=True))
    ordered = sorted(audience.values(), reverse=True)
    least = next(n for at, n in enumerate(ordered, 1) if sum(ordered[:at]) >= sum(ordered) / 2)
    counts = np.array([audience[item] for item in lists["item_id"]])
    tails = {
        u: {i: 1 for i in row if 0 < audience.get(i, 0) < least} for u, row in relevant.items()
    }
    recalls = [
        plain_metrics(by_user(lists)[u], row, K)["recall"] for u, row in tails.items() if row
    ]
    expected = {
        "coverage": lists["item_id"].n_unique() / len(audience),
        "popularity": counts.mean(),
        "novelty": -np.log2(counts / len(past.users)).mean(),
        "novelty:inverse": (1 / counts).mean(),
        "share:head": (counts >= least).mean(),
        "share:new": 0,
        "recall:tail": np.mean(recalls),
        "recall:new": 0,
    }
    result = run(metrics=[*expected, "similarity", "distance"])
    assert {name: result.value("ease", name) for name in expected} == pytest.approx(expected)
    assert result.value("ease", "similarity") + result.value("ease", "distance") == pytest.approx(1)
    assert (result.windows[0].new_items, result.windows[0].on_new) == (1, 2)

    new = result.per_user().filter(history=0)
    shown = lists.join(new, "user_id", "semi")["item_id"].n_unique()
    assert result.value("ease", "coverage", "new") == shown / len(audience)
    assert result.windows[0].new_users == new.height > 0


@pytest.mark.parametrize("known", [False, True])
def test_auc_equals_scikit_learns_across_batches(known, monkeypatch):
    monkeypatch.setattr("b2p.evaluation.trial._BATCH_SCORES", 500)
    past, _, rated = twin("ease")
    scores, items = all_scores(EASE().fit(past), past), past.catalogue.ids.listed
    expected, pooled = {}, []
    for user, row in rated.items():
        place = past.users.position(user)
        own = dict(zip(items, scores[place], strict=True)) if place >= 0 else {}
        had = set(LOG.filter(pl.col("timestamp") < CUTOFF, user_id=user)["item_id"])
        candidates = set(row) if known else (set(items) - had) | set(row)
        pairs = [(row.get(item, 0) >= 3, own.get(item) or -99) for item in candidates]
        both = len({label for label, _ in pairs}) == 2
        expected[user] = roc_auc_score(*zip(*pairs, strict=True)) if both else None
        pooled += pairs
    name = "auc:known" if known else "auc"
    result = run(metrics=[name, f"{name}:pooled"], relevant_rating=3)
    assert dict(result.per_user().select("user_id", name).rows()) == pytest.approx(expected)
    assert result.value("ease", f"{name}:pooled") == pytest.approx(
        roc_auc_score(*zip(*pooled, strict=True))
    )


def test_a_model_without_metadata_cannot_score_held_out_items():
    result = run("popularity", cutoff=None, split="item", metrics="coverage:scorable,recall:new")
    assert result.table().row(0) == ("popularity", 33 / 41, 0)


def test_enough_decoys_are_the_whole_catalogue_and_fewer_are_easier():
    options = {"models": ["b2p", "ease", "trending"], "metrics": "map,auc,coverage"}
    whole = run(**options).table()
    assert run(decoys=1000, **options).table().equals(whole)
    uniform, popular = (run(decoys=Decoys(5, by), **options) for by in ("uniform", "popularity"))
    assert (uniform.table()["map"] > whole["map"]).all()
    assert popular.value("trending", "auc") < uniform.value("trending", "auc")


def test_lists_from_a_file_score_as_their_model_does(tmp_path):
    twin("ease")[1].write_csv(tmp_path / "lists.csv")
    table = run(lists={"file": tmp_path / "lists.csv"}, details=True).table()
    assert table.row(0)[1:] == table.row(1)[1:]


def test_missing_lists_count_as_zero_and_unknown_items_keep_their_rank():
    had = LOG.filter(pl.col("timestamp") < CUTOFF, user_id="u1")["item_id"][0]
    lists = pl.DataFrame({"user_id": ["u1"] * 3, "item_id": ["typo", had, "premiere"]})
    result = run(None, lists=lists, metrics="mrr,auc,novelty,similarity")
    users = result.windows[0].users
    assert result.value("lists") == pytest.approx(1 / 3 / users)
    assert result.per_user().filter(user_id="u1")["auc"].item() > 0.5
    notes = " ".join(result.notes)
    assert f"{users - 1} of the {users} test users have no list" in notes
    assert "1 of the 3 listed items are in neither" in notes
    assert "1 of the 3 listed items are ones that the user had" in notes


def test_paired_tests_are_corrected_together():
    result = run(["b2p", "ease", "popularity"], baseline="popularity")
    values = {label: part["map"] for (label,), part in result.per_user().group_by("model")}
    tests = result.comparisons(groups=["all"])
    raw = [stats.ttest_rel(values[label], values["popularity"]).pvalue for label in tests["model"]]
    assert tests["p_uncorrected"].to_list() == pytest.approx(raw)
    assert tests["p_value"].min() == pytest.approx(min(2 * min(raw), 1))
    assert result.comparisons("coverage", all_pairs=True).height == 3 * 4


@dataclass(frozen=True, kw_only=True)
class FailsLater(Popularity):
    def fit(self, data):
        if len(data.events.users) > 400:
            raise MemoryError("too big\nand so on")
        return super().fit(data)


def test_one_failure_does_not_lose_the_others():
    options = {"cutoff": START + timedelta(days=4), "windows": 3, "details": True}
    result = run({"flaky": FailsLater(), "ease": EASE()}, **options)
    assert result.failures == {"flaky": "MemoryError: too big"}
    assert result.table().equals(run(**options).table())
    assert "flaky failed: MemoryError: too big" in str(result)
    with pytest.raises(MemoryError):
        run(FailsLater())


class SaysThree(Counts):
    def predict(self, queries, items):
        return np.full(len(items.columns), 3, np.float32)


@dataclass(frozen=True, kw_only=True)
class Predicting(Popularity):
    def fit(self, data):
        return SaysThree()


def test_rating_errors_are_given_for_the_models_that_predict():
    misses = [np.array([*row.values()]) - 3 for row in twin("ease")[2].values()]
    result = run({"three": Predicting(), "ease": "ease"}, metrics="rmse,mae:user,map")
    assert result.value("three") == pytest.approx(np.mean(np.concatenate(misses) ** 2) ** 0.5)
    assert result.value("three", "mae:user") == pytest.approx(
        np.mean([abs(m).mean() for m in misses])
    )
    assert result.table()["rmse"][1] is None
    assert result.value("ease", "map") > 0
    assert "ease has no rmse: it ranks items, and does not predict ratings." in result.problems
    assert "RMSE" in result.to_html()


def test_labels_and_the_usual_models():
    usual = dict.fromkeys([b2p.models.DEFAULT, "trending", "popularity", "b2p", "ease"])
    assert b2p.evaluate(DATA, details=False).labels == list(usual)
    result = run([EASE(l2=1), EASE(l2=2), "b2p"], baseline="trending")
    assert result.labels == ["ease l2=1.0", "ease l2=2.0", "b2p", "trending"]
    assert run({"now": "trending", "ease": "ease"}, baseline="trending").baseline == "now"


def test_ready_splits_and_logs_without_times():
    ready = run(cutoff=None, split=list(ByTime(CUTOFF).splits(DATA)))
    assert ready.table().equals(run().table())
    untimed = b2p.Dataset.from_frame(LOG.drop("timestamp"))
    result = b2p.evaluate(untimed, split=ByUser(folds=2))
    assert (result.baseline, result.failures, len(result.windows)) == ("popularity", {}, 2)


def test_memory_does_not_grow_with_users_times_items():
    users, items, rng = 8000, 8000, np.random.default_rng(0)
    log = pl.DataFrame(
        {"user_id": np.arange(3 * users) // 3, "item_id": rng.permutation(3 * users) % items}
    )
    data = b2p.Dataset.from_frame(log)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("B2P_THREADS", "1")
        run("popularity", metrics="auc")  # Compiling takes memory too.
        tracemalloc.start()
        result = b2p.evaluate(data, "popularity", split=ByUser(test_share=1), metrics="map,auc")
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert result.windows[0].users == users
    assert peak < users * items  # a quarter of the matrix in float32


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "at least one model"),
        ({"models": EASE}, "with the parentheses"),
        ({"models": "easy"}, "did you mean ease"),
        ({"k": 0}, "k must be a whole number"),
        ({"metrics": "f1"}, "no metric 'f1'"),
        ({"metrics": "map:rating"}, "map has no option 'rating'. It has: uncapped"),
        ({"metrics": "novelty:rank:inverse"}, "only one of"),
        ({"metrics": "ndcg:half-life=1"}, "a rank above 1"),
        ({"metrics": "share"}, "share:head"),
        ({"metrics": "rmse"}, "ease has no rmse: it ranks items, and does not predict ratings"),
        ({"metrics": "auc:known"}, "--relevant-rating"),
        ({"relevant_rating": 6}, "no rating that reaches"),
        ({"horizon": "1s"}, "too little data"),
        ({"split": "user"}, "--cutoff does not go with --split user"),
        ({"decoys": 0}, "--decoys must be"),
        ({"lists": LOG, "cutoff": None}, "--lists needs --cutoff"),
        ({"lists": LOG, "windows": 2, "horizon": "1d"}, "only one window"),
        ({"lists": LOG, "decoys": 5}, "does not go with --decoys"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(b2p.InputError, match=message):
        run(**options)
