"""The classes that a catalogue with no genres gets from its text."""

import polars as pl

import b2p
from tests.logs import START, events_of

TITLES = [
    *(f"Red HEART with {thing}" for thing in ("lantern", "hook", "bowl")),
    *(f"Jam {thing} 2011" for thing in ("jar", "spoon", "pot")),
    *(f"Red thing {n}" for n in range(30)),
]
ITEMS = pl.DataFrame({"item_id": range(len(TITLES)), "title": TITLES})
EVENTS = events_of(("u", 0, 0), ("u", 1, 1), ("v", 3, 1), ("v", 4, 2), ("w", 9, 3))


def read(items=ITEMS):
    return b2p.Dataset.from_frame(EVENTS, items, horizon="1d")


def test_words_that_are_neither_rare_nor_everywhere_become_classes():
    catalogue = read().catalogue
    assert catalogue.genres.to_list() == ["heart", "jam"]
    v = catalogue.classes.scipy(2).toarray()[catalogue.ids.find(ITEMS["item_id"])]
    assert v.tolist() == [[1, 0]] * 3 + [[0, 1]] * 3 + [[0, 0]] * 30
    assert not catalogue.frame["genres"].explode().count()


def test_a_tag_is_a_class_however_common():
    tags = pl.Series(["Best Seller" if n % 2 else None for n in range(len(TITLES))])
    assert read(ITEMS.with_columns(tags=tags)).catalogue.genres[0] == "best seller"


def test_real_genres_leave_the_text_alone():
    data = read(ITEMS.with_columns(genres=pl.lit("gifts")))
    assert (data.catalogue.genres.to_list(), data.notes) == (["gifts"], ())


def test_infusion_uses_them_says_so_and_reaches_posted_items(tmp_path):
    b2p.fit(read(), "2p").save(tmp_path / "m.b2p")
    live = b2p.load(tmp_path / "m.b2p")
    assert any("2 common words and tags stand in for genres" in note for note in live.notes)
    assert live.recommend("u").filter(source="infusion")["item_id"].to_list() == [2]
    live.update(items=[{"item_id": 99, "title": "Tin heart"}, {"item_id": 2, "title": "Bowl"}])
    live.update(items={"item_id": 100, "genres": "one with a genre"})
    assert live.recommend("u").filter(source="infusion")["item_id"].to_list() == [99]


def test_an_earlier_moment_knows_nothing_of_later_items_words():
    cutoff = int(START.timestamp() + 2.5 * 86_400) * 10**6
    assert read().before(cutoff).catalogue.genres.is_empty()
