import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.experiments.survey.studies import labelled, simulated

pytest.importorskip("semopy", reason="needs b2p[experiments]")


def test_from_the_template_to_scores_and_a_report(b2p_command):
    assert b2p_command("survey", "template", "-o", "q.toml").status == 0
    assert "not a validated" in b2p_command("survey", "template").out
    edited = Path("q.toml").read_text().replace("novelty", "surprise")
    Path("q.toml").write_text(edited)
    assert b2p_command("survey", "template", "-o", "q.toml").status == 2
    assert Path("q.toml").read_text() == edited

    labelled(simulated(blanks=0.05)).write_csv("answers.csv")
    command = "survey", "analyze", "answers.csv", "--questionnaire", "q.toml"
    text = b2p_command(*command, "--behaviour", "plays", "--scores", "s.csv", "--report", "r.html")
    assert text.out.startswith("Against control, varied is higher on satisfaction")
    assert "surprise → satisfaction" in Path("r.html").read_text()
    scores = pl.read_csv("s.csv")
    assert scores.columns[:5] == ["user_id", "condition", "satisfaction", "diversity", "surprise"]
    content = json.loads(b2p_command(*command, "--json").out)
    assert content["constructs"]["surprise"]["mean"] == pytest.approx(scores["surprise"].mean())
    assert b2p_command(*command, "--scores", "answers.csv").status == 2


def test_semopy_leaves_logging_as_it_was(tmp_path):
    simulated(blanks=0.05).write_csv(path := tmp_path / "answers.csv")
    command = [sys.executable, "-m", "b2p", "survey", "analyze", path]
    notes = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert notes.count("answers are blank") == 1


def test_a_missing_extra_names_its_install_command(b2p_command, monkeypatch):
    monkeypatch.setattr("b2p.errors.find_spec", lambda name: None)
    result = b2p_command("survey", "analyze", "answers.csv")
    assert result.status == 2
    assert "pip install '.[experiments]'" in result.err
