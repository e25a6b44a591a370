import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import b2p
from b2p.models import Bias
from tests.logs import events_of, random_log

EVENTS, ITEMS = random_log(3)


def fit(model, events=EVENTS, **options):
    return b2p.fit(b2p.Dataset.from_frame(events, horizon="2d", **options), model)


def plain(events, damping, users):
    latest = {(u, i): r for u, i, _, r in events.sort("timestamp").rows()}
    mean = np.mean(list(latest.values()))

    def damped(values):
        return sum(values) / (len(values) + damping) if values else 0

    def b_i(item):
        return damped([r - mean for (_, i), r in latest.items() if i == item])

    def b_u(user):
        return damped([r - mean - b_i(i) for (u, i), r in latest.items() if u == user]) * users

    return lambda user, item: np.clip(mean + b_i(item) + b_u(user), 1, 5)


PAIRS = [(u, i) for i in ("i0", "i20", "?", "i7") for u in ("u9", "u0", "?", None, "u40", "u9")]


@given(st.integers(0, 99), st.sampled_from([0, 0.5, 25]), st.booleans())
def test_predictions_equal_the_formula(seed, damping, users):
    events = random_log(seed, events=150)[0]
    found = fit(Bias(damping=damping, users=users), events).predict(PAIRS)
    assert found.select("user_id", "item_id").rows() == PAIRS
    expected = [plain(events, damping, users)(*pair) for pair in PAIRS]
    np.testing.assert_allclose(found["prediction"], expected, rtol=1e-5)


def test_predictions_stay_on_the_scale():
    rows = [("a", "x", 0, 5.0), ("a", "y", 0, 5.0), ("b", "y", 0, 1.0), ("c", "z", 1, 5.0)]
    fitted = fit(Bias(damping=0), events_of(*rows))
    assert fitted.predict([("a", "z")])["prediction"].to_list() == [5]


@pytest.mark.parametrize("min_rating", [None, 3])
def test_updates_equal_a_refit(min_rating):
    later = events_of(("u0", "i20", 11, 9.0), ("u1", "new", 12, 1.0), ("u0", "i20", 13, 2.0))
    live, pairs = fit("bias", min_rating=min_rating), [*PAIRS, ("u0", "new")]
    for count, event in enumerate(later.to_dicts(), 1):
        live.update(event)
        refit = fit("bias", pl.concat([EVENTS, later[:count]]), min_rating=min_rating)
        assert_frame_equal(live.predict(pairs), refit.predict(pairs))


def test_a_model_that_only_ranks_falls_back():
    assert_frame_equal(fit("ease").predict(PAIRS), fit("bias").predict(PAIRS))


def test_no_ratings_is_named():
    with pytest.raises(b2p.InputError, match="bias needs a rating column"):
        fit("bias", EVENTS.drop("rating"))
    with pytest.raises(b2p.InputError, match="predicting ratings needs a rating column"):
        fit("ease", EVENTS.drop("rating")).predict(PAIRS)


def test_many_pairs_from_a_file_keep_their_order(tmp_path):
    pairs = pl.DataFrame(PAIRS * 3000, ["user_id", "item_id"], orient="row")
    pairs.write_csv(tmp_path / "pairs.csv")
    fitted = fit("bias")
    expected = pl.concat([fitted.predict(PAIRS)] * 3000)
    assert_frame_equal(fitted.predict(tmp_path / "pairs.csv"), expected)
    assert fitted.predict([]).columns == ["user_id", "item_id", "prediction"]


def test_evaluate_reports_the_errors_of_models_that_predict():
    data = b2p.Dataset.from_frame(EVENTS, horizon="2d")
    result = b2p.evaluate(data, ["ease", "bias"], windows=1)
    figures = result.to_dict()["models"]
    alone = b2p.evaluate(data, "bias", windows=1, metrics="rmse", baseline=None)
    assert figures["bias"]["rmse"] == alone.to_dict()["models"]["bias"]["rmse"]
    assert {"mae", "rmse:user", "mae:user"} < figures["bias"].keys()
    assert "rmse" not in figures["ease"]
    assert not result.problems
    assert "RMSE" in result.text
    assert "RMSE" in result.to_html()
