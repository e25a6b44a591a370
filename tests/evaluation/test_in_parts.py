"""A log in parts is judged as the same log is in memory."""

import numpy as np
import polars as pl
import pytest

import b2p
from b2p.data.splits import ByItem, ByRating, ByUser
from tests.parted import assert_same_figures, awkward_files, awkward_log, scattered


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return awkward_files(tmp_path_factory.mktemp("log"))


@pytest.fixture
def both(files, tmp_path):
    return scattered(files[0], tmp_path, 3, files[1]), b2p.Dataset.read(*files)


def assert_same_errors(found, expected, metrics=("rmse", "mae", "rmse:user", "mae:user")):
    ours, theirs = (result.per_user().sort(pl.exclude(pl.Float64)) for result in (found, expected))
    assert ours.columns == theirs.columns
    np.testing.assert_allclose(ours.select(metrics), theirs.select(metrics), atol=1e-4)


def test_figures_and_report(both, tmp_path):
    options = {"models": ["b2p", "auto"], "windows": 2, "diversities": [0.5]}
    options["metrics"] = "map,ndcg,auc,auc:pooled,coverage,gini,novelty,share:tail"
    parted = b2p.evaluate(both[0], **options)
    assert "in parts" in parted.records["b2p"].unable["auc:pooled"]
    options["metrics"] = options["metrics"].replace("auc:pooled,", "")
    assert_same_figures(parted, b2p.evaluate(both[1], **options))
    assert "Title i" in parted.to_html(tmp_path / "report.html")


def test_errors_of_predicted_ratings(both):
    options = {"models": ["bias", "als", "item-knn", "user-knn"], "windows": 1, "details": False}
    found, expected = (b2p.evaluate(data, **options) for data in both)
    assert_same_figures(found, expected)
    assert_same_errors(found, expected)


def test_too_many_ratings_for_knn_cost_only_its_errors(both, monkeypatch):
    monkeypatch.setattr("b2p.recommender.part_ranking._CROWD_BYTES", 10**12)
    result = b2p.evaluate(both[0], "item-knn", metrics="rmse,map", windows=1, details=False)
    assert "needs about" in result.records["item-knn"].unable["rmse"]
    assert "does not predict" in result.records["trending"].unable["rmse"]
    assert list(result.records["item-knn"].readings) == ["map"]


def test_a_part_may_have_no_ratings(tmp_path):
    log = awkward_log()[0].with_columns(pl.when(user_id="u3").then("rating"))
    log.write_parquet(path := tmp_path / "log.parquet")
    options = {"split": ByRating(test_share=0.5), "metrics": "rmse", "baseline": None}
    both = scattered(path, tmp_path, 3), b2p.Dataset.read(path)
    assert_same_errors(*(b2p.evaluate(data, "bias", **options) for data in both), ["rmse"])


@pytest.mark.parametrize(
    ("split", "repeats"),
    [
        (ByUser(folds=2, hold_out=2), False),
        (ByUser(test_share=0.5, hold_out=0.3, latest=True, seed=1), True),
        (ByRating(), True),
        (ByItem(), False),
    ],
)
def test_random_splits_hold_out_the_same_events(files, tmp_path, split, repeats):
    both = scattered(files[0], tmp_path, 4, horizon="2d"), b2p.Dataset.read(files[0], horizon="2d")
    options = {"split": split, "repeats": repeats, "details": False, "baseline": "popularity"}
    found, expected = (b2p.evaluate(data, "bias", **options) for data in both)
    assert_same_figures(found, expected)
    assert_same_errors(found, expected)


def test_ready_splits_are_refused(both):
    with pytest.raises(b2p.InputError, match="in no other way"):
        b2p.evaluate(both[0], split=list(ByUser().splits(both[1])))
