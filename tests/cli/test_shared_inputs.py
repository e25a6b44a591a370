"""Files as people bring them, from `fit` to lists."""

import io

import polars as pl
import pytest


@pytest.fixture
def lists(b2p_command, shared):
    def fit_and_list(events, *options, ask=("--user", "new")):
        fitted = b2p_command("fit", shared / events, *options, "-o", "m.b2p")
        assert fitted.status == 0, fitted.err
        return pl.read_csv(
            io.StringIO(b2p_command("recommend", "m.b2p", *ask).out), infer_schema=False
        )

    return fit_and_list


@pytest.mark.parametrize("options", [(), ("--model", "trending"), ("--model", "b2p")])
def test_every_spelling_gives_the_clean_lists(lists, shared, options):
    clean = lists("inputs/clean.csv", *options, ask=())
    for file in sorted((shared / "inputs/same").iterdir()):
        assert lists(file, *options, ask=()).equals(clean), file.name


def test_popular_and_recent_items(lists):
    assert lists("inputs/clean.csv", "--model", "popularity")["item_id"][:3].to_list() == [
        "i1",
        "i2",
        "i3",
    ]
    for file in ("inputs/clean.csv", "inputs/special/outlier_dates.csv"):
        assert lists(file, "--model", "trending")["item_id"][0] == "i11"


@pytest.mark.parametrize("name", ["no_time.csv", "same_instant.csv"])
@pytest.mark.parametrize("model", ["popularity", "ease"])
def test_lists_that_ignore_time(lists, name, model):
    clean = lists("inputs/clean.csv", "--model", model, ask=())
    other = lists(f"inputs/special/{name}", "--model", model, ask=())
    assert other.select("user_id", "item_id").equals(clean.select("user_id", "item_id"))


def test_refusals_are_one_line(b2p_command, shared):
    for file in (shared / "inputs/refuse").iterdir():
        status, _, err = b2p_command("fit", file, "-o", "m.b2p")
        assert (status, err.count("\n"), file.name in err) == (2, 1, True), err


@pytest.mark.parametrize(
    ("events", "items"),
    [
        ("movielens-small/original/ratings.csv", "movielens-small/original/movies.csv"),
        ("movietweetings/original/ratings.dat", "movietweetings/original/movies.dat"),
        ("online-retail/original/*.csv", None),
    ],
)
def test_publishers_files_need_no_options(lists, shared, events, items):
    options = ("--items", shared / "data" / items) if items else ()
    ask = "--user", "new", "--titles"
    shown = lists(f"data/{events}", *options, "--model", "2p", ask=ask)
    assert shown["title"].count() == 20
