from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from b2p import InputError
from b2p.data.durations import DAY
from b2p.store import open_store
from b2p.store.records import Kind, Record

pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.store import schema
from b2p.store.survey_table import create_surveys
from b2p.store.surveys import MOST_SUBMISSIONS, Showing, Uninvited

SHOWN = Showing(["i1", "i2"], [], "new")


def taking_part(store, user, **answers):
    (token,) = store.surveys.invite([user], DAY)
    store.surveys.show(token, "s", user, SHOWN)
    if answers:
        store.surveys.answer(token, "s", answers)
    return token


def test_the_first_list_stays_and_the_last_answers_count(store, location):
    token = taking_part(store, "ann", q=1)
    taking_part(store, "never-answers")
    (second,) = store.surveys.invite(["ann"], DAY)
    assert store.surveys.show(second, "s", "ann", Showing(["i9"], [], "old"))[1].showing == SHOWN
    for answer in (4, 4):
        store.surveys.answer(second, "s", {"q": answer})
    with open_store(location) as reopened:
        (only,) = reopened.surveys.answered("s")
    assert [answers for _, answers in only.submissions] == [{"q": 1}, {"q": 4}]
    assert store.surveys.visitor(token, "another") == ("ann", None)
    with pytest.raises(InputError, match="no list has been shown"):
        store.surveys.answer(token, "another", {"q": 1})
    for answer in range(2, MOST_SUBMISSIONS):
        store.surveys.answer(token, "s", {"r": answer})
    with pytest.raises(InputError, match="times at most"):
        store.surveys.answer(token, "s", {"q": 2})


def test_unknown_and_expired_invitations_open_nothing(store):
    for token in ("made-up", *store.surveys.invite(["ann"], 0), store.surveys.share(5, 0)):
        with pytest.raises(Uninvited):
            store.surveys.visitor(token, "s")


def test_a_shared_invitation_admits_no_more_than_its_places(store):
    shared = store.surveys.share(3, DAY)

    def arrive(number):
        try:
            return store.surveys.show(shared, "s", f"guest-{number}", SHOWN)[0]
        except Uninvited:
            return None

    with ThreadPoolExecutor(4) as pool:
        tokens = [*filter(None, pool.map(arrive, range(8)))]
    assert len({store.surveys.visitor(token, "s").user_id for token in tokens}) == len(tokens) == 3


def test_only_a_participants_later_events_are_behaviour(store):
    store.append([Record(Kind.EVENT, "ann", "before", 1)])
    taking_part(store, "ann", q=1)
    taking_part(store, "bob")
    store.append([Record(Kind.EVENT, user, "after", 1) for user in ("ann", "bob", "cy")])
    assert store.surveys.events_after("s", DAY) == [("ann", "after")]
    assert store.surveys.events_after("s", 1) == []


def test_erasure_takes_answers_and_invitations_off_the_disk(store, location):
    tokens = [taking_part(store, f"person-{at}-id", **{f"said-{at}-": 1}) for at in range(60)]
    store.erase(["person-7-id"])
    store.scrub()
    assert len(store.surveys.answered("s")) == 59
    assert store.surveys.of_user("person-7-id") == []
    with pytest.raises(Uninvited):
        store.surveys.answer(tokens[7], "s", {"q": 1})
    if "://" not in location:
        content = b"".join(file.read_bytes() for file in Path(location).parent.iterdir())
        assert b"person-8-id" in content
        assert not any(text in content for text in (b"person-7-id", b"said-7-", tokens[8].encode()))


def test_a_questionnaire_may_change_only_until_it_is_answered(store):
    assert store.surveys.define("s", "first", lambda _: False)
    assert store.surveys.define("s", "second", lambda _: False)
    assert store.surveys.definitions() == {}
    taking_part(store, "ann", q=1)
    assert not store.surveys.define("s", "third", lambda earlier: earlier != "second")
    assert store.surveys.define("s", "fourth", lambda earlier: earlier == "second")
    assert store.surveys.definitions() == {"s": "fourth"}


def test_a_log_from_before_surveys_gains_the_table(location, monkeypatch):
    with monkeypatch.context() as earlier:
        steps = schema.MIGRATIONS[: schema.MIGRATIONS.index(create_surveys)]
        earlier.setattr(schema, "MIGRATIONS", steps)
        with open_store(location) as store:
            store.append([Record(Kind.EVENT, "ann", "i1", 1)])
    with open_store(location) as store:
        taking_part(store, "ann", q=1)
        assert (len(store.events_of("ann")), len(store.surveys.of_user("ann"))) == (1, 1)
