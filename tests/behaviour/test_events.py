"""Events mean the same whether they come to `update`, to `b2p update` or to a server."""

import time
from datetime import UTC, datetime

import pytest

import b2p
from tests.behaviour.conftest import ZONE
from tests.behaviour.drivers import CommandLine, Json, Python
from tests.logs import random_log

MOMENT = datetime(2024, 3, 8, 14, 30, 1, 234_567, UTC)
MICROSECONDS = 1_709_908_201_234_567


@pytest.fixture(scope="module", params=[Python, CommandLine, Json])
def way(request, tmp_path_factory, own_server):
    folder = tmp_path_factory.mktemp("events")
    random_log(0)[0].write_csv(folder / "log.csv")
    driver = Json(folder, own_server) if request.param is Json else request.param(folder)
    driver.fit(folder / "log.csv", "trending", horizon="2d")
    return driver


@pytest.fixture
def far_from_greenwich(monkeypatch):
    monkeypatch.setenv("TZ", ZONE)
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


def event(user, item, timestamp="2024-03-09", rating=3):
    return {"user_id": user, "item_id": item, "timestamp": timestamp, "rating": rating}


def items_of(way, user):
    return sorted(item for item, *_ in way.history(user))


def test_ids_are_compared_by_what_they_spell(way):
    way.add(event(7, "i1"), event("7", "i2"), event(7.0, "i3"), event("007", "i4"))
    way.add(event(2**53, 2**53 + 1), event(2**53 + 1, 2**53), event(2**64 + 1, 10**15))
    assert (items_of(way, 7), items_of(way, "007")) == (["i1", "i2", "i3"], ["i4"])
    assert items_of(way, 2**53) == [str(2**53 + 1)]
    assert items_of(way, 2**53 + 1) == [str(2**53)]
    assert (items_of(way, 2**64 + 1), way.listed(allow=[1e15])) == ([str(10**15)], [str(10**15)])


@pytest.mark.parametrize("name", ["a/../b", 'x, "y"', "مستخدم", "+1 555", "[red]", "<b>", "null"])
def test_an_id_comes_back_as_it_went_in(way, name):
    way.add(event(name, name), event(name, "i1"))
    assert items_of(way, name) == sorted([name, "i1"])
    assert (way.listed(allow=[name]), way.listed(name, allow=[name])) == ([name], [])
    assert way.listed(history=[name], allow=[name]) == []


def test_a_repeated_pair_is_one_interaction_with_the_latest_rating(way):
    way.add(event("again", "i1", "2024-03-05", 2), event("again", "i1", "2024-03-03", 5))
    way.add(event("again", "i1", "2024-03-04", 4))
    assert way.history("again") == [("i1", datetime(2024, 3, 5, tzinfo=UTC), 2)]


@pytest.mark.parametrize("rating", [float("nan"), float("inf"), 1e39])
def test_a_rating_that_is_not_finite_is_refused_with_its_batch(way, rating):
    with pytest.raises(b2p.InputError, match=r"(line 3|row 2).*rating|\[1\].rating|not JSON"):
        way.add(event("refused", "i1"), event("refused", "i2", rating=rating))
    assert "i1" in way.listed("refused", k=99)


@pytest.mark.usefixtures("far_from_greenwich")
def test_times_keep_their_precision_in_any_unit_and_zone(way):
    times = [MICROSECONDS, MICROSECONDS * 1000, MICROSECONDS / 1000, MICROSECONDS / 10**6]
    times += ["2024-03-08 14:30:01.234567", "2024-03-08T06:30:01.234567-08:00"]
    for at, timestamp in enumerate(times):
        way.add(event("timely", f"i{at}", timestamp))
    way.add(event("timely", "i9", "20240308"))
    assert [moment for _, moment, _ in way.history("timely")] == [MOMENT] * len(times) + [
        datetime(2024, 3, 8, tzinfo=UTC)
    ]


def test_stray_dates_do_not_move_now(way):
    before = way.listed(k=3)
    way.add(event("stray", "old", 0))
    if isinstance(way, Json):  # A client is there to be told.
        with pytest.raises(b2p.InputError, match="timestamp is in the future"):
            way.add(event("stray", "new", "2099-01-01"))
    else:
        way.add(event("stray", "new", "2099-01-01"))
    assert way.listed(k=3) == before
    assert {moment for _, moment, _ in way.history("stray")} == {None}


def test_rows_with_no_user_count_toward_popularity_and_form_no_user(way):
    way.add(*[event(None, "hit", "2024-03-10T23:00")] * 300)
    assert way.listed()[0] == way.listed("None")[0] == "hit"
