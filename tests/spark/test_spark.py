"""One cluster serves all of these. tests/recommender/test_part_ranking.py has every model."""

import os
import signal

import polars as pl
import psutil
import pytest

import b2p
from b2p.cli import run
from b2p.models import B2P, EASE
from tests.parted import assert_same_figures, assert_same_lists, awkward_log

on_spark = pytest.importorskip(
    "b2p.spark", reason="the spark extra has pyspark", exc_type=ValueError
)
LOG, ITEMS = awkward_log()


@pytest.fixture(scope="module")
def whole():
    return b2p.Dataset.from_frame(LOG, ITEMS, horizon="2d")


@pytest.fixture(scope="module")
def data(spark):
    frame = spark.createDataFrame(LOG.with_columns(unused=1).to_arrow()).repartition(3)
    return on_spark.read(frame, spark.createDataFrame(ITEMS.to_arrow()), horizon="2d")


def collected(frame):
    return pl.DataFrame(frame.toArrow()).cast({"source": pl.Categorical})


def test_the_default_model_lists_and_saves_what_one_machine_does(data, whole, tmp_path):
    fitted, expected = on_spark.fit(data), b2p.fit(whole)
    assert_same_lists(collected(fitted.recommend()), expected.recommend())
    fitted.save(tmp_path / "model.b2p")
    assert_same_lists(b2p.load(tmp_path / "model.b2p").recommend(), expected.recommend())


def test_given_users_rules_and_reasons(spark, data, whole):
    users = ["u3", "never-seen", "u200", "nor-this"]
    options = {"k": 5, "reasons": True, "titles": True, "deny": ["i0"], "pin": ["i9"]}
    fitted = on_spark.fit(data, "rp3beta")
    lists = fitted.recommend(
        spark.createDataFrame(pl.DataFrame({"id": users}).to_arrow()), **options
    )
    expected = b2p.fit(whole, "rp3beta").recommend(users, **options)
    assert_same_lists(collected(lists), expected)
    assert sorted(collected(lists)["reason"]) == sorted(expected["reason"])


def test_evaluation_runs_on_the_executors(data, whole):
    options = {"models": ["trending"], "windows": 1, "details": False}
    assert_same_figures(b2p.evaluate(data, **options), b2p.evaluate(whole, **options))


def test_errors_of_ratings_on_a_random_split(data, whole):
    options = {"models": "bias", "baseline": None, "split": "user", "metrics": "rmse,mae"}
    found, expected = (b2p.evaluate(log, **options, details=False) for log in (data, whole))
    assert_same_figures(found, expected)


def test_user_knn_reads_and_writes_urls(spark, whole, tmp_path):
    log, items, lists = (tmp_path / name for name in ("log.parquet", "items.parquet", "lists"))
    LOG.write_parquet(log)
    ITEMS.write_parquet(items)
    fitted = on_spark.fit(log.as_uri(), "user-knn", items=items.as_uri(), horizon="2d")
    fitted.write_lists(lists.as_uri(), titles=True)
    found = pl.read_parquet(lists / "*.parquet").cast({"source": pl.Categorical})
    assert_same_lists(found, b2p.fit(whole, "user-knn").recommend(titles=True))
    assert (lists / "_SUCCESS").exists()
    with pytest.raises(b2p.InputError, match="never written over"):
        fitted.write_lists(lists.as_uri())
    with pytest.raises(b2p.InputError, match=r"^Spark cannot read .*missing[^\n]*$"):
        on_spark.read((tmp_path / "missing").as_uri())


def test_the_commands_write_a_model_a_file_and_a_folder(spark, whole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").mkdir()
    for at, part in enumerate(LOG.iter_slices(1100)):
        part.write_parquet(f"log/{at}.parquet")
    fit = "fit log --horizon 2d --model trending -o m.b2p --spark local"
    assert run(fit.split()) == 0
    expected = b2p.fit(b2p.Dataset.from_frame(LOG, horizon="2d"), "trending").recommend()
    for name in ("lists.parquet", "lists"):
        assert run(f"recommend m.b2p -o {name} --spark local".split()) == 0
        assert_same_lists(pl.read_parquet(name).cast({"source": pl.Categorical}), expected)
    with pytest.raises(b2p.InputError, match="never written over"):
        on_spark.load("m.b2p").write_lists("lists")


def test_bad_input_on_an_executor_is_one_line(spark, tmp_path):
    (tmp_path / "log.csv").write_text("user,item,rating\na,b,3\na,c,superb\n")
    with pytest.raises(
        b2p.InputError, match=r"^\S*log.csv line 3: 'superb' is not a rating[^\n]*$"
    ):
        on_spark.fit(tmp_path / "log.csv")
    (tmp_path / "log.csv").write_text("")
    with pytest.raises(b2p.InputError, match=r"^\S*log.csv is empty$"):
        on_spark.fit(tmp_path / "log.csv")


def test_a_model_is_not_loaded_into_no_partitions(spark, whole, tmp_path):
    b2p.fit(whole, "popularity").save(tmp_path / "model.b2p")
    with pytest.raises(b2p.InputError, match="partitions"):
        on_spark.load(tmp_path / "model.b2p", partitions=-1)


def test_a_job_that_fails_leaves_no_lists(spark, whole, tmp_path):
    b2p.fit(whole, "popularity").save(tmp_path / "model.b2p")
    fitted = on_spark.load(tmp_path / "model.b2p")
    blank, lists = fitted._lists(None, 20, False, False, {})

    lists.rdd = lists.rdd.mapPartitionsWithIndex(lambda at, parts: 1 / 0 if at else parts)
    fitted._lists = lambda *_: (blank, lists)
    with pytest.raises(Exception, match="ZeroDivisionError"):
        fitted.write_lists(tmp_path / "lists")
    assert [path.name for path in tmp_path.iterdir()] == ["model.b2p"]


def test_missing_java_is_one_line(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("pyspark.sql.SparkSession.getActiveSession", lambda: None)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    for master, cause in (("local[2]", "needs Java 17"), ("lokal", "is not a Spark master")):
        assert run(["fit", "log.csv", "-o", str(tmp_path / "m.b2p"), "--spark", master]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line


def test_other_partitions_and_a_killed_executor_change_nothing(spark, whole, tmp_path, monkeypatch):
    from b2p.models import ease

    def kill_an_executor_and_invert(matrix, invert=ease.invert):
        ours = psutil.Process().children(recursive=True)
        killed.append(
            next(p for p in ours if p.name() == "java" and "--executor-id" in p.cmdline())
        )
        os.kill(killed[0].pid, signal.SIGKILL)
        return invert(matrix)

    model = B2P(backbone=EASE(memory_gb=1e-5, exact_items=32))
    expected, killed = b2p.fit(whole, model).recommend(), []
    LOG.write_parquet(tmp_path / "log.parquet")
    # Between the Gram matrix and the tail, when the executor holds parts and shuffled blocks.
    monkeypatch.setattr(ease, "invert", kill_an_executor_and_invert)
    fitted = on_spark.fit(tmp_path / "log.parquet", model, items=ITEMS, horizon="2d", partitions=3)
    assert_same_lists(pl.concat(fitted.stream()), expected)
    assert len(killed) == 1
