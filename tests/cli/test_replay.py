import json
from pathlib import Path

import polars as pl
import pytest

from tests.logs import random_log


@pytest.fixture
def replay(b2p_command):
    random_log(0, users=300, events=1500)[0].write_parquet("events.parquet")
    arguments = "replay", "events.parquet", "--horizon", "1d", "--model", "ease"
    return lambda options: b2p_command(*arguments, *options.split())


def test_the_terminal_gets_the_verdict_and_tables(replay):
    status, out, _ = replay("--report r.html --per-user users.csv")
    assert status == 0
    assert out.startswith("Updating every 1d")
    assert all(words in out for words in ("ease over 4 steps of 1d", "refit every 1d", "frozen"))
    assert "What fresher data gains" in Path("r.html").read_text(encoding="utf-8")
    assert pl.read_csv("users.csv").columns[:3] == ["schedule", "step", "user_id"]


def test_options_reach_the_replay(replay):
    options = "--refit 2d --refit 3 --cutoff 2024-03-05 --steps 5 --set l2=9 -k 4 --repeats"
    whole = json.loads(replay(f"{options} --relevant-rating 3 --json").out)
    fits = {label: schedule["fits"] for label, schedule in whole["schedules"].items()}
    assert fits == {"refit every 2d": 3, "refit every 3d": 2, "frozen": 1}
    assert [step["start"][:10] for step in whole["steps"]] == [f"2024-03-0{d}" for d in "56789"]
    setup = whole["setup"]
    assert (setup["k"], setup["repeats"], setup["relevant_rating"]) == (4, True, 3)
    assert whole["settings"]["l2"] == 9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--refit often", "or never"),
        ("--cutoff 2031-01-01", "outside the log"),
        ("--steps 50", "too little data"),
        ("--set theta=1", "no setting 'theta'"),
        ("--report events.parquet", "also an input"),
    ],
)
def test_refusals_are_one_line(replay, options, message):
    status, out, err = replay(options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
