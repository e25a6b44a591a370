"""What is written stays whole, and users' text in it stays text."""

import io
import pickle
import re
import sys
from contextlib import redirect_stdout

import polars as pl
import pytest

import b2p
from b2p.cli import run
from tests.behaviour.capped import capped
from tests.behaviour.drivers import command
from tests.logs import random_log

NASTY = "=1+1 [red]<script>\x1b[2J\x9b\u202e"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A log and a model in which every id, title and genre is nasty."""
    monkeypatch.chdir(tmp_path)
    events, items = random_log(0, users=80, items=45, events=600)
    events.with_columns((NASTY + pl.col("^.*_id$")).name.keep()).write_parquet("events.parquet")
    items.with_columns(
        (NASTY + pl.col("item_id", "title")).name.keep(),
        pl.col("genres").list.eval(NASTY + pl.element()),
    ).write_parquet("items.parquet")
    log = "events.parquet", "--items=items.parquet", "--horizon=2d"
    command("fit", *log, "--model=b2p", "-o", "model.b2p")
    return log


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


def test_no_command_lets_text_act_on_a_terminal(files, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    pl.DataFrame({"user_id": ["u"], "item_id": ["i"], "timestamp": [NASTY]}).write_csv("bad.csv")
    pl.DataFrame({NASTY: ["u"], "item": ["i"], "other": 1}).write_csv("header.csv")
    pl.read_parquet("events.parquet").head(3).write_csv(f"{NASTY}.csv")
    user, item = f"--user={NASTY}u9", f"{NASTY}i1"
    lists = f"--lists=./{NASTY}.csv", "--cutoff=2024-03-09"
    for arguments in [
        ("recommend", "model.b2p", user, "--reasons"),
        ("similar", "model.b2p", item, "--reasons"),
        ("predict", "model.b2p", f"{NASTY}.csv"),
        ("evaluate", *files, "--model=popularity", *lists),
        ("evaluate", *files, "--model=popularity", *lists, "--json"),
        ("update", "model.b2p", f"{NASTY}.csv", "-o", NASTY),
        ("similar", "model.b2p", NASTY),
        ("inspect", "bad.csv"),
        ("inspect", "header.csv"),
        ("inspect", f"no {NASTY}.b2p"),
        ("fit", *files, f"--set=budget={NASTY}", "-o", "other.b2p"),
        ("recommend", "model.b2p", f"--boost={NASTY}"),
    ]:
        with redirect_stdout(Terminal(io.BytesIO(), "utf-8")):
            run(arguments)
            shown = sys.stdout.buffer.getvalue().decode() + capsys.readouterr().err
        assert "[red]<script>" in shown, (arguments, shown)
        assert not re.search("\x1b.2J|\x9b|\u202e", shown), (arguments, shown)


def test_spreadsheets_and_pages_get_text(files):
    for name in ("lists.csv", "lists.xlsx"):
        command("recommend", "model.b2p", "--titles", "--reasons", "-k", 2, "-o", name)
    cells = pl.read_csv("lists.csv").select(pl.selectors.string()).unpivot()["value"]
    assert cells.str.starts_with("'=1+1").any()
    assert not cells.str.starts_with("=").any()
    assert pl.read_excel("lists.xlsx")["title"].str.starts_with("=1+1 [red]").all()
    command("evaluate", *files, "--model=popularity", "--report=page.html")
    with open("page.html", encoding="utf-8") as page:  # noqa: PTH123
        text = page.read()
    assert "[red]&lt;script&gt;" in text
    assert "[red]<script>" not in text


def test_a_full_disk_leaves_each_earlier_file_as_it_was(files, tmp_path):
    commands = {
        "model.b2p": ["update", "model.b2p", "events.parquet"],
        "other.b2p": ["fit", *files, "--model=popularity", "-o", "other.b2p"],
        "page.html": ["evaluate", *files, "--model=popularity", "--report=page.html"],
    }
    for kind in ("csv", "csv.gz", "jsonl", "json", "parquet", "xlsx"):
        commands[f"lists.{kind}"] = ["recommend", "model.b2p", "-o", f"lists.{kind}"]
    for arguments in commands.values():
        command(*arguments)  # It also compiles, which a full disk would do again and again.
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".lock"}
    results = capped([*commands.values()], tmp_path, file_size=2000)
    for name, (status, said) in zip(commands, results, strict=True):
        assert (status, f"cannot write {name}" in said.splitlines()[-1]) == (2, True), said
    assert {
        path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".lock"
    } == before


def test_a_model_file_that_cannot_be_used_is_refused(files, way, tmp_path):
    good = (tmp_path / "model.b2p").read_bytes()
    for content, message in {
        good[:-1]: "damaged model file: it is cut short",
        pickle.dumps(print): "not a b2p model file",
        good[:8] + b"\x63" + good[9:]: "model format 99.*upgrade b2p",
    }.items():
        (tmp_path / "bad.b2p").write_bytes(content)
        with pytest.raises(b2p.InputError, match=message):  # noqa: PT012
            way.load(tmp_path / "bad.b2p")
            way.listed()
