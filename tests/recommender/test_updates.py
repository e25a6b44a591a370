import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import b2p
from b2p.models import MODELS, Popularity, Trending
from b2p.recommender import Recommender
from b2p.recommender.model_file import Fitted
from tests.logs import START, events_of, random_log

EVENTS, ITEMS = random_log(1, users=60, items=40, events=500)
CUT = START + timedelta(days=7)
# Later events bring new users and new items, some are late, and some have no user.
IS_OLD = (pl.col("timestamp") < CUT) & (pl.col("item_id") < "i5") & (pl.col("user_id") < "u7")
OLD = EVENTS.filter(IS_OLD)
NEW = pl.concat(
    [EVENTS.filter(~IS_OLD), EVENTS.tail(9).with_columns(user_id=None)], how="vertical_relaxed"
)


def fit(name, events=OLD, **options):
    return b2p.fit(b2p.Dataset.from_frame(events, horizon="2d", **options), name)


def fresh(fitted):
    return Recommender(Fitted(fitted.model, fitted._scorer, fitted._state, ()))


@pytest.fixture(scope="module", params=sorted(MODELS))
def fitted(request):
    if request.param == "mult-vae":
        pytest.importorskip("torch", reason="the torch extra is not installed")
    described = ITEMS.filter(pl.col("item_id") < "i5") if request.param == "content" else None
    return fit(request.param, items=described)


def assert_same_lists(one, other):
    assert_frame_equal(one.recommend(k=10), other.recommend(k=10), rel_tol=1e-4, abs_tol=1e-5)
    assert one.recommend_for() == other.recommend_for()
    assert_frame_equal(one.predict(EVENTS), other.predict(EVENTS), rel_tol=1e-4)


@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_batching_and_order_do_not_matter(fitted, seed):
    whole, pieces, rng = fresh(fitted), fresh(fitted), np.random.default_rng(seed)
    whole.update(NEW)
    shuffled = NEW.sample(fraction=1, shuffle=True, seed=seed)
    cuts = np.unique([0, 1, 2, *rng.integers(0, len(NEW), 8), len(NEW)])
    for start, stop in zip(cuts[:-1], cuts[1:], strict=True):  # noqa: RUF007
        batch = shuffled[int(start) : int(stop)]
        pieces.update(batch.to_dicts() if rng.random() < 0.5 else batch)
        if rng.random() < 0.7:
            pieces.recommend_for("u1")  # so that the counts follow the change, and are not remade
    assert_same_lists(pieces, whole)


@pytest.mark.parametrize(
    "name",
    [
        *["popularity", "trending", "stratum-popularity", "2p", "bias", "user-knn"],
        Popularity(score="probability"),
        Popularity(score="probability", period="3d"),
        Popularity(score="quantile", period=0.3),
        Trending(formula="hacker-news"),
        Trending(formula="reddit"),
    ],
    ids=str,
)
@pytest.mark.parametrize("min_rating", [None, 3])
def test_models_with_no_weights_equal_a_refit(name, min_rating):
    updated = fit(name, min_rating=min_rating)
    for batch in NEW.iter_slices(50):
        updated.recommend_for()
        updated.update(batch)
    updated.update(items=ITEMS)
    assert_same_lists(updated, fit(name, pl.concat([OLD, NEW]), items=ITEMS, min_rating=min_rating))


def test_the_next_list_reflects_an_event(fitted):
    live = fresh(fitted)
    best = live.recommend_for("visitor")[0]
    live.update({"user_id": "visitor", "item_id": best})
    assert live.recommend_for("visitor") == live.recommend_for(history=[best])
    assert best not in live.recommend_for("visitor")
    assert best == fitted.recommend_for("visitor")[0]  # What it was made from is untouched.


def test_a_new_item_with_a_few_events_is_listed(fitted):
    live = fresh(fitted)
    live.update(events_of(*[(f"fan{n}", "premiere", 7.1, 5.0) for n in range(40)]))
    assert "premiere" in live.recommend_for(k=3)


def test_an_updated_model_is_saved_whole(fitted, tmp_path):
    live = fresh(fitted)
    live.update(NEW, ITEMS)
    live.save(tmp_path / "m.b2p")
    loaded = b2p.load(tmp_path / "m.b2p")
    assert_same_lists(loaded, live)
    for recommender in (loaded, live):
        recommender.update(events_of(("u1", "i44", 11)))
    assert_same_lists(loaded, live)


@pytest.mark.parametrize(
    "batch",
    [
        {
            "events": [
                {"user_id": "new", "item_id": "i1"},
                {"user_id": "u", "item_id": "x", "timestamp": "soon"},
            ]
        },
        {"events": {"user_id": "new", "item_id": "x", "rating": float("inf")}},
        {"events": {"user_id": "new"}},
        {"events": {"user_id": "new", "item_id": "x"}, "items": "absent.csv"},
    ],
)
def test_a_bad_batch_changes_nothing(batch):
    live = fit("trending")
    before = live.recommend(), live.summary()
    with pytest.raises(b2p.InputError):
        live.update(**batch)
    assert_frame_equal(live.recommend(), before[0])
    assert live.summary() == before[1]


@pytest.mark.parametrize(
    "time",
    [
        "2024-03-08T12:00:00Z",
        "2024-03-08 14:00+02:00",
        1709899200,
        1709899200000,
        "8 March 2024 12:00",
    ],
)
def test_times_in_any_spelling(time):
    live = fit("trending")
    live.update({"user_id": "new", "item_id": "i1", "timestamp": time})
    assert live.history("new")["timestamp"][0] == CUT + timedelta(hours=12)


@pytest.mark.parametrize("time", ["2099-01-01", "1970-01-01"])
def test_a_stray_date_does_not_move_now(time):
    live = fit("trending")
    before = live.summary()
    (note,) = live.update({"user_id": "new", "item_id": "i1", "timestamp": time})
    assert "far from the rest" in note
    assert (live.summary().first, live.summary().last) == (before.first, before.last)
    assert "i1" not in live.recommend_for("new")


def test_ids_stay_numbers_until_one_is_not():
    live = fit("popularity", events_of((1, 10, 0), (2, 20, 1)))
    live.update([{"user_id": "3", "item_id": "30"}, {"user_id": 3.0, "item_id": 10}])
    assert live.recommend_for(3) == [20]
    live.update({"user_id": "x", "item_id": "007"})
    assert live.recommend(3)["item_id"].sort().to_list() == ["007", "20"]
    assert sorted(live.recommend_for(3)) == ["007", "20"]


def test_items_are_described_and_what_is_not_said_stands():
    live = fit("2p", items=ITEMS)
    live.update(
        items=[{"item_id": "i1", "genres": ["new genre"]}, {"item_id": "z", "title": "Zed"}]
    )
    frame = live._state.catalogue.frame.filter(pl.col("item_id").is_in(["i1", "z"]))
    assert frame.select("title", "genres").rows() == [("Title i1", ["new genre"]), ("Zed", [])]


def test_a_model_without_times_takes_events_with_them():
    live = fit("auto", OLD.drop("timestamp"))
    live.update(NEW)
    assert live.summary().last is None
    assert live.recommend_for(k=1) == fit("popularity", EVENTS).recommend_for(k=1)


@pytest.mark.parametrize("name", ["auto", "b2p", "user-knn"])
def test_threads_update_and_read_at_once(name):
    live, serial, done = fit(name), fit(name), threading.Event()

    def write(rows):
        for row in rows:
            live.update(row)
            if row["user_id"]:
                assert row["item_id"] not in live.recommend_for(row["user_id"], k=99)

    def read():
        while not done.is_set():
            assert live.recommend(["u1", "u8", "nobody"], k=5).height == 15

    with ThreadPoolExecutor(5) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            list(pool.map(write, [NEW.to_dicts()[part::3] for part in range(3)]))
        finally:
            done.set()
        for reader in readers:
            reader.result()
    serial.update(NEW)
    assert_same_lists(live, serial)


def details(live, item):
    return live._state.catalogue.frame.filter(item_id=item).select("title", "genres").row(0)


def test_an_item_described_after_another_came_in_an_event():
    live = fit("auto", items=ITEMS)
    live.update({"user_id": "u", "item_id": "a"})
    live.recommend_for("u")
    live.update(items=[{"item_id": "b", "title": "B", "genres": "g0, g1"}])
    assert details(live, "b") == ("B", ["g0", "g1"])
    live.recommend_for("u")
    live.update(items={"item_id": "c"})
    assert "c" in live.recommend_for("u", k=99)


def test_titles_in_events_only_fill_blanks():
    live = fit("2p", items=ITEMS)
    live.update([{"user_id": "u", "item_id": item, "title": "Other"} for item in ("i1", "z")])
    assert (details(live, "i1")[0], details(live, "z")[0]) == ("Title i1", "Other")


def test_an_interrupted_update_leaves_a_sound_model(monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    live = fit("auto")
    before = live.recommend_for("u1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr("b2p.data.histories.merge", interrupt)
        live.update(events_of(*[(f"new{n}", "i1", 1) for n in range(500)]))
    live.save(tmp_path / "m.b2p")
    assert live.recommend_for("u1") == before
    assert_same_lists(b2p.load(tmp_path / "m.b2p"), live)


def test_events_with_no_time_follow_one_another_however_batched():
    rows = [{"user_id": "u", "item_id": "i1", "rating": rating} for rating in (5, 1)]
    rows.insert(1, {"user_id": "u", "item_id": "i2", "timestamp": CUT + timedelta(days=1)})
    whole, pieces = fit("trending"), fit("trending")
    whole.update(rows)
    for row in rows:
        pieces.update(row)
    assert_frame_equal(whole.history("u"), pieces.history("u"))
    assert whole.history("u").select("item_id", "rating").row(0) == ("i1", 1)


def test_a_live_model_stamps_events_with_the_clock():
    now = datetime.now(UTC)
    live = fit("trending", OLD.with_columns(pl.col("timestamp") + (now - CUT - timedelta(days=2))))
    live.update({"user_id": "u", "item_id": "i1"})
    assert now <= live.history("u")["timestamp"][0] <= datetime.now(UTC)


def test_nan_is_no_id():
    live = fit("popularity")
    before = live.summary()
    live.update([{"user_id": "u1", "item_id": np.nan}, {"user_id": np.nan, "item_id": "i1"}])
    after = live.summary()
    assert (after.users, after.items, after.events) == (
        before.users,
        before.items,
        before.events + 1,
    )


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("user_id,item_id\n", "Nothing to add"),
        ("user_id,item_id,stars_given\nu,i1,1\n", "have no times"),
        ("user_id,item_id,timestamp\nu,i1,2024-03-08\n", "have no ratings"),
        ("user_id,item_id,timestamp\nu,i1,2025-03-08\n", "Now moves on by 365d"),
    ],
)
def test_what_a_file_lacks_is_said(tmp_path, text, note):
    (path := tmp_path / "new.csv").write_text(text)
    assert note in " ".join(fit("trending", min_rating=3).update(path))


def test_updates_that_nobody_reads_do_not_pile_up(monkeypatch):
    monkeypatch.setattr("b2p.data.backlog._MOST", 1000)
    live, whole = fit("trending"), fit("trending")
    for at, row in enumerate(NEW.to_dicts()):
        live.update(row)
        assert len(live._state._backlog._changes) < 5
        if at == 0:
            live.recommend_for()
    whole.update(NEW)
    assert_same_lists(live, whole)
