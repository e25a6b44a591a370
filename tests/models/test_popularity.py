"""The popularity family against counts made from the raw events."""

from collections import Counter
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

import b2p
from b2p.models import Popularity, StratumPopularity, Trending, TwoP
from tests.logs import START, all_scores, events_of, matrices, random_log, scaled, triple_sum

NOW, STEP = START + timedelta(days=10), timedelta(days=3)
seeds = st.integers(0, 10**6)


def made(seed):
    events, items = random_log(seed, users=40, items=12, events=120)
    data = b2p.Dataset.from_frame(events, items, horizon=STEP, now=NOW)
    return events.select("user_id", "item_id", "timestamp").rows(), data


def vector(pairs, data):
    counts = Counter(item for _, item in set(pairs))
    return np.array([counts[item] for item in data.catalogue.ids.values], float)


def length_before(rows, user, time):
    return len({i for u, i, t in rows if u == user and t < time})


def stratum_pairs(rows, n):
    return {
        (u, i) for u, i, t in rows if t >= NOW - STEP and length_before(rows, u, NOW - STEP) == n
    }


@given(seeds)
def test_popularity_counts_distinct_users(seed):
    rows, data = made(seed)
    expected = vector([(u, i) for u, i, _ in rows], data)
    np.testing.assert_array_equal(all_scores(Popularity().fit(data), data)[0], expected)


@given(seeds, st.sampled_from(["36h", 0.5]))
def test_trending_decays_from_each_users_latest_event(seed, half_life):
    rows, data = made(seed)
    latest = {(u, i): t for u, i, t in sorted(rows)}
    end, expected = max(latest.values()), Counter()
    for (_, item), time in latest.items():
        expected[item] += 0.5 ** ((end - time) / timedelta(hours=36))
    scores = all_scores(Trending(half_life=half_life).fit(data), data)[0]
    np.testing.assert_allclose(scores, [expected[i] for i in data.catalogue.ids.values], rtol=1e-6)


@given(seeds)
def test_each_user_gets_the_counts_of_their_stratum(seed):
    rows, data = made(seed)
    scores = all_scores(StratumPopularity().fit(data), data)
    for user, own in zip(data.users.values, scores, strict=True):
        counts = vector(stratum_pairs(rows, length_before(rows, user, NOW)), data)
        np.testing.assert_allclose(own, counts / max(counts.max(), 1), rtol=1e-6)


@given(seeds, st.sampled_from(["all", "all-new", "last-step", "last-step-new"]))
def test_the_papers_four_proxies(seed, proxy):
    rows, data = made(seed)

    def counted(user, time):
        step_start = NOW + (time - NOW) // STEP * STEP
        recent, new = step_start == NOW - STEP, not length_before(rows, user, step_start)
        return (recent or "last" not in proxy) and (new or "new" not in proxy)

    counts = vector([(u, i) for u, i, t in rows if counted(u, t)], data)
    scores = all_scores(StratumPopularity(proxy=proxy).fit(data), data)
    np.testing.assert_allclose(scores[-1], counts / max(counts.max(), 1), rtol=1e-6)


@given(seeds, st.sampled_from(["pairs", "max", "raw"]), st.sampled_from(["own", "stratum"]))
def test_2p_adds_infusion(seed, scale, pairs):
    rows, data = made(seed)
    x, v = matrices(data)
    scores = all_scores(TwoP(kappa=0.7, scale=scale, pairs=pairs).fit(data), data)
    for u in range(0, len(x), 5):
        stratum = stratum_pairs(rows, x[u].sum())
        counts, histories = vector(stratum, data), x[u : u + 1]
        if pairs == "stratum":
            peers = {user for user, _ in stratum} or {None}
            histories = np.array([vector([p for p in stratum if p[0] == w], data) for w in peers])
        xc = scaled(triple_sum(histories, v), histories, scale).mean(axis=0)
        popularity = counts if scale == "raw" else counts / max(counts.max(), 1)
        np.testing.assert_allclose(scores[u], popularity + 0.7 * xc, atol=1e-4)


def test_ties_go_by_last_step_then_all_time_then_id():
    old = [("a", item, 0) for item in (10, 9, 3, 4, 5)] + [("b", 5, 0)]
    data = b2p.Dataset.from_frame(events_of(*old, ("a", 4, 9), ("c", 1, 9)), horizon="1d")
    lists = b2p.fit(data, StratumPopularity()).recommend("new")
    assert lists["item_id"].to_list() == [1, 4, 5, 3, 9, 10]
    assert lists["source"].to_list() == ["stratum-popularity"] + ["fill"] * 5


def test_an_empty_last_step_is_widened():
    events = events_of(("a", "old", 0), ("b", "old", 0), ("c", "fresh", 8))
    data = b2p.Dataset.from_frame(events, horizon="1d", now=START + timedelta(days=11))
    recommender = b2p.fit(data, StratumPopularity())
    assert recommender.recommend_for() == ["fresh", "old"]
    assert "The last step is thin, so recent means the last 4d." in recommender.notes


@pytest.mark.parametrize("model", [Trending(), StratumPopularity(), TwoP()])
def test_times_are_needed(model):
    events = events_of(("a", 1, 0), ("b", 2, 0))
    with pytest.raises(b2p.InputError, match=f"{model.name} needs times that vary"):
        b2p.fit(b2p.Dataset.from_frame(events), model)
    with pytest.raises(b2p.InputError, match=f"{model.name} needs a time column"):
        b2p.fit(b2p.Dataset.from_frame(events.select(pl.exclude("timestamp"))), model)


@given(seeds, st.sampled_from([None, "30h", 2]))
def test_popularity_in_every_form_and_period(seed, period):
    rows, data = made(seed)
    since = {None: START, "30h": NOW - timedelta(hours=30), 2: NOW - 2 * STEP}[period]
    pairs = [(u, i) for u, i, t in rows if t >= since]
    counts = vector(pairs, data)
    ranks = np.zeros(len(counts))
    ranks[counts > 0] = rankdata(counts[counts > 0], "min")
    forms = {
        "count": counts,
        "probability": counts / len({u for u, _ in pairs}),
        "rank": ranks,
        "quantile": np.maximum(ranks - 1, 0) / (ranks.max() - 1),
    }
    for form, expected in forms.items():
        found = all_scores(Popularity(score=form, period=period).fit(data), data)[0]
        np.testing.assert_allclose(found, expected, atol=1e-6)
        np.testing.assert_array_equal(found != 0, counts > 0)  # Quantile 0 is still evidence.


def test_a_period_needs_times():
    data = b2p.Dataset.from_frame(random_log(0)[0].drop("timestamp"))
    with pytest.raises(b2p.InputError, match="a period of popularity needs a time column"):
        b2p.fit(data, Popularity(period="7d"))


@given(seeds)
def test_hacker_news_and_reddit(seed):
    events, _ = random_log(seed, users=40, items=12, events=120)
    dates = {"i1": START - timedelta(days=2), "i2": NOW + STEP, "unseen": START, "due": NOW + STEP}
    items = pl.DataFrame({"item_id": dates.keys(), "published": dates.values()})
    data = b2p.Dataset.from_frame(events, items, horizon=STEP, now=NOW)
    first = dict(events.group_by("item_id").agg(pl.col("timestamp").min()).rows())
    published = first | {item: date for item, date in dates.items() if date < NOW}
    ids = data.catalogue.ids.values
    seconds = np.array([published[i].timestamp() if i in published else np.nan for i in ids])
    votes = vector(events.select("user_id", "item_id").rows(), data)
    hours = (NOW.timestamp() - seconds) / 3600
    for formula, expected in {
        "hacker-news": np.maximum(votes - 1, 0) ** 0.8 / (hours + 2) ** 1.8,
        "reddit": np.log10(np.maximum(votes, 1)) + (seconds - np.nanmax(seconds)) / 45_000,
    }.items():
        found = all_scores(Trending(formula=formula).fit(data), data)[0]
        np.testing.assert_allclose(found, np.nan_to_num(expected), rtol=1e-5, atol=1e-9)


def test_reddit_tells_one_vote_in_a_thousand_and_keeps_a_score_of_zero():
    votes = [(n, item, 0) for item, count in (("a", 1000), ("b", 1001)) for n in range(count)]
    data = b2p.Dataset.from_frame(events_of(*votes, (0, "old", -9), (0, "newest", 0.1)))
    lists = b2p.fit(data, Trending(formula="reddit")).recommend("new")
    assert lists["item_id"].to_list() == ["b", "a", "newest", "old"]
    assert lists["score"][0] > lists["score"][1]
    assert set(lists["source"]) == {"trending"}


def test_only_the_exponential_formula_takes_a_half_life():
    with pytest.raises(b2p.InputError, match="reddit formula has no half_life"):
        Trending(formula="reddit", half_life="6h")
