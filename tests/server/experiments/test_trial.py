"""Experiments in real server processes."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import pytest

import b2p
from b2p.cli import run
from b2p.data.durations import HOUR
from b2p.experiments import Experiment, analyze, off_policy
from b2p.experiments.recorded.recording import Recording
from b2p.experiments.recorded.rounds import Learnt, next_round
from b2p.store import open_store
from b2p.store.experiments import Runs
from tests.browser import chromium
from tests.serving import Server, eventually

pytest.importorskip("statsmodels", reason="needs b2p[experiments]")

LIKED = "i59"  # Hardly anyone in the model's log has it, so only a variant that pins it shows it.
ABN = f"""
name = "<b>spring</b>"
guardrails = ["events"]
[variants.control]
[variants.planted]
rules = {{ pin = ["{LIKED}"] }}
[variants.other]
model = "other.b2p"
"""
BANDIT = f"""
window = "1h"
[variants.control]
[variants.planted.rules]
pin = ["{LIKED}"]
[bandit]
by_stratum = true
"""


def defined(model, text):
    (path := model.with_name("test.toml")).write_text(text)
    if "other.b2p" in text:
        data = b2p.Dataset.read(model.with_name("events.csv"))
        b2p.fit(data, "popularity").save(model.with_name("other.b2p"))
    return path


@pytest.fixture
def model(model, fitted):
    shutil.copy(fitted.with_name("events.csv"), model.parent)
    return model


def lists_for(server, users, **query):
    asked = [{"user_id": user, "k": 5} for user in users]
    return server.call("POST", "/v1/recommendations", asked, **query)["lists"]


def visit(server, users, random):
    """Simulated visitors, who see items and not variants: most take LIKED, and few take another."""
    lists, events = lists_for(server, users), []
    for user, listing in zip(users, lists, strict=True):
        items = [entry["item_id"] for entry in listing["items"]]
        if random.random() < (0.6 if LIKED in items else 0.2):
            events.append({"user_id": user, "item_id": LIKED if LIKED in items else items[-1]})
    server.post(*events)
    return [listing["variant"] for listing in lists], {event["user_id"] for event in events}


def variants_of(server):
    return {one["name"]: one for one in server.get("/v1/experiments")["experiments"][0]["variants"]}


def shown(server):
    return sum(variant["lists"] for variant in variants_of(server).values())


def skip_ahead(location):
    """After the servers' own first round, make the one that they would make in two hours."""
    with open_store(location) as store:
        recording, runs = Recording.named(store, None), Runs(store)
        state = eventually(lambda: runs.state(recording.run))
        later = next_round(recording, Learnt.decoded(state), time.time_ns() // 1000 + 2 * HOUR)
        runs.advance(recording.run, state, later.encoded())


def test_visitors_find_the_planted_variant(model, location, capsys):
    path, random = defined(model, ABN), np.random.default_rng(0)
    users = [f"visitor {n}" for n in range(700)] + [f"user-{n}-id" for n in range(200)]
    lengths = {user: b2p.load(model).stratum(user) for user in users[-200::40]}
    with Server(model, "--experiment", path, db=location) as server:
        variants, clickers = visit(server, users[:500], random)
        eventually(lambda: shown(server) == 500)
        server.kill()
        later = visit(server.start(), users[500:], random)
        again = [listing["variant"] for listing in lists_for(server, users[:100])]
        server.stop()  # What is still waiting is written on the way out.
    variants, clickers = variants + later[0], clickers | later[1]
    assert variants == [*map(Experiment.read(path).assign, users)]
    assert again == variants[:100]

    early = analyze(location, ["clicked", "lists"])
    assert (early.winner, early.verdict.outcome) == (None, "withheld")
    assert sum(early.sample.outcomes["lists"].values) == 1000
    assert np.count_nonzero(early.sample.histories == 0) >= 700
    assert set(lengths.values()) <= set(early.sample.histories)

    capsys.readouterr()
    assert run(["experiment", "analyze", location, "--days", "7", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["verdict"]["winner"], found["users"]) == ("planted", Counter(variants))
    truth = Counter(v for user, v in zip(users, variants, strict=True) if user in clickers)
    for row in found["comparisons"][:2]:
        assert row["value"] == pytest.approx(truth[row["variant"]] / row["users"])
        assert row["outcome"] == {"planted": "better", "other": "unclear"}[row["variant"]]
    estimate = off_policy(location, "planted").values["always planted"].self_normalised
    assert estimate.value == pytest.approx(truth["planted"] / variants.count("planted"))


def test_variants_follow_the_log_and_its_erasures(model):
    path = defined(model, ABN)
    experiment, other = Experiment.read(path), model.with_name("other.b2p")
    known = [f"user-{n}-id" for n in range(100)]
    leaver, second, stayer, *_ = (u for u in known if experiment.assign(u) == "other")
    pinned = next(user for user in known if experiment.assign(user) == "planted")

    def holders(user):
        return [f.name for f in model.parent.glob("*.b2p*") if user.encode() in f.read_bytes()]

    with Server(model, "--experiment", path) as server:
        before = b2p.load(other).recommend_for(leaver, 3)
        assert server.listed(user_id=leaver, k=3) == before
        server.post({"user_id": leaver, "item_id": before[0]})
        after = server.listed(user_id=leaver, k=3)
        assert before[0] not in after
        first, last = server.get(f"/v1/users/{leaver}")["exposures"]
        assert (first["items"], last["items"], first["variant"]) == (before, after, "other")
        assert first["probability"] == pytest.approx(1 / 3)
        assert first["history_length"] == last["history_length"] - 1
        assert first["history_length"] == b2p.load(model).stratum(leaver)

        assert server.listed(user_id=pinned, preview=True, repeats=True)[0] == LIKED
        assert LIKED not in server.listed(user_id=pinned, preview=True, repeats=True, deny=LIKED)
        assert server.get(f"/v1/users/{pinned}")["exposures"] == []
        for nobody in ({}, {"user_id": "a\tb"}, {"user_id": "x" * 300}):
            assert "variant" not in server.get("/v1/recommendations", **nobody)

        lists_for(server, [stayer, second, leaver])
        server.listed(user_id=leaver)  # This one is still waiting when the erasure comes.
        server.call("DELETE", f"/v1/users/{leaver}")
        assert server.get(f"/v1/users/{leaver}")["exposures"] == []
        assert len(server.get(f"/v1/users/{stayer}")["exposures"]) == 1
        assert (holders(leaver), len(holders(second)) >= 3) == ([], True)
        server.stop()
    assert run(["forget", str(model), second]) == 0
    assert holders(second) == []


def test_a_bandit_learns_and_its_replicas_and_restarts_agree(model, postgres):
    path, random = defined(model, BANDIT), np.random.default_rng(0)
    (model.parent / "replica").mkdir()
    copy = shutil.copy(model, model.parent / "replica")
    users, late = [f"first {n}" for n in range(300)], [f"late {n}" for n in range(200)]

    with (
        Server(model, "--experiment", path, db=postgres) as one,
        Server(copy, "--experiment", path, db=postgres) as two,
    ):
        variants, clickers = visit(one, users, random)
        assert 120 < variants.count("planted") < 180
        eventually(lambda: shown(two) == 300)
        skip_ahead(postgres)
        counts = variants_of(two)
        assert sum(variant["rewards"] for variant in counts.values()) == len(clickers)
        assert counts["planted"]["settled"] == variants.count("planted")
        by_stratum = counts["planted"]["by_stratum"]
        assert (by_stratum["0"], by_stratum["21+"]) == pytest.approx((0.975, 0.5), abs=0.001)

        def chosen(server, users, **query):
            return [listing["variant"] for listing in lists_for(server, users, **query)]

        eventually(lambda: chosen(two, late, preview=True).count("planted") > 180)
        one.kill()
        one.start()
        assert chosen(one, users) == chosen(two, users) == variants
        assert chosen(two, late, preview=True) == chosen(one, late)
        (exposure,) = one.get(f"/v1/users/{late[0]}")["exposures"]
        chance = by_stratum["0"] if exposure["variant"] == "planted" else 1 - by_stratum["0"]
        assert exposure["probability"] == pytest.approx(chance)
        eventually(lambda: shown(one) == 1100)
    result = analyze(postgres)
    assert not result.balance.broken
    assert sorted(set(result.sample.probabilities.round(3))) == [0.025, 0.5, 0.975]


def test_a_variant_that_cannot_serve_stops_the_start(model):
    path = defined(model, ABN.replace("other.b2p", "missing.b2p"))
    command = [sys.executable, "-m", "b2p", "serve", model, "--port", "0", "--experiment", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 2
    assert re.search(r"test.toml: variant 'other': .*missing.b2p", done.stderr.splitlines()[-1])


def test_the_console_shows_it(model):
    path = defined(model, BANDIT.replace("window", 'name = "<b>a/b</b>"\nwindow'))
    with Server(model, "--experiment", path, "--workers", 2) as server, chromium() as browser:
        visit(server, [f"visitor {n}" for n in range(90)], np.random.default_rng(0))
        eventually(lambda: shown(server) == 90)
        page, faults = browser.new_page(viewport={"width": 360, "height": 800}), []
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.goto(server.url)
        assert page.inner_text("#experiments h3") == "<b>a/b</b>: running"
        lists = page.locator("#experiments table").first.locator("td:nth-child(3)")
        assert sum(map(int, lists.all_inner_texts())) == 90

        page.fill("#lookup input", "someone else")
        page.click("#lookup button")
        page.wait_for_selector("#theirs li")
        page.click("#experiments button")
        verdict = page.inner_text("#experiments .verdict:has-text('Users so far')")
        assert verdict.startswith("No winner can be named yet.")
        assert verdict.endswith("Users so far: 90.")
        assert (page.evaluate("document.documentElement.scrollWidth"), faults) == (360, [])
