"""A log in parts gives what the same log gives whole."""

import signal
from functools import partial

import numpy as np
import polars as pl
import pytest

import b2p
from b2p.cli import run
from b2p.data.sampling import id_lots
from b2p.data.scattered.folder import OnDisk
from b2p.models import create
from b2p.recommender import in_parts
from tests.logs import random_log
from tests.parted import assert_same_lists, awkward_files, lists_by_part, scattered

BY_PARTS = [
    ("auto", {"diversity": 0.2, "explore": 0.1}),
    ("b2p", {}),
    ("b2p", {"backbone": "rp3beta", "pairs": "stratum", "weights": (0, 0.5, 1)}),
    ("ease", {"kappa": 0.2, "scale": "max"}),
    ("ease", {"memory_gb": 1e-5, "exact_items": 32}),
    ("stratum-popularity", {"proxy": "all-new"}),
    ("popularity", {"period": 2, "score": "probability"}),
    ("trending", {"formula": "hacker-news"}),
    ("item-knn", {"counts": True}),
    ("hybrid-knn", {}),
    ("association", {"measure": "lift"}),
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return awkward_files(tmp_path_factory.mktemp("log"))


@pytest.mark.parametrize(("name", "settings"), BY_PARTS)
def test_fit_file_and_lists_equal_those_in_memory(files, tmp_path, monkeypatch, name, settings):
    (events, items), model = files, create(name, settings)
    options = {"horizon": "2d", "min_rating": 2, "now": "2024-03-08T12:00"}
    whole = b2p.fit(b2p.Dataset.read(events, items, **options), model)
    monkeypatch.setattr(OnDisk, "slots", 3)  # and so as many blocks of items
    monkeypatch.setattr(in_parts, "on_sample", None)  # No model here may gather the log.
    fitted = in_parts.fit_in_parts(scattered(events, tmp_path, 4, items, **options), model)
    in_parts.save(tmp_path / "model.b2p", fitted)
    loaded = b2p.load(tmp_path / "model.b2p")
    assert_same_lists(loaded.recommend(), whole.recommend())
    assert_same_lists(lists_by_part(fitted), whole.recommend())
    assert loaded.history("u3").equals(whole.history("u3"))
    assert str(loaded.summary()).split("Left out")[0] == str(whole.summary()).split("Left out")[0]


def test_the_notes_count_the_same_rows(files, tmp_path):
    whole, parted = (
        read(now="2024-03-08")
        for read in (partial(b2p.Dataset.read, files[0]), partial(scattered, files[0], tmp_path, 3))
    )
    said = [
        {(note.rows, note.reason.split(" (")[0], note.left_out) for note in data.notes}
        for data in (whole, parted)
    ]
    assert said[0] == said[1]
    assert len(said[0]) == 5
    assert (parted.size, parted.state.clock) == (whole.size, whole.state.clock)


def test_a_long_wide_log_learns_from_the_same_sample_anywhere(files, tmp_path, monkeypatch):
    for name, value in {
        "_LONG": 1000,
        "_SAMPLE": 900,
        "HEAD": 32,
        "_WIDE": 50,
        "_SPREAD": 50,
    }.items():
        monkeypatch.setattr(f"b2p.models.auto.reach.{name}", value)
    whole = b2p.fit(b2p.Dataset.read(*files, horizon="1d"))
    fitted = in_parts.fit_in_parts(
        scattered(files[0], tmp_path, 5, files[1], horizon="1d"), whole.model
    )
    assert any("2 earlier steps of 1d, on " in note for note in whole.notes)
    assert whole._scorer.tail.width > 32
    np.testing.assert_allclose(fitted.scorer.weights, whole._scorer.weights, atol=1e-4)
    assert_same_lists(lists_by_part(fitted), whole.recommend())


@pytest.mark.parametrize("name", ["auto", "b2p", "trending", "user-knn"])
def test_long_histories_in_memory_are_summed_in_parts(files, monkeypatch, name):
    expected = b2p.fit(b2p.Dataset.read(*files, horizon="2d"), name).recommend()
    monkeypatch.setattr("b2p.data.state._PART", 1500)
    data = b2p.Dataset.read(*files, horizon="2d")
    assert data.state.parts.count > 2
    assert_same_lists(b2p.fit(data, name).recommend(), expected)


def test_a_model_that_is_fitted_in_one_place_is_refused_if_that_is_too_small(
    files, tmp_path, monkeypatch
):
    data = scattered(files[0], tmp_path, 3)
    monkeypatch.setattr("b2p.data.room.memory_limit", lambda: 10_000)
    with pytest.raises(b2p.InputError, match=r"in one process.* needs about"):
        in_parts.fit_in_parts(data, create("implicit-als"))


def test_ids_match_across_files_and_parts_may_be_empty(tmp_path):
    pl.DataFrame({"user": [7, 7, 8], "item": [1, 2, 1]}).write_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("user,item\n7,x\n007,1\n")
    events = [tmp_path / "a.parquet", tmp_path / "b.csv"]
    fitted = in_parts.fit_in_parts(scattered(events, tmp_path, 9), create("auto"))
    assert_same_lists(lists_by_part(fitted), b2p.fit(b2p.Dataset.read(events)).recommend())


def test_lots_are_even_and_the_same_for_a_number_and_its_text():
    numbers = pl.Series(range(20_000))
    assert np.array_equal(id_lots(numbers), id_lots(numbers.cast(pl.String)))
    for ids in (numbers, "é" + numbers.cast(pl.String)):
        assert np.histogram(id_lots(ids), 10, (0, 1))[0].min() > 1800


def test_the_command_goes_to_disk_by_itself_and_leaves_only_the_model(tmp_path, monkeypatch):
    log, model = tmp_path / "log.parquet", tmp_path / "model.b2p"
    random_log(0)[0].write_parquet(log)
    expected = b2p.fit(b2p.Dataset.read(log), "b2p").recommend()
    monkeypatch.setattr(in_parts, "_MOST_IN_MEMORY", 100)
    monkeypatch.setattr(in_parts, "PART_EVENTS", 100)
    monkeypatch.setattr(b2p.Dataset, "read", None)
    assert run(["fit", str(log), "--model", "b2p", "-o", str(model)]) == 0
    assert_same_lists(b2p.load(model).recommend(), expected)
    assert {path.name for path in tmp_path.iterdir()} == {log.name, model.name}


def test_an_interrupted_fit_leaves_nothing(files, tmp_path, monkeypatch):
    def interrupted(state):
        yield 0, np.zeros(1, np.int64)
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("b2p.recommender.model_file._pieces", interrupted)
    with pytest.raises(SystemExit):
        run(["fit", str(files[0][0]), "--model=popularity", "--on-disk", "-o", f"{tmp_path}/m.b2p"])
    assert not list(tmp_path.iterdir())
