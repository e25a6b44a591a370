import json

import pytest

import b2p
from b2p.data.durations import DAY
from tests.logs import random_log


@pytest.fixture
def command(b2p_command):
    random_log(0, users=300, items=60, events=2000)[0].write_csv("events.csv")
    return lambda name, *arguments: b2p_command(name, "events.csv", *arguments)


def test_the_result_feeds_fit_with_its_horizon_and_min_rating(command):
    reading = "--horizon", "12h", "--min-rating", 2
    options = "--model", "b2p", "--set", "backbone=rp3beta", "--trials", 3
    tuned = command("tune", *reading, *options, "-o", "best.json", "--json")
    best = json.loads(tuned.out)
    assert best["value"] == max(trial["value"] for trial in best["trials"])
    assert tuned.err.count("Trial ") == 3

    assert command("fit", "--config", "best.json", "--set", "theta=7", "-o", "m.b2p").status == 0
    fitted = b2p.load("m.b2p")
    assert fitted.model == b2p.models.create("b2p", best["settings"] | {"theta": 7})
    assert (fitted._state.horizon, fitted._state.min_rating) == (DAY // 2, 2)


def test_running_again_goes_on(command):
    options = "--model", "ease", "-o", "best.json"
    command("tune", *options, "--trials", 2)
    again = command("tune", *options, "--trials", 3)
    assert "Going on from the 2 trials" in again.err
    assert again.err.count("Trial ") == 1
    assert again.out.startswith("ease, best of 3: l2=")
    assert "1 (defaults)" in again.out


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (None, (), "cannot read best.json"),
        ("[1]", (), "not a file such as"),
        ('{"model": "ease", "settings": {"l2": -1}}', (), "l2 must be"),
        ('{"model": "ease"}', ("--model", "b2p"), "for ease, not for b2p"),
    ],
)
def test_a_bad_config_gets_one_line(command, tmp_path, content, options, words):
    if content:
        (tmp_path / "best.json").write_text(content)
    status, _, err = command("fit", "--config", "best.json", *options, "-o", "m.b2p")
    assert (status, err.count("\n")) == (2, 1)
    assert words in err
