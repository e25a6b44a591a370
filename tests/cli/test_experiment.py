import json
from pathlib import Path

import pytest

import b2p
from tests.logs import random_log

pytest.importorskip("statsmodels", reason="needs b2p[experiments]")


@pytest.fixture
def b2p_command(b2p_command):
    arms = ("gate_30", 8502, 44700), ("gate_40", 8279, 45489)
    rows = (f"{name}-{n},{name},{n < k},0.5" for name, k, size in arms for n in range(size))
    Path("ab.csv").write_text("\n".join(["userid,version,kept,propensity", *rows]))
    return lambda line: b2p_command("experiment", *line.split())


def test_analyze(b2p_command):
    done = b2p_command(
        "analyze ab.csv --variant-col version --metric kept --control gate_40 "
        "--json --report r.html"
    )
    (row,) = json.loads(done.out)["comparisons"]
    assert (done.status, row["variant"], row["metric"]) == (0, "gate_30", "kept")
    assert (row["lift"], row["p_value"]) == pytest.approx((0.04506, 0.001554), rel=1e-3)
    assert "gate_30 wins on kept" in Path("r.html").read_text(encoding="utf-8")
    uneven = b2p_command("analyze ab.csv --metric kept --share gate_30=40%,gate_40=60%")
    assert uneven.out.startswith("No winner can be named. The sample ratio is broken")


def test_plan(b2p_command):
    random_log(0, users=3000, events=9000, days=21)[0].write_csv("events.csv")
    Path("e.toml").write_text("metric = 'events'\nburn_in = '1d'\n[variants.a]\n[variants.b]")
    found = json.loads(b2p_command("plan events.csv --effect 50% --experiment e.toml --json").out)
    assert (found["metric"], found["effect"], found["days"]) == (
        "events",
        0.5,
        7 * found["weeks"] + 1,
    )
    assert found["users"] <= found["planned_users"]


def test_off_policy(b2p_command):
    done = b2p_command("off-policy ab.csv --action-col version --reward-col kept --json")
    found = json.loads(done.out)["policies"]["always gate_30"]
    assert found["ips"]["value"] == pytest.approx(2 * 8502 / 90189)
    assert found["self_normalised"]["value"] == pytest.approx(8502 / 44700)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("analyze ab.csv", "--metric"),
        ("analyze none.csv --metric kept", "none.csv: no such file"),
        ("analyze ab.csv --metric kept --report ab.csv", "is also an input"),
        ("analyze ab.csv --metric kept --looks hourly", "daily or once"),
        ("analyze ab.csv --metric kept --share half", "NAME=SHARE"),
        ("analyze ab.csv --experiment none.toml", "none.toml: no such file"),
        ("plan ab.csv --effect much", "such as 0.05 or 5%"),
    ],
)
def test_bad_input_gives_one_line(b2p_command, line, cause):
    done = b2p_command(line)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err


def test_a_missing_extra_names_its_install_command(b2p_command, monkeypatch):
    monkeypatch.setattr("b2p.errors.find_spec", lambda _: None)
    assert "pip install '.[experiments]'" in b2p_command("analyze ab.csv --metric kept").err


def test_only_a_model_stands_for_its_log(b2p_command):
    Path("ab.csv.sqlite").write_text("Another program's copy of the table.")
    assert b2p_command("analyze ab.csv --metric kept").status == 0
    b2p.fit(b2p.Dataset.from_frame(random_log(0)[0]), "popularity").save("m.b2p")
    assert "m.b2p has not been served here" in b2p_command("analyze m.b2p").err
