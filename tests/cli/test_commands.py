import io
import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import b2p
from tests.logs import random_log

FIT = ("fit", "events.csv", "--items", "items.csv", "--horizon", "2d", "-o", "m.b2p")


@pytest.fixture
def cli(b2p_command):
    events, items = random_log(0)
    events.write_csv("events.csv")
    titles = pl.lit("[red]\x1b[2J") + pl.col("title")
    items.with_columns(pl.col("genres").list.join("|"), title=titles).write_csv("items.csv")
    assert b2p_command(*FIT, "--model", "b2p", "--set", "backbone.l2=5").status == 0
    return b2p_command


def items_in(result):
    assert result.status == 0
    return pl.read_csv(io.StringIO(result.out))["item_id"].to_list()


def test_lists_equal_pythons(cli):
    data = b2p.Dataset.from_frame(*random_log(0), horizon="2d")
    python = b2p.fit(data, b2p.models.B2P(backbone=b2p.models.EASE(l2=5)))
    everyone = cli("recommend", "m.b2p", "-k", 3)
    assert everyone.out.startswith("user_id,item_id,rank,score,source\n")
    assert items_in(everyone) == python.recommend(k=3)["item_id"].to_list()
    assert items_in(cli("recommend", "m.b2p", "--user", "u3")) == python.recommend_for("u3")
    history = cli("recommend", "m.b2p", "--history", "i1, i2,i3")
    assert items_in(history) == python.recommend_for(history=["i1", "i2", "i3"])
    assert items_in(cli("similar", "m.b2p", "i2")) == python.similar("i2")["item_id"].to_list()


def test_files_of_users_and_items(cli):
    Path("users.csv").write_text("user_id\nnew\n")
    Path("allow.txt").write_text("i1\ni2\n")
    Path("deny.txt").write_text("i1\n")
    rules = "--allow", "allow.txt", "--deny", "deny.txt"
    assert cli("recommend", "m.b2p", "--users", "users.csv", *rules, "-o", "l.xlsx").status == 0
    lists = pl.read_excel("l.xlsx")
    assert lists.select("user_id", "item_id").rows() == [("new", "i2")]
    assert lists["title"][0].endswith("Title i2")


def test_an_empty_list_says_why(cli):
    result = cli("recommend", "m.b2p", "--history", ",".join(f"i{n}" for n in range(25)))
    assert (items_in(result), "already seen" in result.err) == ([], True)


def test_inspect(cli):
    log = json.loads(cli("inspect", "events.csv", "--horizon", "2d", "--json").out)
    model = json.loads(cli("inspect", "m.b2p", "--json").out)
    assert (log["events"], model["model"], model["settings"]["backbone.l2"]) == (400, "b2p", 5)
    assert model["steps"] == log["steps"]
    assert "Chose a horizon of 1d" in cli("inspect", "events.csv").out


def test_a_baseline_may_have_settings_of_its_own(cli):
    line = "evaluate events.csv --model ease --baseline popularity:period=7d --json"
    whole = json.loads(cli(*line.split()).out)
    assert list(whole["models"]) == ["ease"]
    assert whole["baseline"]["settings"]["period"] == "7d"


def test_models_are_described(cli):
    assert all(name in cli("models").out for name in b2p.models.MODELS)
    assert "l2 = 500.0" in cli("models", "ease").out


def test_simulated_files_can_be_fitted(b2p_command):
    sizes = "--users", 300, "--items", 50, "--events", 1500
    assert b2p_command("simulate", "-o", "log", "--format", "csv", *sizes).status == 0
    result = b2p_command("fit", "log/events.csv", "--items", "log/items.csv", "-o", "m.b2p")
    assert "1,500 events, 300 users, 50 items" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*FIT, "--set", "kappa"), "--set takes KEY=VALUE"),
        ((*FIT, "--model", "nope"), "no model 'nope'"),
        ((*FIT, "--now", "whenever"), "whenever"),
        ((*FIT, "--nope"), "No such option"),
        (("fit", "absent\n.csv", "-o", "m.b2p"), "absent"),
        (("fit", "events.csv"), "Missing option"),
        (("fit", "e*.csv", "-o", "events.csv"), "also an input"),
        (("recommend", "m.b2p", "-o", "m.b2p"), "also an input"),
        (("recommend", "events.csv"), "not a b2p model file"),
        (("recommend", "m.b2p", "-k", 0, "-o", "events.csv"), "k must be"),
        (("recommend", "m.b2p", "--user", "\udcff"), r"\udcff"),
        (("similar", "m.b2p", "nope"), "no item 'nope'"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_titles_as_plain_text(cli):
    reader, writer = os.openpty()
    command = [sys.executable, "-m", "b2p", "recommend", "m.b2p", "--user", "new", "-k", "1"]
    subprocess.run(command, stdout=writer, check=True, env=os.environ | {"COLUMNS": "120"})
    shown = os.read(reader, 10_000).decode()
    assert "[red]\\x1b[2JTitle i" in shown
    assert "\x1b[2J" not in shown


def test_help_loads_nothing_heavy():
    code = "import sys, b2p.cli; b2p.cli.run(['fit', '--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "--horizon" in loaded
    assert not {"numpy", "polars", "numba"} & set(loaded.split())


def test_updates_at_the_same_time_are_all_kept(cli):
    for user in "ab":
        Path(f"{user}.csv").write_text(f"user_id,item_id,timestamp\n{user},i1,2024-03-12\n")
    command = [sys.executable, "-m", "b2p", "update", "m.b2p"]
    runs = [subprocess.Popen([*command, f"{user}.csv"]) for user in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert [b2p.load("m.b2p").history(user).height for user in "ab"] == [1, 1]
    before = Path("m.b2p").read_bytes()
    assert cli("update", "m.b2p", "items.csv").status == 2
    assert Path("m.b2p").read_bytes() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_gets_one_line(cli):
    command = [sys.executable, "-m", "b2p", "recommend", "m.b2p", "--user", "new"]
    with Path("/dev/full").open("wb") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (1, "b2p: [Errno 28] No space left on device\n")
