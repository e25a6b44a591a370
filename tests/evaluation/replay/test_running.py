import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_rel

import b2p
from b2p.models import EASE, Trending
from tests.judging import plain_metrics
from tests.logs import START, events_of, random_log

K, FIRST, STEPS = 5, 6, 4
PREMIERES = {"late": 7.2, "announced": 8.5}  # The second is in the catalogue from day 6.5.


def day(number):
    return START + timedelta(days=number)


def history():
    log, items = random_log(0, users=300, items=40, events=1500)
    rushes = [
        (f"u{n}" if n % 9 else None, item, start + n / 50, float(1 + n % 5))
        for item, start in PREMIERES.items()
        for n in range(70)
    ]
    dates = [None, day(6.5)]
    premieres = {"item_id": list(PREMIERES), "genres": [["g1"], ["g2"]], "published": dates}
    items = pl.concat([items, pl.DataFrame(premieres)], how="diagonal_relaxed")
    return pl.concat([log, events_of(*rushes)]), items


LOG, ITEMS = history()


def replayed(model, log=LOG, items=ITEMS, min_rating=None, **options):
    data = b2p.Dataset.from_frame(log, items, horizon="1d", min_rating=min_rating)
    return b2p.replay(data, model, **{"cutoff": day(FIRST), "steps": STEPS, "k": K} | options)


def known_on(number):
    past = LOG.filter(pl.col("timestamp") < day(number))
    used = pl.col("item_id").is_in(past["item_id"].implode())
    return past, ITEMS.filter(used | (pl.col("published") < day(number)))


def plain_replay(model, every, updated, repeats):
    """Each step's MAP, by the public calls and with nothing shared."""
    maps = []
    for step in range(STEPS):
        past, items = known_on(FIRST + step)
        if step % every == 0:
            data = b2p.Dataset.from_frame(past, items, horizon="1d", now=day(FIRST + step))
            recommender = b2p.fit(data, model)
        events = known_on(FIRST + step + 1)[0].filter(pl.col("timestamp") >= day(FIRST + step))
        truth = events.drop_nulls("user_id")
        if not repeats:
            truth = truth.join(past, ["user_id", "item_id"], "anti")
        users = [
            plain_metrics(
                recommender.recommend_for(user, K, repeats=repeats), dict.fromkeys(chosen, 1), K
            )["map"]
            for user, chosen in truth.group_by("user_id").agg("item_id").iter_rows()
        ]
        maps.append(np.mean(users))
        if updated:
            recommender.update(events, known_on(FIRST + step + 1)[1])
    return maps


@pytest.mark.parametrize(("model", "repeats"), [("b2p", False), ("ease", True), ("2p", False)])
def test_each_schedule_equals_a_plain_loop(model, repeats):
    result = replayed(model, refit=["2d", "never", 1], repeats=repeats)
    twins = {
        "refit every 1d": (1, True),
        "refit every 2d": (2, True),
        "updates only": (STEPS, True),
        "frozen": (STEPS, False),
    }
    assert result.labels == list(twins)
    for label, schedule in twins.items():
        maps = plain_replay(model, *schedule, repeats)
        steps = result.by_step().filter(schedule=label)
        assert steps["map"].to_list() == pytest.approx(maps)
        assert result.value(label) == pytest.approx(np.mean(maps))
    assert result.value("updates only") != result.value("frozen")


@pytest.mark.parametrize("model", ["ease", "auto"])
def test_refitting_at_every_step_is_the_offline_evaluation(model):
    result = replayed(model, refit=1, steps=2, min_rating=2).evaluation
    data = b2p.Dataset.from_frame(LOG, ITEMS, horizon="1d", min_rating=2)
    offline = b2p.evaluate(data, model, cutoff=day(FIRST), windows=2, k=K, details=False)
    for metric in result.metrics:
        assert result.bounded("refit every 1d", metric) == offline.bounded(model, metric)


def test_schedules_share_fits(monkeypatch):
    fitted, fit = [], Trending.fit
    monkeypatch.setattr(Trending, "fit", lambda self, data: fitted.append(data) or fit(self, data))
    result = replayed("trending", refit=[2, 3, "never", "48h"])
    assert [(data.now - fitted[0].now) / data.horizon for data in fitted] == [0, 2, 3]
    assert result.table()["fits"].to_list() == [2, 2, 1, 1]
    since = result.by_step().filter(schedule="refit every 3d")["steps_since_fit"]
    assert since.to_list() == [0, 1, 2, 0]


def test_no_item_or_event_arrives_before_its_time(monkeypatch):
    states, recommend = [], b2p.Recommender.recommend

    def spy(self, *arguments, **options):
        state = self._state
        genres = dict(state.catalogue.frame.select("item_id", "genres").iter_rows())
        states.append((state.latest, {item: genres[item] for item in PREMIERES if item in genres}))
        return recommend(self, *arguments, **options)

    monkeypatch.setattr(b2p.Recommender, "recommend", spy)
    replayed("2p", refit="never")
    live, frozen = states[::2], states[1::2]
    both = {"late": ["g1"], "announced": ["g2"]}
    assert [items for _, items in live] == [{}, {"announced": ["g2"]}, both, both]
    for step, (latest, _) in enumerate(live):
        assert latest == known_on(FIRST + step)[0]["timestamp"].dt.epoch("us").max()
    assert frozen == live[:1] * STEPS


def test_a_step_with_no_users_has_no_figures_but_its_events_count():
    hidden = pl.col("timestamp").is_between(day(7), day(8), "left")
    log = LOG.with_columns(user_id=pl.when(~hidden).then("user_id"))
    result = replayed("trending", log, refit=[1, "never"])
    assert result.steps == [0, 2, 3] == result.per_user()["step"].unique().sort().to_list()
    assert result.value("updates only") == pytest.approx(result.value("refit every 1d"))
    assert any("in 1 of the 4 steps" in note for note in result.notes)


def test_a_fit_that_falls_due_in_an_empty_step_is_made_for_that_moment():
    log = LOG.filter(~pl.col("timestamp").is_between(day(8), day(9), "left"))
    sparse = replayed("ease", log, refit=2).by_step().filter(step=3)["map"][0]
    assert sparse == replayed("ease", log, refit=1).by_step().filter(step=3)["map"][0]


def test_users_who_have_every_known_item_score_zero():
    log = events_of(("a", "x", 0), ("a", "x", 5), ("a", "y", 6.5), ("a", "z", 7.5))
    result = replayed("popularity", log, None, steps=2)
    assert result.value("updates only") == 0
    assert result.verdict.headline.startswith("There are too few test users")
    assert "<h1>" in result.to_html()


def test_gains_are_paired_differences_from_the_frozen_model():
    result = replayed("trending", refit="never")
    users = result.per_user().filter(step=2)
    ours, theirs = (users.filter(schedule=label)["map"].to_numpy() for label in result.labels)
    row = result.by_step().filter(schedule="updates only", step=2).row(0, named=True)
    assert row["gain"] == pytest.approx(np.mean(ours - theirs))
    interval = ttest_rel(ours, theirs).confidence_interval()
    assert (row["gain_low"], row["gain_high"]) == pytest.approx(tuple(interval))


def test_the_verdict_says_what_updates_gain_and_refits_add():
    result = replayed("trending")
    lift = result.value("updates only") / result.value("frozen") - 1
    assert result.verdict.text == (
        f"Updating every 1d gains {lift:.0%} in MAP over a model left as it was fitted. "
        "A refit every 1d adds nothing to updates alone."
    )
    result = replayed(EASE(l2=5))
    kept = result.value("updates only") / result.value("refit every 1d")
    assert f"keep {kept:.0%} of its MAP" in result.verdict.lead
    whole = json.loads(result.to_json())
    assert (whole["verdict"]["kept"], whole["settings"]["l2"]) == (pytest.approx(kept), 5)
    assert whole["schedules"]["frozen"]["map"] == result.value("frozen")


def test_an_interval_longer_than_the_replay_is_no_refit():
    result = replayed("ease", refit=["30d", "never"])
    assert result.verdict.lead == ""
    assert any("ends before “refit every 30d” refits" in note for note in result.notes)


def test_by_default_the_first_fit_gets_half_of_the_log_and_a_cutoff_runs_to_its_end():
    assert len(replayed("trending", cutoff=None, steps=None).steps) == 4
    assert len(replayed("trending", cutoff=day(3), steps=None).steps) == 7
    assert len(replayed("trending", cutoff=None, steps=None, horizon="6h").steps) == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"refit": "36h"}, "not a whole number of steps of 1d"),
        *(({"refit": bad}, "a number of steps, or never") for bad in (0, -1, 1.5, None, "soon")),
        ({"refit": []}, "at least one"),
        ({"steps": 1}, "--steps"),
        ({"steps": 9}, "outside the log"),
        ({"cutoff": [day(6), day(7)]}, "one cutoff"),
        ({"k": 0}, "k"),
        ({"log": LOG.drop("timestamp")}, "a replay needs a time column"),
        ({"log": LOG.with_columns(user_id=pl.lit("u0"), item_id=pl.lit("i0"))}, "too little data"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(b2p.InputError, match=message):
        replayed("popularity", **options)
