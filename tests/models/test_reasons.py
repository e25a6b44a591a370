import pytest

import b2p
from b2p.models import MODELS, TwoP
from tests.logs import random_log

EVENTS, ITEMS = random_log(2, users=80, items=45, events=500)
DATA = b2p.Dataset.from_frame(EVENTS, ITEMS, horizon="2d")
GENRES = dict(ITEMS.select("item_id", "genres").rows())


@pytest.mark.parametrize("name", ["ease", "rp3beta"])
def test_the_named_item_is_the_one_that_adds_the_most(name):
    fitted = b2p.fit(DATA, name)
    alone = {
        item: dict(fitted.recommend(history=[item], k=99).select("item_id", "score").rows())
        for item in GENRES
    }
    lists = fitted.recommend(k=3, reasons=True).filter(source=name)
    assert lists.height > 100
    for row in lists.filter(lists["score"] > 0).to_dicts():
        parts = {i: alone[i][row["item_id"]] for i in fitted.history(row["user_id"])["item_id"]}
        assert parts[row["because_id"]] == max(parts.values())
        assert row["reason"] == f"because you chose Title {row['because_id']}"


def test_infusion_names_a_genre_that_both_items_have():
    fitted = b2p.fit(DATA, TwoP(kappa=50))
    lists = fitted.recommend(k=3, reasons=True).filter(source="infusion")
    assert lists.height > 50
    for row in lists.to_dicts():
        _, genre, _, _, item = row["reason"].split()
        assert item == row["because_id"] in fitted.history(row["user_id"])["item_id"]
        assert genre in GENRES[item]
        assert genre in GENRES[row["item_id"]]


def test_new_visitors_are_told_what_is_trending_with_them():
    lists = b2p.fit(DATA).recommend("new", k=3, reasons=True, pin="i44")
    assert lists["reason"].to_list() == ["featured", *["trending with new visitors"] * 2]


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"mult-vae"}))
def test_reasons_change_no_list_and_name_only_the_users_own_items(name):
    fitted = b2p.fit(DATA, name)
    lists = fitted.recommend(["u0", "new", "u70"], reasons=True)
    assert lists.drop("reason", "because_id").equals(fitted.recommend(["u0", "new", "u70"]))
    named = lists.drop_nulls("because_id").select("user_id", item_id="because_id")
    assert named.join(EVENTS, on=named.columns, how="anti").is_empty()
    assert fitted.recommend("u0", allow=[], reasons=True).is_empty()
    assert fitted.similar("i3", 4, reasons=True)["reason"].count() == 4
