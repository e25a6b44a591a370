"""Files as people bring them, from `fit` to lists, through each way in that can take them."""

import json
import re

import polars as pl
import pytest

import b2p
from tests.behaviour.drivers import Json, command

USERS = [f"u{n}" for n in range(1, 16)]


@pytest.fixture
def inputs(shared):
    return shared / "inputs"


@pytest.fixture(params=["python", "cli"])
def reader(request, drivers):
    """A server reads no file of events: it is given the command line's model."""
    return drivers[request.param]


def lists(way, file, model="auto", users=USERS, **options):
    way.fit(file, model, **options)
    return way.batch([*users, "new"], 20)


def test_the_clean_log(way, inputs):
    way.fit(inputs / "clean.csv", "popularity", inputs / "items.csv")
    assert way.listed(k=3) == ["i1", "i2", "i3"]
    assert {*way.listed()} - {*way.listed("u1")} == {"i2", "i3", "i8", "i11"}
    assert len(way.listed()) == 13
    way.fit(inputs / "clean.csv", "stratum-popularity", horizon="3d")
    assert way.listed()[0] == "i11"


def test_what_the_clean_files_hold(inputs, tmp_path):
    about = json.loads(command("inspect", inputs / "clean.csv", "--json")[0])
    assert (about["events"], about["users"], about["items"]) == (60, 15, 12)
    assert (about["first"][:10], about["last"][:10]) == ("2024-03-08", "2024-03-17")
    data = b2p.Dataset.read(inputs / "clean.csv", inputs / "items.csv")
    recommender = b2p.fit(data, b2p.models.Popularity(period="3d"))
    top = recommender.recommend(["new"], 4)
    assert (top["item_id"][0], {*top["item_id"][1:]}) == ("i11", {"i3", "i4", "i5"})
    assert top["score"][1:].n_unique() == 1
    assert recommender.item("i9")["genres"] == []
    recommender.write_lists(tmp_path / "lists.csv", ["new"], titles=True)
    titles = dict(pl.read_csv(tmp_path / "lists.csv").select("item_id", "title").rows())
    assert titles["i5"] == "'" + recommender.item("i5")["title"]
    assert not "".join(titles.values()).isascii()


@pytest.mark.parametrize(("way", "model"), [("python", "trending"), ("cli", "auto")])
def test_every_spelling_gives_the_clean_lists(drivers, inputs, way, model):
    reader = drivers[way]
    clean = lists(reader, inputs / "clean.csv", model)
    for file in sorted((inputs / "same").iterdir()):
        assert lists(reader, file, model) == clean, file.name


def test_rows_posted_to_a_server_give_the_clean_lists(drivers, own_server, inputs, tmp_path):
    server, clean = Json(tmp_path, own_server), pl.read_csv(inputs / "clean.csv")
    clean.sort("timestamp").head(10).write_csv(tmp_path / "start.csv")
    server.fit(tmp_path / "start.csv", "trending", horizon="3d")
    expected = lists(drivers["python"], inputs / "clean.csv", "trending", horizon="3d")
    for name in ("mixed_offsets.csv", "epoch_ms.csv", "repeated_rows.csv"):
        rows = pl.read_csv(inputs / "same" / name, new_columns=clean.columns)
        server.add(*rows.to_dicts())
        assert server.batch([*USERS, "new"], 20) == expected, name


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ambiguous_dates.csv", "day-first or month-first.*--date-order"),
        ("bad_time.csv", "line 31.*not recorded.* is not a time"),
        ("empty.csv", "is empty"),
        ("header_only.csv", "a header but no events"),
        ("no_item_column.csv", "no item column.*user_id.*timestamp"),
        ("truncated.parquet", "cut short or damaged"),
    ],
)
def test_refusals_name_the_file_and_the_cause(reader, inputs, name, message):
    with pytest.raises(b2p.InputError, match=rf"\A.*{name}.*{message}.*\Z"):
        reader.fit(inputs / "refuse" / name)
    assert not reader.path.exists()


def test_leading_zeros_stay(way, inputs):
    way.fit(inputs / "special/leading_zeros.csv", "popularity")
    counts = dict(way.scored())
    assert (len(counts), counts["007"], counts["7"]) == (12, 9, 3)


def test_big_ids_get_their_own_lists(way, inputs):
    clean = lists(way, inputs / "clean.csv", users=["u1", "u2"])
    assert lists(way, inputs / "special/big_ids.csv", users=[2**53, 2**53 + 1]) == clean


def test_floated_ids_match_a_file_of_users(inputs, tmp_path):
    events, users = inputs / "special/float_ids.csv", inputs / "special/float_ids_users.csv"
    command("fit", events, "-o", tmp_path / "m.b2p")
    everyone, asked = (
        command("recommend", tmp_path / "m.b2p", *o)[0] for o in ((), ("--users", users))
    )
    assert sorted(asked.splitlines()) == sorted(everyone.splitlines())
    assert b2p.load(tmp_path / "m.b2p").size == (15, 12)


def test_na_is_an_id(way, inputs):
    events = pl.read_csv(file := inputs / "special/na_ids.csv", infer_schema=False)
    way.fit(file, "popularity")
    assert (len(way.listed()), sum(score for _, score in way.scored())) == (12, 60)
    for name in ("NA", "null", "nan"):
        seen = {*events.filter(user_id=name)["item_id"]}
        assert {*way.listed()} - {*way.listed(name)} == seen
    assert b2p.Dataset.read(file).summary().users == 15


def test_blank_users_are_reported_and_are_nobody(reader, inputs):
    assert re.search("no user.*: 6", reader.fit(inputs / "special/blank_user.csv"))
    assert b2p.Dataset.read(inputs / "special/blank_user.csv").summary().users == 15


def test_a_user_who_has_seen_everything(way, inputs):
    file = inputs / "special/seen_everything.csv"
    assert lists(way, file, users=["u16"])[0] == []
    if way.path.exists():
        assert "already seen" in command("recommend", way.path, "--user=u16")[1]
    assert lists(way, file, users=["u16"], items=inputs / "items.csv")[0] == ["i13"]


def test_a_single_event(way, inputs):
    assert lists(way, inputs / "special/single_event.csv", users=["u1"]) == [[], ["i2"]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("single_event.csv", "too little data"),
        ("same_instant.csv", "times that vary"),
        ("no_time.csv", "needs a time column"),
    ],
)
def test_evaluation_says_what_a_log_lacks(inputs, name, message):
    with pytest.raises(b2p.InputError, match=message):
        b2p.evaluate(b2p.Dataset.read(inputs / "special" / name))
    with pytest.raises(b2p.InputError, match=message):
        command("evaluate", inputs / "special" / name)


@pytest.mark.parametrize(
    ("name", "message"), [("same_instant.csv", "times that vary"), ("no_time.csv", "a time column")]
)
def test_lists_that_ignore_time(reader, inputs, name, message):
    for model, asked in (("popularity", 16), ("ease", 15)):  # EASE gives a new user what is recent.
        clean = lists(reader, inputs / "clean.csv", model)
        assert lists(reader, inputs / "special" / name, model)[:asked] == clean[:asked]
    with pytest.raises(b2p.InputError, match=f"trending needs {message}"):
        reader.fit(inputs / "special" / name, "trending")


def test_stray_dates_are_reported_and_do_not_move_now(way, inputs):
    notes = way.fit(file := inputs / "special/outlier_dates.csv", "trending")
    assert "lines 22, 43" in notes
    assert way.listed()[0] == "i11"
    assert str(b2p.Dataset.read(file).summary().last.date()) == "2024-03-17"


@pytest.mark.parametrize(
    ("events", "items"),
    [
        ("movielens-small/original/ratings.csv", "movielens-small/original/movies.csv"),
        ("movietweetings/original/ratings.dat", "movietweetings/original/movies.dat"),
        ("online-retail/original/*.csv", None),
    ],
)
def test_publishers_files_need_no_options(drivers, shared, events, items):
    cli = drivers["cli"]
    cli.fit(shared / "data" / events, "2p", items and shared / "data" / items)
    shown = command("recommend", cli.path, "--user=new", "--titles")[0]
    assert pl.read_csv(shown.encode(), infer_schema=False)["title"].count() == 20
