import sys
from datetime import timedelta

import polars as pl
import pytest

import b2p
from b2p.models import B2P, EASE, StratumPopularity

EVENTS, ITEMS = b2p.simulate(users=3000, items=120, events=12_000, days=12)
CUTOFF = EVENTS["timestamp"].max() - timedelta(days=2)
QUICK = {"trials": 2, "kappas": [0.1, 1], "cutoff": CUTOFF, "windows": 2, "validation_windows": 1}


def dataset(events=EVENTS, items=ITEMS):
    return b2p.Dataset.from_frame(events, items, horizon="1d")


@pytest.fixture(scope="module")
def study():
    return b2p.study(dataset(), skip="mult-vae", **QUICK)


def test_the_tables_hold_what_evaluate_gives_for_the_same_models(study):
    tuned = study.models["b2p"]
    kappa = study.to_dict()["kappa"]["ease"]
    assert tuned == B2P(theta=study.theta, kappa=tuned.kappa, backbone=study.models["ease"])
    models = {
        "proxy": StratumPopularity(proxy="last-step-new"),
        "infused": EASE(l2=tuned.backbone.l2, kappa=kappa),
        "strata": StratumPopularity(),
        "b2p": tuned,
    }
    value = b2p.evaluate(dataset(), models, cutoff=CUTOFF, windows=2, details=False).value
    table1, table2 = study.table("table1"), study.table("table2")
    assert table1["map"][3] == value("proxy", "map", "new") > table1["map"][0]
    assert table1["returning_coverage"][3] == value("proxy", "coverage", "returning")
    assert table2["coverage"][1] == value("infused", "coverage", "returning")
    assert table2["map_change"][1] == table2["map"][1] / table2["map"][0] - 1
    assert study.table("figure2_map").filter(model="2p")["2"][0] == value("strata", "map", "2")
    assert study.table("table3").filter(model="b2p")["ndcg"][0] == value("b2p", "ndcg", "returning")


def test_b2p_is_tried_at_each_kappa_with_the_theta_where_ease_overtakes(study):
    trials = study.lineup.tunings["b2p"].table()
    assert trials["kappa"].to_list() == [B2P().kappa, 0, 0.1, 1]
    sides = {"2p": StratumPopularity(), "ease": study.models["ease"]}
    users = b2p.evaluate(dataset(), sides, cutoff=CUTOFF - timedelta(days=1)).per_user()
    n, cold = users.filter(model="2p").select("history", "map")
    warm = users.filter(model="ease")["map"]
    totals = [cold.filter(n <= theta).sum() + warm.filter(n > theta).sum() for theta in range(121)]
    assert totals[trials["theta"][1]] == pytest.approx(max(totals))


def test_nothing_is_chosen_on_a_test_window(study):
    late = pl.col("timestamp") >= CUTOFF
    shuffled = pl.when(late).then(pl.col("item_id").shuffle(seed=0)).otherwise("item_id")
    other = b2p.study(dataset(EVENTS.with_columns(item_id=shuffled)), skip="mult-vae", **QUICK)
    assert (other.models, other.lineup.chosen) == (study.models, study.lineup.chosen)
    assert not other.table("table3").equals(study.table("table3"))


def test_without_torch_or_genres_it_says_what_is_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    study = b2p.study(dataset(items=None), **QUICK)
    skipped = study.to_dict()["skipped"]
    assert set(skipped) == {"mult-vae", "hybrid-knn", "Metadata Infusion"}
    assert "pip install" in skipped["mult-vae"]
    untested = [claim.name for claim in study.claims if claim.outcome == "not tested"]
    assert untested == ["infused-ease", "infused-popularity"]
    assert "Not compared: hybrid-knn and mult-vae." in study.claims[-1].finding
    assert "Skipped Metadata Infusion: the items have no genres" in study.to_html()
    with pytest.raises(b2p.InputError, match="no table 'table2'"):
        study.table("table2")


def test_a_tiny_log_gets_no_verdict_on_accuracy():
    study = b2p.study(dataset(EVENTS.filter(pl.col("user_id") < 40)), skip="mult-vae", **QUICK)
    assert {claim.outcome for claim in study.claims if claim.name != "distribution"} == {
        "not tested"
    }
    assert "<svg" not in study.to_html()


def test_mult_vae_takes_part_when_torch_is_there():
    pytest.importorskip("torch")
    study = b2p.study(dataset(), settings={"mult-vae.max_updates": 2}, **QUICK | {"trials": 1})
    assert study.table("table3").filter(model="mult-vae")["map"][0] > 0
    assert not study.problems


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"settings": {"memory_gb": 1}}, "MODEL.KEY"),
        ({"settings": {"ease.memory": 1}}, "did you mean memory_gb"),
        ({"settings": {"ease.kappa": 1}}, "sets ease.kappa itself"),
        ({"skip": ["ease"]}, "cannot skip 'ease'"),
        ({"kappas": [0]}, "above 0"),
        ({"kappas": [-1]}, "kappa must be"),
    ],
)
def test_bad_requests(options, words):
    with pytest.raises(b2p.InputError, match=words):
        b2p.study(dataset(), **options)
