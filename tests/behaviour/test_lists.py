"""Each model, on one awkward log, answers rightly and alike through every way in.

`tests/models/test_contract.py` varies the log and the training, through Python alone.
"""

import re

import polars as pl
import pytest

import b2p
from b2p.models import MODELS
from tests.logs import events_of, random_log

ODD_ITEMS = ["007", "7", "a/b?c=d&e#f", 'x, "y"', "七 🎬", "NA", "%2F+", "9007199254740993"]
ODD_USERS = ["7", "007", "9007199254740992", "9007199254740993", "null", "ü/ü,ü"]
TWIN = ["7", 'x, "y"', "a/b?c=d&e#f", "i12"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Odd ids, repeated pairs, rows with no user, stray dates, and an item with no events."""
    events, items = random_log(0, users=80, items=45, events=600)
    renamed = [
        pl.col(column).replace({f"{column[0]}{n}": name for n, name in enumerate(names, 1)})
        for column, names in (("user_id", ODD_USERS), ("item_id", ODD_ITEMS))
    ]
    events, items = events.with_columns(renamed), items.with_columns(renamed[1])
    added = [("twin", item, 10, None) for item in TWIN] + [(None, "i44", 9.9, 5.0)] * 6
    added += [("sated", item, 1, 3.0) for item in items["item_id"]]
    added += [("u9", "i9", -19_783, 3.0), ("u9", "i10", 27_500, 3.0)]
    events = pl.concat([events, events_of(*added)])
    items = pl.concat([items, items[:1].with_columns(item_id=pl.lit("unplayed"))])
    items = items.with_columns(pl.col("genres").list.join("|").str.replace("g3", "Home, Garden"))
    folder = tmp_path_factory.mktemp("log")
    events.write_csv(folder / "events.csv"), items.write_csv(folder / "items.csv")
    return folder, events, items


@pytest.mark.parametrize("model", sorted(MODELS))
def test_every_way_in_gives_the_right_lists(log, drivers, model):
    if model == "mult-vae":
        pytest.importorskip("torch", reason="the torch extra is not installed")
    folder, events, items = log
    python, cli, json, _ = drivers.values()
    for notes in (
        way.fit(folder / "events.csv", model, folder / "items.csv", horizon="2d")
        for way in (python, json)  # The server's is fitted by the command line, into its folder.
    ):
        assert re.search("no user.*: 6", notes)
        assert "far from the rest" in notes

    def seen(user):
        return set(events.filter(user_id=user)["item_id"])

    whole = {user: python.listed(user, k=99) for user in (None, "twin", *ODD_USERS)}
    for user, listed in whole.items():
        assert sorted(listed) == sorted({*items["item_id"]} - (seen(user) if user else set()))
    gardens = items.filter(pl.col("genres").str.contains("Garden"))["item_id"].to_list()
    allowed = [*ODD_ITEMS, *seen("007"), "?"]
    situations = [
        ({"user": "stranger"}, whole[None][:20]),
        ({"history": [*TWIN, "?", TWIN[0]], "k": 99}, whole["twin"]),
        ({"user": 7.0, "k": 5}, whole["7"][:5]),
        ({"user": 2**53 + 1, "k": 1000}, whole[str(2**53 + 1)]),
        ({"user": "sated"}, ["unplayed"]),
        ({"user": "null", "allow": []}, []),
        ({"user": "007", "allow": allowed}, [i for i in whole["007"] if i in allowed]),
        (
            {"genres": ["home, garden"], "deny": TWIN, "k": 99},
            [i for i in whole[None] if i in gardens and i not in TWIN],
        ),
    ]
    for request, expected in situations:
        for name, way in drivers.items():
            assert way.listed(**request) == expected, (name, request)

    pairs = [("stranger", "7"), ("007", "?"), ("7", "007")]
    scores = [score for _, score in python.scored("twin")]
    for way in (python, cli, json):
        assert way.batch(ODD_USERS, 7) == [whole[user][:7] for user in ODD_USERS]
        assert [score for _, score in way.scored(history=TWIN)] == pytest.approx(scores, rel=1e-5)
        assert way.predicted(pairs) == pytest.approx(python.predicted(pairs), rel=1e-6)


def test_an_id_that_a_float_cannot_hold_is_refused(drivers):
    for way in (drivers["python"], drivers["json"]):
        way.fit(events_of((2**53, 1, 0), (2**53 + 1, 2, 1)).pipe(_saved, way.folder))
        assert (way.listed(2**53), way.listed(2**53 + 1)) == (["2"], ["1"])
        for request in ({"user": 2.0**53}, {"history": [2.0**53]}, {"deny": [2.0**53]}):
            with pytest.raises(b2p.InputError):
                way.listed(**request)


def _saved(frame, folder):
    frame.write_parquet(folder / "events.parquet")
    return folder / "events.parquet"
