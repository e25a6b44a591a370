import json
from pathlib import Path

import polars as pl
import pytest

from b2p.cli import run
from b2p.experiments import Experiment
from b2p.experiments.survey.questionnaire import shipped_file
from tests.browser import chromium
from tests.experiments.survey.studies import IDS, LABELS, SHIPPED, simulated
from tests.server.survey.visits import invited, visit
from tests.serving import Server


@pytest.fixture
def page():
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.set_default_timeout(120_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def choose(page, statement, label):
    page.get_by_role("group", name=statement.text).get_by_label(label, exact=True).check()


def test_a_study_from_invitations_to_the_verdict(study, page, tmp_path, capsys):
    pytest.importorskip("semopy", reason="needs b2p[experiments]")
    assign = Experiment.read(study.model.with_name("spring.toml")).assign
    users = [f"user-{at}-id" for at in range(100)]
    invite = "survey", "invite", str(study.model), *users, "--url", study.url
    assert run([*invite, "-o", str(tmp_path / "links.csv")]) == 0
    links = dict(pl.read_csv(tmp_path / "links.csv").rows())

    # One participant answers in the browser, and misses a statement at first.
    reader = next(user for user in users if assign(user) == "pinned")
    page.goto(links.pop(reader))
    assert page.get_by_role("listitem").first.inner_text() == "<b>A novel</b>\n<i>"
    assert page.get_by_role("listitem").count() == 10
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for statement in SHIPPED.statements[1:]:
        choose(page, statement, LABELS[2 if statement.reversed else 5])
    page.reload()
    page.get_by_role("button", name="Send", exact=True).click()
    page.get_by_text(SHIPPED.words.unanswered).wait_for()
    page.keyboard.press("ArrowDown")  # The focus is on the open statement's first point.
    page.get_by_role("button", name="Send", exact=True).click()
    page.get_by_text(SHIPPED.thanks).wait_for()
    page.reload()
    page.get_by_text(SHIPPED.thanks).wait_for()

    # The others are simulated: pinning feels more varied, and the satisfied take more items.
    pools = simulated(effect=1.4).partition_by("condition", as_dict=True)
    for at, (user, link) in enumerate(links.items()):
        row = pools["varied" if assign(user) == "pinned" else "control",].row(at, named=True)
        items = visit(study, "list", token := link.partition("#")[2], picks=[]).json()["items"]
        assert visit(study, "answers", token, answers={id: row[id] for id in IDS}).is_success
        study.post(
            *({"user_id": user, "item_id": i["item_id"]} for i in items[: row["sat1"] + at % 3])
        )

    capsys.readouterr()
    analyze = "survey", "analyze", str(study.model), "--json"
    assert run([*analyze, "--scores", str(tmp_path / "scores.csv")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["participants"], found["control"]) == (100, "old")
    assert {c["metric"]: c["outcome"] for c in found["comparisons"]}["diversity"] == "higher"
    paths = {
        (e["source"], e["target"]): e
        for e in found["structural"]["effects"]
        if e["kind"] == "direct"
    }
    assert paths["pinned vs old", "diversity"]["low"] > 0
    assert paths["satisfaction", "taken"]["low"] > 0
    own = pl.read_csv(tmp_path / "scores.csv").filter(user_id=reader)
    assert own["condition", "satisfaction", "diversity", "taken"].row(0) == ("pinned", 4, 4.5, 0)


def test_a_guest_picks_first_and_stays_one_participant(study, page):
    page.goto(f"{study.url}/survey")
    page.get_by_text("by the link in your invitation").wait_for()
    (shared,) = invited(study, guests=1)
    page.goto(f"{study.url}/survey#{shared}")
    page.get_by_label("Search").fill("NOVEL")
    assert page.get_by_role("checkbox").count() == 1
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Show my list").click()
    listed = page.get_by_role("list").inner_text()
    assert "A novel" not in listed
    assert visit(study, "list", shared).status_code == 403  # Its one place is taken.
    page.goto("about:blank")
    page.goto(f"{study.url}/survey#{shared}")
    assert page.get_by_role("list").inner_text() == listed


def test_own_words_a_failed_request_and_blanks_on_a_server_without_keys(model, page):
    file = model.with_name("q.toml")
    file.write_text(f'language = "nl"\n{Path(shipped_file()).read_text()}\n[words]\nsend = "Stuur"')
    with Server(model, "--survey", file) as server:
        page.goto(f"{server.url}/survey")
        page.get_by_role("button", name="Show my list").click()
        choose(page, SHIPPED.statements[0], "Agree")
        page.get_by_role("button", name="Stuur").click()
        page.context.set_offline(True)
        page.get_by_role("button", name="Send as it is").click()
        page.get_by_text(SHIPPED.words.failed).wait_for()
        page.context.set_offline(False)
        page.get_by_role("button", name="Send as it is").click()
        page.get_by_text(SHIPPED.thanks).wait_for()
        assert page.get_attribute("html", "lang") == "nl"
    assert run(["survey", "export", str(model), "-o", str(model.with_name("a.csv"))]) == 0
    assert pl.read_csv(model.with_name("a.csv"))["sat1", "sat2"].rows() == [(4, None)]
