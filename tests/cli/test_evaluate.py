import importlib.util
import json
from pathlib import Path

import polars as pl
import pytest

from tests.logs import random_log


@pytest.fixture
def evaluate(b2p_command):
    log, items = random_log(0, users=300, events=1500)
    log.write_parquet("events.parquet")
    items.write_parquet("items.parquet")
    arguments = "evaluate", "events.parquet", "--items", "items.parquet", "--horizon", "1d"
    return lambda options: b2p_command(*arguments, *options.split())


def test_the_terminal_gets_the_verdict_and_tables(evaluate):
    status, out, err = evaluate("--model ease --report r.html --per-user users.csv")
    assert status == 0
    assert "trending" in out.splitlines()[0]
    assert all(words in out for words in ("New users", "3 windows of 1d", "Gini diversity", "3–5"))
    assert "Wrote the report" in err
    assert Path("r.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert pl.read_csv("users.csv").columns[:4] == ["model", "window", "user_id", "history"]


def test_json_has_the_models_asked_for_with_their_settings(evaluate):
    whole = json.loads(
        evaluate("--model ease --model ease:l2=7 --model popularity --set l2=9 --json").out
    )
    models = whole["models"]
    assert [model["settings"].get("l2") for model in models.values()] == [9, 7, None]
    assert list(models) == ["ease", "ease:l2=7", "popularity"]
    assert whole["baseline"]["label"] == "trending"
    ease = models["ease"]
    assert ease["intervals"]["map"][0] < ease["map"] < ease["intervals"]["map"][1] < ease["ndcg"]
    assert sum(stratum["users"] for stratum in ease["strata"].values()) == ease["users"]
    assert ease["groups"]["new"] == ease["strata"]["0"]


def test_options_reach_the_evaluation(evaluate):
    options = "--split user --folds 2 --hold-out 0.5 --latest --decoys 5 --decoys-by popularity"
    options += " --relevant-rating 3 --repeats -k 4 --metric auc:known,hr --model b2p --json"
    whole = json.loads(evaluate(options).out)
    assert whole["setup"] | {"data": ""} == {
        "data": "",
        "split": "by user (2 folds; the latest 50% of each one's items)",
        "horizon": None,
        "k": 4,
        "candidates": "the test items and 5 decoys, drawn by popularity",
        "decoys": 5,
        "relevant_rating": 3,
        "repeats": True,
    }
    assert whole["verdict"]["metric"] == "auc:known"


def test_lists_that_b2p_wrote_score_as_the_model_does(evaluate, b2p_command):
    when = "--horizon", "1d", "--now", "2024-03-09"
    b2p_command("fit", "events.parquet", "--model", "trending", *when, "-o", "m.b2p")
    b2p_command("recommend", "m.b2p", "--users", "events.parquet", "-o", "theirs.csv")
    whole = json.loads(evaluate("--lists theirs.csv --cutoff 2024-03-09 --json").out)
    assert whole["models"]["theirs.csv"]["map"] == whole["baseline"]["map"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cutoff 2031-01-01", "outside the log"),
        ("--model ease --metric rmse", "does not predict ratings"),
        ("--model popularity --set l2=1", "popularity has no setting 'l2'"),
        ("--folds 3", "--folds does not go with --split time"),
        ("--split user --folds 3 --test-share 0.1", "not both"),
        ("--decoys-by popularity", "needs --decoys"),
        ("--report nowhere/r.html", "no folder"),
        ("--report events.parquet", "also an input"),
        ("--lists none.csv --cutoff 2024-03-09", "none.csv"),
    ],
)
def test_refusals_are_one_line(evaluate, options, message):
    status, out, err = evaluate(options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("single_event", "too little data"),
        ("same_instant", "times that vary"),
        ("no_time", "needs a time column"),
    ],
)
def test_logs_that_cannot_be_split_by_time(b2p_command, shared, name, message):
    status, _, err = b2p_command("evaluate", shared / "inputs" / "special" / f"{name}.csv")
    assert status == 2
    assert message in err


def test_a_tiny_log_gets_a_report_that_says_so(b2p_command, shared):
    files = shared / "inputs" / "clean.csv", "--items", shared / "inputs" / "items.csv"
    status, out, _ = b2p_command("evaluate", *files, "--report", "r.html")
    assert status == 0
    assert out.startswith("There are too few test users")
    assert "<script" not in Path("r.html").read_text(encoding="utf-8")


def test_map_equals_the_yardsticks(b2p_command, shared, monkeypatch):
    spec = importlib.util.spec_from_file_location("yardstick", shared / "yardstick.py")
    yardstick = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(yardstick)
    monkeypatch.setattr(yardstick.subprocess, "run", lambda words, **_: b2p_command(*words))
    task, folder = yardstick.TASKS["online-retail"], shared / "data" / "online-retail"
    model = "--model", "stratum-popularity"
    theirs = yardstick.measure(task, folder.parent, yardstick.through_cli([], model))
    when = "--horizon", "7d", "--cutoff", task.cutoffs()[0], "--windows", 3
    out = b2p_command("evaluate", folder / "events.parquet", *when, *model, "--json").out
    ours = json.loads(out)["models"]["stratum-popularity"]
    assert round(ours["map"], 4) == theirs["map"]
    for group, name in {"new": "new", "cold": "cold", "regular": "warm"}.items():
        found = ours["groups"][group]
        assert (round(found["map"], 4), found["users"]) == (
            theirs[f"map_{name}"],
            theirs[f"users_{name}"],
        )
