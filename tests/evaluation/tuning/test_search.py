import math
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

import b2p
from b2p.data.splits import ByRating, ByTime
from b2p.evaluation.tuning import Tuning, validation
from b2p.evaluation.tuning.result import Attempt
from b2p.evaluation.tuning.sampling import suggested
from b2p.evaluation.tuning.space import Space
from b2p.models import EASE, ItemKNN, ease
from tests.logs import START, random_log

TESTS_FROM = START + timedelta(days=8)
EVENTS, ITEMS = random_log(0, users=300, items=60, events=2000)


def dataset(events=EVENTS):
    return b2p.Dataset.from_frame(events, ITEMS, horizon="1d")


def outcomes(tuning):
    return [(trial.settings, trial.value) for trial in tuning.trials]


@pytest.fixture(scope="module")
def data():
    return dataset()


def test_the_defaults_come_first_and_values_are_those_that_evaluate_gives(data):
    tuning = b2p.tune(data, "ease", trials=4, cutoff=TESTS_FROM, validation_windows=2, group="cold")
    assert tuning.trials[0].settings == EASE().settings()
    assert tuning.best.value == max(tuning.table()["value"])
    windows = {"cutoff": TESTS_FROM - timedelta(days=2), "windows": 2, "details": False}
    for model, trial in ((EASE(), tuning.trials[0]), (tuning.model, tuning.best)):
        assert b2p.evaluate(data, model, **windows).value("ease", "map", "cold") == trial.value


def test_validation_ends_where_the_tests_of_evaluate_begin(data):
    last = validation.Validation.before(ByTime(), data, None, 20, False).splits[-1]
    assert last.cutoff + data.horizon == ByTime().plan(data)[0][0]


def test_nothing_in_the_test_windows_changes_a_trial(data):
    late = pl.col("timestamp") >= TESTS_FROM
    other = EVENTS.with_columns(item_id=pl.when(late).then(pl.lit("i59")).otherwise("item_id"))
    first, second = (
        b2p.tune(d, "b2p", trials=3, cutoff=TESTS_FROM) for d in (data, dataset(other))
    )
    assert outcomes(first) == outcomes(second)
    assert first.task == second.task


@pytest.mark.parametrize("sign", [1, -1])
def test_the_search_closes_in_on_the_best_value(sign):
    space, trials = Space.of("ease", {}, genres=False), []
    for _ in range(30):
        model = space.model(suggested(space, trials, sign, seed=0))
        trials.append(Attempt(model.settings(), -sign * math.log10(model.l2 / 30) ** 2, 0))
    misses = sorted(abs(trial.value) ** 0.5 for trial in trials[15:])
    assert misses[len(misses) // 2] < 0.6  # Random trials would be a whole decade off.


def test_a_resumed_search_equals_an_unbroken_one(data, tmp_path):
    file = tmp_path / "best.json"
    first = b2p.tune(data, "item-knn", trials=7, file=file)
    resumed = b2p.tune(data, "item-knn", trials=9, file=file)
    assert resumed.trials[:7] == first.trials
    assert outcomes(resumed) == outcomes(b2p.tune(data, "item-knn", trials=9))
    assert Tuning.read(file).model == resumed.model


def test_an_interrupted_search_keeps_its_trials(data, tmp_path, monkeypatch):
    fit = ItemKNN.fit

    def interrupted(self, train):
        if self != ItemKNN():
            raise KeyboardInterrupt
        return fit(self, train)

    monkeypatch.setattr(ItemKNN, "fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        b2p.tune(data, "item-knn", file=tmp_path / "best.json")
    assert Tuning.read(tmp_path / "best.json").model == ItemKNN()


def test_a_file_made_for_something_else_is_refused_and_kept(data, tmp_path):
    file = tmp_path / "best.json"
    b2p.tune(data, "ease", trials=1, file=file)
    saved = file.read_bytes()
    fewer = dataset(EVENTS.sort("timestamp").slice(1))
    for other, options, words in [
        (fewer, {}, "other data"),
        (data, {"cutoff": TESTS_FROM}, "other windows"),
        (data, {"metric": "ndcg"}, "metric map, not ndcg"),
        (data, {"fixed": {"memory_gb": 1}}, "memory_gb=1"),
    ]:
        with pytest.raises(b2p.InputError, match=words):
            b2p.tune(other, "ease", file=file, **options)
    assert file.read_bytes() == saved
    file.write_text("my notes")
    with pytest.raises(b2p.InputError, match="not a file such as"):
        b2p.tune(data, "ease", file=file)


def test_a_spent_budget_leaves_the_defaults(data):
    assert len(b2p.tune(data, "ease", budget=timedelta(microseconds=1)).trials) == 1


def test_a_failed_trial_is_recorded_and_the_search_goes_on(data, monkeypatch):
    def fit(self, train):
        if self != EASE():
            raise b2p.InputError("it diverged")
        return ItemKNN().fit(train)

    monkeypatch.setattr(EASE, "fit", fit)
    tuning = b2p.tune(data, "ease", trials=3)
    assert tuning.model == EASE()
    assert tuning.table()["problem"].str.contains("it diverged").to_list() == [None, True, True]


@pytest.mark.parametrize(("share", "grams"), [(0.2, 2), (-1, 8)])
def test_the_gram_matrix_is_reused_while_memory_allows(data, monkeypatch, share, grams):
    calls, lower_gram = [], ease.lower_gram
    monkeypatch.setattr(ease, "lower_gram", lambda *a: calls.append(1) or lower_gram(*a))
    monkeypatch.setattr(validation, "REMEMBERED_SHARE", share)
    b2p.tune(data, "ease", trials=4, validation_windows=2)
    assert len(calls) == grams


def test_the_defaults_win_a_tie(data):
    tuning = b2p.tune(data, "item-knn", trials=3, group="new")  # New users get only the fill.
    assert len({trial.value for trial in tuning.trials}) == 1
    assert tuning.model == ItemKNN()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trials": 0}, "--trials must be"),
        ({"budget": "soon"}, "--budget must be"),
        ({"metric": "coverage"}, "does not measure accuracy"),
        ({"metric": "rmse"}, "does not predict ratings"),
        ({"group": "old"}, "no group 'old'"),
        ({"fixed": {"l2": 1, "kappa": 0}}, "no setting left"),
        ({"validation_windows": 50}, "cannot validate before the tests"),
    ],
)
def test_bad_requests(data, options, words):
    with pytest.raises(b2p.InputError, match=words):
        b2p.tune(data, "ease", **options)


def test_a_log_with_no_times_is_split_at_random_within_what_evaluate_trains_on():
    untimed = dataset(EVENTS.drop("timestamp"))
    tuning = b2p.tune(untimed, "ease", trials=2, validation_windows=2)
    past = next(ByRating().splits(untimed)).train
    splits = [next(ByRating(seed=seed).splits(past)) for seed in (1, 2)]
    result = b2p.evaluate(past, tuning.model, baseline=None, split=splits, details=False)
    assert result.value("ease", "map") == tuning.best.value
    assert "2 random splits" in str(tuning)
    assert "--split rating" in str(tuning)
    with pytest.raises(b2p.InputError, match="--windows needs a time column"):
        b2p.tune(untimed, "ease", windows=2)
    with pytest.raises(b2p.InputError, match="a study needs a time column"):
        b2p.study(untimed)


def test_a_horizon_that_does_not_print_whole_is_kept_exactly(data):
    tuning = b2p.tune(replace(data, horizon=90_001_000_000), "ease", trials=1)
    assert tuning.to_dict()["horizon"] == "90001.000000s"
