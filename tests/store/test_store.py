import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import pytest

from b2p import InputError
from b2p.store import is_log, open_store, without_password
from b2p.store.records import Digests, Kind, Record
from tests.postgres import database

sa = pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.store import schema  # noqa: E402


def event(user, item="i", event_id=None, time=1, rating=None):
    return Record(Kind.EVENT, user, item, time, rating, event_id)


def everything(store, start=0):
    return [record for stretch in store.read(start) for record in stretch.records]


def test_records_come_back_as_they_went_in(store, location):
    records = [
        event("007", "7", "e", 1_700_000_000_123_456, 3.5),
        event("ユーザー 🎬", "'; DROP TABLE b2p_log; --", None, -5, -1e20),
        event(None, '["a", {"b": null}]', '\\u0000 "x" %s :rows'),
        event("9007199254740993", "null", "1e5", rating=0.0),
        Record(Kind.ITEM, item_id="i", detail='{"title":"<b>","genres":["a"]}'),
    ]
    assert store.append(records).records == records
    with open_store(location, create=False) as again:
        assert everything(again) == records
        assert (again.identity, again.head()) == (store.identity, 5)
    assert store.events_of("007") == records[:1]
    assert store.events_of("7") == []


def test_an_event_id_counts_once(store):
    first = store.append([event("a", "1", "x"), event("a", "2", "x"), event("a", "3")])
    second = store.append([event("b", "4", "x"), event("a", "3"), event("a", "5", "y")])
    assert [record.item_id for record in first.records] == ["1", "3"]
    assert [record.item_id for record in second.records] == ["3", "5"]
    assert everything(store) == first.records + second.records


def test_a_follower_misses_nothing_of_writers_that_race(store, location):
    def write(writer):
        with open_store(location) as own:
            for n in range(25):
                own.append([event("u", "i", f"{writer}-{n}"), event("u", "i", f"shared-{n}")])

    seen, position = [], 0
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        while not all(writer.done() for writer in writers) or position < store.head():
            for stretch in store.read(position):
                seen += [record.event_id for record in stretch.records]
                position = stretch.end
    assert [writer.result() for writer in writers] == [None] * 4
    assert sorted(seen) == sorted(f"{w}-{n}" for w in (0, 1, 2, 3, "shared") for n in range(25))


def test_a_later_position_cannot_commit_before_an_earlier_one(store, location):
    held, release = threading.Event(), threading.Event()
    with open_store(location) as slow, ThreadPoolExecutor(2) as pool:
        sa.event.listen(slow._database.engine, "commit", lambda _: (held.set(), release.wait(20)))
        first = pool.submit(slow.append, [event("slow")])
        assert held.wait(20)
        second = pool.submit(store.append, [event("quick")])
        time.sleep(0.2)
        early = everything(store)
        release.set()
        assert (early, first.result().end, second.result().end) == ([], 1, 2)


def test_positions_pass_a_model_that_is_ahead_of_the_log(store):
    store.append([event("a")])
    assert store.append([event("b")], floor=120_000).end == 120_001
    assert store.append([event("c")], floor=3).end == 120_002
    assert [record.user_id for record in everything(store)] == ["a", "b", "c"]


def test_erasure_leaves_others_and_later_events_and_refuses_a_late_retry(store):
    store.append([event("gone", "1", "e1"), event("stays", "2", "e2")])
    assert store.erase(["gone", "never seen"]) == 4
    store.append([event("gone", "1", "e1"), event("gone", "3", "e3")])
    (stretch,) = store.read(0)
    assert [(r.user_id, r.item_id) for r in stretch.of(Kind.EVENT)] == [
        ("stays", "2"),
        ("gone", "3"),
    ]
    assert store.digests.among(pl.Series(["stays", "gone"]), stretch.erased) == ["gone"]


def erase_among_many(store, files):
    """Erase users one after another, from a log whose pages fill and split in between."""
    rng = random.Random(0)
    users = [f"private-{n:03}-name" for n in range(60)]
    for _ in range(5):
        for _ in range(5):
            chosen = rng.choices(users, k=300)
            store.append(
                [event(u, "i" * rng.randrange(1, 250), f"{u}/{rng.random()}") for u in chosen]
            )
        gone, users = users[:6], users[6:]
        store.erase(gone)
        store.scrub()
        content = b"".join(path.read_bytes() for path in files())
        assert [user for user in gone if user.encode() in content] == []
        assert users[0].encode() in content


def test_erased_ids_are_in_no_file_of_sqlite(tmp_path):
    with open_store(str(tmp_path / "log")) as store:
        erase_among_many(store, tmp_path.iterdir)


def test_erased_ids_are_in_no_data_file_of_postgres(own_cluster):
    with database(own_cluster.url) as url, open_store(url) as store:

        def files():
            with store.connected() as connection:
                connection.exec_driver_sql("ANALYZE b2p_log; CHECKPOINT")
                path = connection.scalar(sa.text("SELECT pg_relation_filepath('b2p_log')"))
            return (own_cluster.data / path).parent.iterdir()

        erase_among_many(store, files)


def test_digests_find_exactly_the_erased_among_many():
    digests = Digests("salt")
    keys = {digests.user("7"), digests.user("19999"), digests.user("absent")}
    assert digests.among(pl.Series(range(20_000)), keys) == ["7", "19999"]
    assert Digests("other").among(pl.Series(range(20_000)), keys) == []


def test_servers_that_start_together_make_one_log(location):
    def identity(_):
        with open_store(location) as store:
            return store.identity

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(identity, range(4)))) == 1


def test_migrations_run_once_and_whole_and_a_newer_schema_is_refused(store, location, monkeypatch):
    def add_table(connection):
        connection.exec_driver_sql("CREATE TABLE b2p_more (n INTEGER)")

    store.append([event("a")])
    present = schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*present, add_table, add_table])
    with pytest.raises(InputError, match="already exists"):
        open_store(location)
    monkeypatch.setattr(schema, "MIGRATIONS", [*present, add_table])
    for _ in range(2):
        with open_store(location) as newer:
            assert len(everything(newer)) == 1
    monkeypatch.undo()
    with pytest.raises(InputError, match="upgrade b2p"):
        open_store(location)


def test_what_is_no_log_is_refused_and_left_alone(tmp_path):
    text, foreign = tmp_path / "events.csv", tmp_path / "shop.db"
    text.write_text("user_id,item_id\n" * 100)
    with closing(sqlite3.connect(foreign)) as connection:
        connection.execute("CREATE TABLE orders (n)")
    before = text.read_bytes(), foreign.read_bytes()
    for place, create, message in [
        (text, True, "not a database"),
        (foreign, False, "holds no log"),
        (tmp_path / "absent", False, "there is no log"),
        (tmp_path / "no" / "folder", True, "unable to open"),
        ("mysql://me:secret@/shop", True, "not mysql://me@/shop"),
        (f"postgresql://me:secret@/shop?host={tmp_path}", True, "cannot use the log"),
    ]:
        with pytest.raises(InputError, match=message) as caught:
            open_store(str(place), create=create)
        assert "secret" not in str(caught.value)
    assert (text.read_bytes(), foreign.read_bytes()) == before
    assert [is_log(str(path)) for path in (text, foreign, tmp_path, "*.csv")] == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me:p@ss/w@db:5432/x", "postgresql://me@db:5432/x"),
        (
            "postgresql://db:5432/x?password=s&sslmode=require",
            "postgresql://db:5432/x?sslmode=require",
        ),
        ("postgresql://db/x?sslpassword=s", "postgresql://db/x"),
    ],
)
def test_passwords_are_never_shown(url, shown):
    assert without_password(url) == shown
