import pytest

from b2p import InputError
from b2p.data.durations import DAY, HOUR, SECOND, wall_clock
from b2p.experiments import analyze
from b2p.store.records import Kind, Record

pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.experiments.recorded.recording import Recording
from tests.exposing import TWO, begun, show


def test_what_may_change_in_a_served_experiment(store, location):
    pytest.importorskip("statsmodels", reason="needs b2p[experiments]")
    first = begun(store, "traffic = 0.1\n" + TWO)
    show(first, ("moved", 0, wall_clock()), ("gone", 0, wall_clock()))
    assert (
        begun(store, "metric = 'events'\n[variants.a]\n[variants.b]\nshare = 0.5").start
        == first.start
    )
    assert analyze(location).balance.users.tolist() == [2, 0]
    raised = begun(store, TWO + "share = 0.9")
    show(raised, ("moved", 1, wall_clock()), ("both", 0, wall_clock()), ("both", 1, wall_clock()))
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
    prompt, late, backfill = wall_clock() - SECOND // 1000, started + HOUR // 2, started - lag - DAY
    times = [prompt, late, backfill, wall_clock() + 60 * SECOND, *[started - lag + 5] * bool(lag)]
    received = (
        store.append([Record(Kind.EVENT, "u", str(n), t) for n, t in enumerate(times)])
        .records[0]
        .received
    )
    found = recording.events(0, store.head()).sort("item")["time"].to_list()
    assert found[1:] == [late, started - DAY, received, received][: len(times) - 1]
    assert found[0] in (received, prompt)
