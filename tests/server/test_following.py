"""The log and model files, without HTTP."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import b2p
from b2p.cli import run
from b2p.server.erasure import note_log
from b2p.server.following import Follower
from b2p.server.refit import refit
from b2p.server.served import ServedModel
from b2p.store import beside, open_store, without_password
from b2p.store.records import Kind, Record
from tests.server.counting import counts_in

NOW = 1_710_200_000_000_000
USERS = st.sampled_from(["user-0-id", "user-1-id", "a", "7"])
STEPS = st.one_of(
    st.tuples(st.just("event"), USERS, st.sampled_from(["i0", "i59", "new"])),
    st.tuples(st.just("erase"), USERS),
    st.tuples(st.sampled_from(["follow", "save"])),
)


def event(user, item, later=0):
    return Record(Kind.EVENT, user, item, NOW + later)


def item(name, detail):
    return Record(Kind.ITEM, item_id=name, detail=detail)


@pytest.fixture
def store(model):
    with open_store(beside(model)) as opened:
        yield opened


@settings(max_examples=25)
@given(steps=st.lists(STEPS, min_size=4, max_size=14))
def test_however_the_log_is_followed_it_equals_plain_counting(fitted, tmp_path_factory, steps):
    folder, wanted = tmp_path_factory.mktemp("steps"), counts_in(fitted)
    with open_store(str(folder / "log")) as store:
        follower = Follower(b2p.load(fitted), store)
        for n, (step, *ids) in enumerate(steps):
            if step == "event":
                stretch = store.append([event(*ids, n)])
                wanted[tuple(ids)] += 1
                if n % 2:
                    follower.take(stretch)
            elif step == "erase":
                store.erase(ids)
                for pair in [pair for pair in wanted if pair[0] == ids[0]]:
                    del wanted[pair]
            elif step == "follow":
                follower.catch_up()
            else:
                follower.marked().save(folder / "saved")
                follower = Follower(b2p.load(folder / "saved"), store)
        for one in (follower, Follower(b2p.load(fitted), store)):
            one.catch_up()
            assert counts_in(one.recommender) == wanted


def test_a_vector_of_another_size_does_not_stop_the_follower(model, store):
    store.append([item("i1", '{"vector":[1,2]}'), item("i2", '{"title":"Two","vector":[1,2,3]}')])
    store.append([event("a", "i1")])
    recommender = ServedModel(model, store).recommender
    assert (recommender.item("i2")["title"], recommender.stratum("a")) == ("Two", 1)


@pytest.mark.parametrize("meanwhile", ["erasure", "new file"])
def test_a_refit_respects_what_happened_meanwhile(model, store, monkeypatch, meanwhile):
    plain = b2p.Recommender.refit

    def slow(recommender):
        store.append([event("late", "i1")])
        if meanwhile == "erasure":
            assert run(["forget", str(model), "user-1-id"]) == 0
        else:
            model.write_bytes(b"the operator's own")
        return plain(recommender)

    monkeypatch.setattr(b2p.Recommender, "refit", slow)
    if meanwhile == "erasure":
        refit(model, store)
        assert b"user-1-id" not in model.read_bytes()
        assert "refitted" in b2p.load(model).marks
        assert counts_in(ServedModel(model, store).recommender)["late", "i1"] == 1
    else:
        with pytest.raises(b2p.InputError, match="replaced meanwhile"):
            refit(model, store)
        assert model.read_bytes() == b"the operator's own"


def test_forget_finds_the_log_with_which_the_model_was_served(model, location, tmp_path):
    (listed := tmp_path / "users.csv").write_text("user_id\nuser-2-id\n")
    with open_store(location) as store:
        store.append([event("user-1-id", "i1"), event("user-3-id", "i59")])
        note_log(model, location)
        wanted = counts_in(ServedModel(model, store).recommender)
        password = [] if without_password(location) == location else ["--db", location]
        assert run(["forget", str(model), "user-1-id", "--users", str(listed), *password]) == 0
        assert (store.events_of("user-1-id"), len(store.events_of("user-3-id"))) == ([], 1)
    gone = ("user-1-id", "user-2-id")
    assert counts_in(model) == {pair: n for pair, n in wanted.items() if pair[0] not in gone}


def test_forget_needs_no_log_and_makes_none(model, capsys):
    before = model.read_bytes()
    for bad in ([], [" "], ["user-1-id", "--db", str(model.with_name("typo"))]):
        assert run(["forget", str(model), *bad]) == 2
    assert model.read_bytes() == before
    assert run(["forget", str(model), "user-1-id", "mistyped"]) == 0
    assert "1 of the ids matched nobody" in capsys.readouterr().err
    assert b"user-1-id" not in model.read_bytes()
    assert [path.name for path in model.parent.glob("[!.]*")] == ["model.b2p"]


def test_fit_reads_the_log_and_leaves_the_erased_out_of_the_files(fitted, location, tmp_path):
    files = [str(fitted.with_name("events.csv")), "--items", str(fitted.with_name("items.parquet"))]
    out = tmp_path / "out.b2p"

    def fit(*arguments):
        assert run(["fit", *arguments, "--model", "popularity", "-o", str(out)]) == 0
        return b2p.load(out)

    with open_store(location) as store:
        assert run(["fit", location, "-o", str(out)]) == 2
        store.append([event("a", "i1"), event("user-1-id", "i2"), event(None, "i3")])
        store.erase(["user-1-id"])
        store.append([item("i1", '{"title":"Renamed"}'), item("new", '{"genres":["g0"]}')])
        store.append([event("user-1-id", "i4", 10**9), event("a", "i1", 5)])
        in_log = {("a", "i1"): 2, ("user-1-id", "i4"): 1}
        in_all = {
            pair: n for pair, n in counts_in(fitted).items() if pair[0] != "user-1-id"
        } | in_log

        assert counts_in(fit(location)) == in_log
        both = fit(location, *files)
        assert counts_in(both) == counts_in(ServedModel(out, store).recommender) == in_all
        assert both.item("i1") == b2p.load(fitted).item("i1") | {"title": "Renamed"}
        assert both.item("new")["genres"] == ["g0"]
        assert ("user-1-id", "i4") not in counts_in(fit(location, *files, "--now", str(NOW + 100)))
        assert counts_in(ServedModel(out, store).recommender) == in_all


def test_a_model_that_is_ahead_of_a_restored_log_misses_no_new_event(model):
    log, backup = model.with_name("log"), model.with_name("backup")
    open_store(str(log)).close()
    shutil.copy(log, backup)
    with open_store(str(log)) as store:
        store.append([event("a", "i1"), event("a", "i2")])
        ServedModel(model, store).follower.marked().save(model)
    with open_store(str(backup)) as store:
        served = ServedModel(model, store)
        served.take(store.append([event("a", "i3")], served.follower.position))
        assert ServedModel(model, store).recommender.stratum("a") == 3
