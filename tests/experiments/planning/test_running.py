import polars as pl
import pytest

import b2p
from b2p.experiments import plan
from b2p.experiments.planning.power import Rule, Spread
from benchmarks.experiments.trials import power_met, visits
from tests.logs import events_of


@pytest.fixture(scope="module")
def data():
    return visits(0, 30_000)


def steady(days, daily=100):
    """New users only. Every fourth has a second event."""
    rows = [(n, "a", n / daily) for n in range(days * daily)]
    rows += [(n, "b", time + 1e-4) for n, _, time in rows[::4]]
    return b2p.Dataset.from_frame(events_of(*rows))


def test_one_look_needs_what_statsmodels_says():
    sizes = pytest.importorskip("statsmodels.stats.proportion", reason="needs b2p[experiments]")
    each = sizes.samplesize_proportions_2indep_onetail(0.01, 0.1, 0.8)
    needed = Spread(0.1, 0.09, True).users(Rule(0.5, 0.5, daily=False), 0.1, 0.8)
    assert needed == pytest.approx(2 * each, abs=1)


def test_whole_weeks_of_the_logs_own_traffic():
    found = plan(steady(21), 0.4, looks="once", burn_in="36h")
    assert found.table()["users"].to_list()[:3] == pytest.approx([700, 1400, 2100], abs=1)
    assert found.enough.baseline == pytest.approx(0.25, abs=0.002)
    assert (found.users, found.weeks, found.days) == (pytest.approx(658, abs=4), 1, 9)
    assert plan(steady(21), 0.4).weeks == 2
    assert plan(steady(21), 0.4, looks="once", traffic=0.4).weeks == 3
    assert plan(steady(21), 0.4, looks="once", variants=3).users > 1.5 * found.users
    assert plan(steady(21), -0.4, looks="once").enough.detectable_lift > -0.4


@pytest.mark.parametrize("weeks", [1, 5, 7, 13, 14, 25, 51])
def test_the_plan_is_the_first_whole_week_that_has_the_users(weeks):
    data, options = steady(3, daily=1000), {"baseline": 0.5, "looks": "once"}
    needed = plan(data, 0.1, **options).users
    assert plan(data, 0.1, traffic=needed / (7000 * (weeks - 0.5)), **options).weeks == weeks


def test_a_short_log_is_extrapolated_and_a_hopeless_plan_is_said_to_be():
    found = plan(steady(3), 0.1, baseline=0.5)
    assert (found.enough.extrapolated, found.enough.users) == (
        True,
        pytest.approx(700 * found.weeks, rel=0.02),
    )
    hopeless = plan(steady(3), 0.001)
    assert (hopeless.to_dict()["weeks"], hopeless.text[:6]) == (None, "A year")
    assert "not enough" in hopeless.to_html()


@pytest.mark.parametrize(("metric", "looks"), [("converted", "daily"), ("events", "once")])
def test_planned_power_is_met(data, metric, looks):
    _, found = power_met(700, data, data, metric, 0.2, looks)
    assert found == pytest.approx(0.8, abs=0.045)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"effect": 0}, "--effect is a relative change"),
        ({"metric": "clicks"}, "give its rate with --baseline"),
        ({"metric": "rating"}, "needs events with ratings"),
        ({"metric": "returned"}, "returned does not vary"),
        ({"baseline": 0.95}, "cannot rise by 10%"),
        ({"power": 80}, "--power must be"),
        ({"variants": 1}, "--variants must be"),
    ],
)
def test_a_fault_is_named(options, cause):
    with pytest.raises(b2p.InputError, match=cause):
        plan(steady(8), **{"effect": 0.1} | options)


def test_a_log_needs_times():
    data = b2p.Dataset.from_frame(pl.DataFrame({"user_id": [1, 2], "item_id": [1, 2]}))
    with pytest.raises(b2p.InputError, match="users and times"):
        plan(data, 0.1)


def test_a_file_in_place_of_a_dataset_is_refused():
    with pytest.raises(b2p.InputError, match="plan takes a Dataset"):
        plan("events.csv", 0.1)
