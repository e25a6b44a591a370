"""content against scikit-learn's counts and the cosine on dense arrays."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

import b2p
from b2p.models import B2P, Content
from tests.logs import all_scores, events_of, matrices, random_data, random_log

WORDS = ["the", "Red", "red", "of", "heart", "lantern", "JAM", "jar", "tea", "towel", "x", "1995"]


def catalogue_of(*titles, **columns):
    return pl.DataFrame({"item_id": list("abcdefg"[: len(titles)]), "title": titles, **columns})


def fit(items, **chosen):
    return b2p.fit(b2p.Dataset.from_frame(events_of(("u", "a", 0)), items), Content(**chosen))


def like(fitted, item="a"):
    return fitted.similar(item).filter(source="content")["item_id"].to_list()


def cosines(data, v):
    return cosine_similarity(matrices(data)[0] @ normalize(v), v)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), fold_case=st.booleans())
def test_equals_the_formula(seed, fold_case):
    rng, (events, items) = np.random.default_rng(seed), random_log(seed)
    text = lambda size: [" ".join(["jar", *rng.choice(WORDS, size)]) for _ in range(25)]  # noqa: E731
    tags = [tags.split() for tags in text(2)]
    items = items.with_columns(pl.DataFrame({"title": text(3), "summary": text(6), "tags": tags}))
    data = b2p.Dataset.from_frame(events, items)
    documents = [
        " ".join([row["title"], row["description"], *row["tags"], *row["genres"]])
        for row in data.catalogue.frame.to_dicts()
    ]
    counter = CountVectorizer(stop_words="english", lowercase=fold_case)
    tf = counter.fit_transform(documents).toarray()
    expected = cosines(data, tf * np.log(len(tf) / np.count_nonzero(tf, axis=0)))
    found = all_scores(Content(stem=False, fold_case=fold_case).fit(data), data)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("titles", "chosen", "expected"),
    [
        (("Baking", "She bakes", "Tea"), {}, ["b"]),
        (("Baking", "She bakes", "Tea"), {"stem": False}, []),
        (("The Bank", "The Thing", "Tea"), {}, []),
        (("The Bank", "The Thing", "Tea"), {"stop_words": False}, ["b"]),
        (("Die Häuser", "Das Haus", "Die Katze"), {"language": "de"}, ["b"]),
        (("Die Häuser", "Das Haus", "Die Katze"), {}, ["c"]),
        (("Красные книги", "Книга", "Чай"), {"language": "Russian"}, ["b"]),
        (("किताबें", "किताब", "कुत्ता"), {"language": "hindi"}, ["b"]),
        (("東京タワー", "大阪タワー", "富士山"), {"language": "japanese"}, ["b"]),
        (("<span>Jam</span>", "jam&nbsp;", "<span>Tea</span>&nbsp;"), {}, ["b"]),
    ],
)
def test_words_by_language(titles, chosen, expected):
    assert like(fit(catalogue_of(*titles), **chosen)) == expected


def test_only_the_chosen_fields_are_read():
    items = catalogue_of("Jam", "Jam jar", "Tea", genres=["Sci-Fi", "Sci", "Sci-Fi"])
    assert (like(fit(items, fields="title")), like(fit(items, fields="genres"))) == (["b"], ["c"])


def test_a_tag_is_one_term():
    tags = ["Science Fiction|robots", "science-fiction", None, None]
    items = catalogue_of("Up", "Ran", "Pulp Fiction", "I, Robot", tags=tags)
    assert sorted(like(fit(items))) == ["b", "d"]


def test_what_is_missing_is_said():
    notes = fit(catalogue_of("猫", "犬", None), language="chinese").notes
    assert "b2p has no stemmer for chinese." in notes
    assert "1 of 3 items have no terms, and are listed only by popularity." in notes


@pytest.mark.parametrize(
    ("items", "chosen", "cause"),
    [
        (None, {}, "no item has any title or description"),
        (catalogue_of("Jam", "Tea"), {"fields": "tags"}, "no item has any tags"),
        (catalogue_of("The", "It is a…"), {}, "leaves no terms: it has only stop words"),
        (catalogue_of("Jam jar", "jar, jam"), {}, "leaves no terms: every item has the same"),
        (catalogue_of("Jam", "Tea"), {"language": "elvish"}, "no language 'elvish'.*german"),
        (catalogue_of("Jam", "Tea"), {"fields": "plot"}, "fields takes any of title"),
        (catalogue_of("Jam", "Tea"), {"use": "vectors"}, "needs a column named vector"),
    ],
)
def test_errors_name_the_cause(items, chosen, cause):
    with pytest.raises(b2p.InputError, match=cause):
        fit(items, **chosen)


def test_posted_and_changed_items_count_as_after_a_refit(tmp_path):
    items = catalogue_of("Red heart", "Red jar", "Tea towel", tags=["gift", None, "kitchen"])
    fit(items).save(tmp_path / "m.b2p")
    live = b2p.load(tmp_path / "m.b2p")
    for change in (
        {"item_id": "d", "title": "Zeppelin hearts"},
        {"item_id": "e", "title": "Model", "description": "A zeppelin"},
        {"item_id": "c", "description": "With a heart", "tags": ["gift"]},
    ):
        live.recommend_for("u")
        live.update(items=change)
    refit = fit(
        catalogue_of(
            *items["title"],
            "Zeppelin hearts",
            "Model",
            tags=["gift", None, "gift", None, None],
            description=[None, None, "With a heart", None, "A zeppelin"],
        )
    )
    assert like(live, "e") == ["d"]
    assert_frame_equal(live.recommend("u"), refit.recommend("u"))
    live.update({"user_id": "u", "item_id": "unknown"})
    live.save(tmp_path / "m.b2p")
    for served in (live, b2p.load(tmp_path / "m.b2p")):
        assert_frame_equal(served.recommend("u"), refit.recommend("u"))


def test_given_vectors_equal_the_formula():
    (events, items), rng = random_log(0), np.random.default_rng(0)
    vectors = [None, [0.0] * 5, *rng.normal(size=(23, 5)).tolist()]
    data = b2p.Dataset.from_frame(events, items.with_columns(embedding=pl.Series(vectors)))
    v = np.array([vector or [0] * 5 for vector in data.catalogue.frame["vector"].to_list()])
    np.testing.assert_allclose(all_scores(Content().fit(data), data), cosines(data, v), atol=1e-6)


def test_a_posted_vector_counts_at_once_and_must_have_the_same_length(tmp_path):
    fit(catalogue_of("A", "B", "C", vector=[[1, 0], [1, 1], [-1, 0]])).save(tmp_path / "m.b2p")
    live = b2p.load(tmp_path / "m.b2p")
    live.update(items={"item_id": "d", "vector": [5, 0.5]})
    assert live.recommend_for("u") == ["d", "b", "c"]
    with pytest.raises(b2p.InputError, match="have 2 numbers, not 3"):
        live.update(items={"item_id": "b", "vector": [1, 2, 3]})
    assert live.recommend_for("u") == ["d", "b", "c"]


def test_as_backbone():
    lists = b2p.fit(random_data(0), B2P(backbone=Content(), kappa=1e-6)).recommend("u1")
    assert lists.row(0)[-2:] == (pytest.approx(1, abs=1e-4), "content")


def test_serving_needs_no_heavy_text_library(tmp_path):
    fit(catalogue_of("Jam", "Jam jar", "Tea")).save(path := tmp_path / "m.b2p")
    code = (
        "import sys, b2p; print(b2p.load(sys.argv[1]).recommend_for('u'),"
        "{'sklearn', 'stop_words'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).split("\n")[
        0
    ] == ("['b', 'c'] set()")
