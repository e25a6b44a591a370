from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import b2p
from b2p.recommender import Request, RuleSet
from tests.logs import random_log

EVENTS, ITEMS = random_log(1, users=80, items=150, events=1500, genres=6)
GENRES = dict(ITEMS.select("item_id", "genres").rows())
USERS = ["u0", "u7", "u70", "new"]


def fit(model, items=ITEMS):
    return b2p.fit(b2p.Dataset.from_frame(EVENTS, items, horizon="2d"), model)


@pytest.fixture(
    scope="module", params=["auto", "b2p", "popularity", b2p.models.Auto(diversity=0.3)]
)
def fitted(request):
    return fit(request.param)


def plainly(ranking, k, pin=(), boost=None, max_per_genre=None, offset=0, **_):
    """`ranking` is all that the filters let through."""
    boost = boost or {}
    goals = {i: (r / boost.get(i, 1), boost.get(i, 1) == 1, r) for r, i in enumerate(ranking, 1)}
    listed, counts = [], Counter()
    for item in dict.fromkeys([*(i for i in pin if i in goals), *sorted(goals, key=goals.get)]):
        if max_per_genre is None or all(counts[g] < max_per_genre for g in GENRES[item]):
            listed.append(item)
            counts.update(GENRES[item])
    return listed[offset : offset + k]


ids = st.sampled_from([*GENRES, "?"])
names = st.lists(st.sampled_from(["g0", "g1", "g2", "?"]), max_size=2)
filters = st.fixed_dictionaries(
    {},
    optional={
        "repeats": st.booleans(),
        "allow": st.integers(1, 4).map(lambda step: [*GENRES][::step]),
        "deny": st.lists(ids, max_size=30),
        "genres": names,
        "exclude_genres": names,
    },
)
arrangements = st.fixed_dictionaries(
    {},
    optional={
        "pin": st.lists(ids, max_size=5),
        "boost": st.dictionaries(ids, st.sampled_from([0.01, 0.5, 1, 2, 3.5, 1000]), max_size=20),
        "max_per_genre": st.integers(1, 3),
        "offset": st.sampled_from([0, 3, 10, 149, 500]),
    },
)


@settings(max_examples=80)
@given(filters, arrangements, st.sampled_from([1, 5, 20]))
def test_rules_compose_as_they_read(fitted, filters, arrangement, k):
    rules = filters | arrangement
    lists = fitted.recommend(USERS, k, **rules)
    requests = [Request(user, k=k, rules=RuleSet.of(rules)) for user in USERS]
    for user, entries in zip(USERS, fitted.answer(requests), strict=True):
        ranking = fitted.recommend_for(user, 999, **filters)
        seen = [] if filters.get("repeats") else EVENTS.filter(user_id=user)["item_id"].to_list()
        assert set(ranking) == {
            item
            for item in set(filters.get("allow", GENRES)) - {*seen, *filters.get("deny", ())}
            if ("genres" not in filters or set(GENRES[item]) & set(filters["genres"]))
            and not set(GENRES[item]) & set(filters.get("exclude_genres", ()))
        }
        own, first = lists.filter(user_id=user), rules.get("offset", 0) + 1
        assert own["item_id"].to_list() == plainly(ranking, k, **arrangement)
        assert own["item_id"].to_list() == fitted.recommend_for(user, k, **rules)
        assert own["rank"].to_list() == list(range(first, first + own.height))
        assert own["score"].is_sorted(descending=True)
        assert own.drop("user_id").rows() == [msgspec.structs.astuple(e)[:4] for e in entries]


def test_pages_join_up(fitted):
    rules = {"pin": ["i140"], "boost": {"i120": 9, "i1": 0.2}, "max_per_genre": 4}
    pages = [fitted.recommend("u70", 5, offset=offset, **rules) for offset in (0, 5, 10)]
    whole = fitted.recommend("u70", 15, **rules)
    assert pl.concat(pages).rows() == whole.rows()
    assert whole["source"][0] == "pinned"


def test_availability_goes_by_the_clock_or_a_given_time():
    today, day = datetime.now(UTC), timedelta(days=1)
    fitted = fit("popularity")
    fitted.update(
        items=[
            {"item_id": "i0", "available_until": today - day},
            {"item_id": "i1", "available_from": today + day, "available_until": "9999-12-31"},
            {"item_id": "i2", "available_from": today - 3 * day, "available_until": today + day},
        ]
    )
    three = {"allow": ["i0", "i1", "i2"], "pin": ["i0", "i1"]}
    assert fitted.recommend_for(**three) == ["i2"]
    assert fitted.recommend_for(**three, time=today + day) == ["i1"]
    assert fitted.recommend_for(**three, time="2020-01-01") == ["i0"]
    assert fitted.item("i2")["available_until"] == today + day


def test_genres_ignore_case(fitted):
    assert fitted.recommend_for(genres=" G1") == fitted.recommend_for(genres=["g1"]) != []


def test_a_context_item_lists_similar_items_that_the_user_lacks():
    fitted = fit("ease")
    seen = fitted.history("u0")["item_id"]
    expected = fitted.similar("i9", deny=seen)["item_id"].to_list()
    assert fitted.similar("i9", user="u0")["item_id"].to_list() == expected
    about, unknown = fitted.answer([Request("u0", item_id="i9"), Request("u0", item_id="?")])
    assert [entry.item_id for entry in about] == expected
    assert [entry.item_id for entry in unknown] == fitted.recommend_for("u0")


def test_requests_in_one_call_are_answered_as_alone(fitted):
    requests = [
        Request("u7", ("i3", "?"), titles=True),
        Request(history=("i5", "i9"), k=3),
        Request(k=3),
        Request("u0", ("i100",), k=3),
        Request("u7", reasons=True),
    ]
    assert fitted.answer(requests) == [fitted.answer([request])[0] for request in requests]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"offset": -1}, "offset must be"),
        ({"max_per_genre": 0}, "max_per_genre must be"),
        ({"boost": {"i1": 0}}, "a boost is a factor"),
        ({"boost": {"i1": float("nan")}}, "a boost is a factor"),
        ({"boost": ["i1"]}, "boost takes a dict"),
        ({"pin": range(1001)}, "pin takes at most"),
        ({"time": "soon"}, "is not a time"),
        ({"genres": "Drama"}, "need genres"),
    ],
)
def test_bad_rules_are_named(rules, message):
    with pytest.raises(b2p.InputError, match=message):
        fit("popularity", ITEMS.drop("genres")).recommend_for(**rules)
