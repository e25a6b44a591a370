import time
from pathlib import Path

import polars as pl
import pytest

from b2p import InputError
from b2p.data.durations import DAY, HOUR, SECOND
from b2p.experiments import Experiment, analyze
from b2p.store.records import Kind, Record

pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.experiments.recorded.recording import Recording
from b2p.experiments.recorded.rounds import Learnt, next_round
from b2p.store import exposures as reading
from b2p.store.exposure_lines import SEPARATOR, bucket_of, line_of
from b2p.store.exposures import Exposures

TWO = "[variants.a]\n[variants.b]\n"
AWKWARD = ["#1", '"quoted', "50%_\\", "\ufeffé 推薦", "NA", "7", "007"]


def now():
    return time.time_ns() // 1000


def begun(store, text=TWO, clock=None):
    return Recording.begin(store, Experiment.parse(text, Path("test.toml")), clock or now())


def show(recording, *rows, enrols=False, after=0):
    """Rows of (user, variant, time)."""
    shown = [(t, u, v, enrols, line_of(t, u, v, 2, "0.5", ["i1", u])) for u, v, t in rows]
    Exposures(recording.store).append(recording.run.id, shown, after)


def stored(recording):
    return pl.concat(recording.exposures(0, Exposures(recording.store).end().exposures))


def test_any_id_comes_back_in_slabs_and_experiments_stay_apart(store, monkeypatch):
    monkeypatch.setattr(reading, "_CHARACTERS", 20)
    one, other = begun(store), begun(store, "name = 'other'\n" + TWO)
    show(one, *((user, 1, 5) for user in AWKWARD))
    show(other, ("7", 0, 6))
    assert sorted(stored(one).rows()) == [
        (5, user, "b", 2, 0.5, SEPARATOR.join(["", "i1", user, ""])) for user in sorted(AWKWARD)
    ]
    found = Exposures(store)
    assert [found.of_user(user).height for user in AWKWARD] == [1, 1, 1, 1, 1, 2, 1]
    for user in AWKWARD:  # Each is the first of a slab.
        end = store.append(
            [Record(Kind.EVENT, user, user, 3, 4.5), Record(Kind.EVENT, None, "i")]
        ).end
        assert found.events(end - 2, end).drop("received").rows() == [(user, user, 3, 4.5)]
    assert line_of(1, "u", 0, 0, "1", [7, -8]) == line_of(1, "u", 0, 0, "1", ["7", "-8"])
    assert line_of(1, "u", 0, 0, "1", ["a\tb\n\0"]) == line_of(1, "u", 0, 0, "1", ["a b  "])


@pytest.mark.parametrize("leaving", [1, 20])
def test_an_erasure_takes_only_theirs_and_leaves_no_bytes(store, location, leaving):
    users = [user for n in range(9000) if not bucket_of(user := f"user-é{n}-id")]
    recording = begun(store)
    for _ in range(3):
        show(recording, *((user, 0, 5) for user in users))
    asked = now()
    store.erase(users[:leaving])
    store.scrub()
    show(recording, (users[0], 0, asked))  # It was on its way from another replica.
    assert sorted(stored(recording)["user"]) == sorted(users[leaving:] * 3)
    if "://" not in location:
        files = b"".join(path.read_bytes() for path in Path(location).parent.glob("log*"))
        assert [user.encode() in files for user in (users[0], users[-1])] == [False, True]
    show(recording, (users[0], 0, now()))
    assert Exposures(store).of_user(users[0]).height == 1


def test_what_may_change_in_a_served_experiment(store, location):
    pytest.importorskip("statsmodels", reason="needs b2p[experiments]")
    first = begun(store, "traffic = 0.1\n" + TWO)
    show(first, ("moved", 0, now()), ("gone", 0, now()))
    assert (
        begun(store, "metric = 'events'\n[variants.a]\n[variants.b]\nshare = 0.5").start
        == first.start
    )
    assert analyze(location).balance.users.tolist() == [2, 0]
    raised = begun(store, TWO + "share = 0.9")
    show(raised, ("moved", 1, now()), ("both", 0, now()), ("both", 1, now()))
    result = analyze(location)
    assert (result.balance.users.tolist(), result.balance.expected[1]) == ([0, 1], 0.9)
    assert "earlier lists are left out" in str(result)
    assert "two variants: 1 user" in str(result)
    with pytest.raises(InputError, match="no list of test counts yet"):
        analyze(location, burn_in="1d")
    with pytest.raises(InputError, match="no experiment 'autumn', only 'test'"):
        analyze(location, name="autumn")
    for text, part in (
        ("salt = 'x'\n" + TWO, "salt"),
        (TWO + "[variants.c]", "variants"),
        (TWO + "[bandit]", "kind"),
    ):
        with pytest.raises(InputError, match=f"its {part}.* cannot change"):
            begun(store, text)


@pytest.mark.parametrize("lag", [0, 3000 * DAY])
def test_events_are_put_on_the_servers_clock(store, lag):
    """With a lag, the model is of an old log and gives its own time to events that have none."""
    recording = begun(store)
    started = recording.run.started - HOUR
    recording = Recording(
        store, recording.run._replace(started=started, clock=started - lag), recording.experiment
    )
    prompt, late, backfill = now() - SECOND // 1000, started + HOUR // 2, started - lag - DAY
    times = [prompt, late, backfill, now() + 60 * SECOND, *[started - lag + 5] * bool(lag)]
    received = (
        store.append([Record(Kind.EVENT, "u", str(n), t) for n, t in enumerate(times)])
        .records[0]
        .received
    )
    found = recording.events(0, store.head()).sort("item")["time"].to_list()
    assert found[1:] == [late, started - DAY, received, received][: len(times) - 1]
    assert found[0] in (received, prompt)


def test_a_round_counts_each_user_once_and_only_when_their_window_has_closed(store):
    recording = begun(store, "window = '1h'\n" + TWO + "[bandit]")
    start = now()
    show(recording, ("paid", 1, start), ("not", 1, start), ("other", 0, start), enrols=True)
    show(recording, ("paid", 1, start + 1), enrols=True)  # by a second worker
    store.append([Record(Kind.EVENT, "paid", "i1", now()), Record(Kind.EVENT, "not", "i2", now())])
    learnt, seen = Learnt(), []
    for minutes in (30, 50, 70, 200):
        learnt = Learnt.decoded(
            next_round(recording, learnt, start + minutes * 60 * SECOND).encoded()
        )
        seen.append(learnt.table(2)[:, 2].tolist())
    pending, settled = [[0, 0], [0, 0], [1, 2]], [[1, 2], [0, 1], [0, 0]]
    assert seen == [pending, pending, settled, settled]
    assert learnt.place == Exposures(store).end()
