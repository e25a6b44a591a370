from pathlib import Path

import pytest

from b2p.cli import run
from b2p.experiments import Experiment
from b2p.experiments.survey.questionnaire import shipped_file
from tests.server.survey.visits import invited, visit
from tests.serving import Server


def test_a_participant_gets_their_variants_list_and_learns_nothing_else(study):
    users = [f"user-{at}-id" for at in range(100, 108)]
    variants = [*map(Experiment.read(study.model.with_name("spring.toml")).assign, users)]
    assert set(variants) == {"old", "pinned"}
    for user, variant, token in zip(users, variants, invited(study, *users), strict=True):
        reply = visit(study, "list", token)
        items = [item["item_id"] for item in reply.json()["items"]]
        assert items == study.listed(user_id=user, k=10)
        assert (items[0] == "novel") == (variant == "pinned")
        assert not any(word in reply.text for word in (user, "pinned", "spring", "reversed"))
        study.post({"user_id": user, "item_id": items[1]})
        assert visit(study, "list", token).json() == reply.json()
        (record,) = study.get(f"/v1/users/{user}")["surveys"]
        assert (record["condition"], record["experiment"], record["items"]) == (
            variant,
            "spring",
            items,
        )


def test_an_invitation_is_no_key_and_nothing_opens_without_one(study):
    (token,) = invited(study, "user-110-id")
    as_key = {"authorization": f"Bearer {token}"}
    for path in ("/v1/users/user-110-id", "/v1/recommendations"):
        assert study.http.get(path, headers=as_key).status_code == 401
    assert study.http.post("/v1/survey/invitations", json={}, headers=as_key).status_code == 401
    for wrong in ("", "user-110-id", token[:-1]):
        assert visit(study, "list", wrong).status_code == 403
        assert visit(study, "answers", wrong, answers={"sat1": 1}).status_code == 403
    assert visit(study, "list", token, user_id="user-111-id").status_code == 422
    assert visit(study, "list", "x" * 20_000).status_code == 413


@pytest.mark.parametrize("answers", [{}, {"sat1": 6}, {"sat1": 2.5}, {"sat1": "5"}, {"other": 1}])
def test_bad_answers_are_refused(study, answers):
    (token,) = invited(study, "user-112-id")
    visit(study, "list", token)
    reply = visit(study, "answers", token, answers=answers)
    assert (reply.status_code, reply.json()["field"][:7]) == (422, "answers")


def test_picks_make_the_list_and_are_no_events(study):
    (token,) = invited(study, "newcomer")
    offered = visit(study, "list", token).json()
    picks = [item["item_id"] for item in offered["items"][:4]]
    assert offered["most_picks"] >= 4
    assert visit(study, "list", token, picks=["no-such-item"]).status_code == 422
    items = [item["item_id"] for item in visit(study, "list", token, picks=picks).json()["items"]]
    assert items == study.listed(user_id="newcomer", history=",".join(picks), k=10)
    export = study.get("/v1/users/newcomer")
    assert (export["surveys"][0]["picks"], export["events"]) == (picks, [])


def test_answers_survive_a_kill_and_go_with_an_erasure(model, location, capsys):
    with Server(model, "--survey", db=location) as server:
        tokens = invited(server, "user-1-id", "user-2-id")
        for token in tokens:
            visit(server, "list", token)
            for answer in (2, 2, 5):
                assert visit(server, "answers", token, answers={"sat1": answer}).is_success
        server.kill()
        server.start()
        (record,) = server.get("/v1/users/user-1-id")["surveys"]
        assert [sent["answers"] for sent in record["submissions"]] == [{"sat1": 2}, {"sat1": 5}]
        server.call("DELETE", "/v1/users/user-1-id")
        assert server.get("/v1/users/user-1-id")["surveys"] == []
        assert [visit(server, "list", token).status_code for token in tokens] == [403, 200]
    assert run(["survey", "export", location]) == 0
    _, row = capsys.readouterr().out.splitlines()
    assert row.startswith("user-2-id,default,5,,")

    reworded = model.with_name("q.toml")
    reworded.write_text(Path(shipped_file()).read_text().replace("suits", "fails"))
    assert (
        run(["serve", "--survey", str(reworded), str(model), "--db", location, "--port", "0"]) == 2
    )
    assert "give the new one another `name`" in capsys.readouterr().err


def test_without_the_option_there_is_no_study(server):
    assert server.http.get("/survey").status_code == 404
    assert visit(server, "list", "x").status_code == 404
